/** The text of each of the page's files, by name. `scripts/build-page.mjs` makes the module. */
declare const files: Record<string, string>;
export default files;
