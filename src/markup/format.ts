/** How a platform writes formatted text. */
export interface Format {
  /** The longest message, in UTF-16 units. */
  maxLength: number;
}
