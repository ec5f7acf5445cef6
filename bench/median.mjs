/** The middle value. Of an even number of values, the higher of the two in the middle. */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
