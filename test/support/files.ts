/** The smallest bytes that pass for each type. `mark` makes two files differ. */
export const png = (mark = "") =>
  Buffer.concat([
    Buffer.from(
      "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
      "base64",
    ),
    Buffer.from(mark),
  ]);
export const PDF = Buffer.from("%PDF-1.4\n1 0 obj\n<< /Type /Catalog >>\nendobj\n%%EOF\n");
export const OPUS = Buffer.from(`OggS${"\0".repeat(24)}OpusHead${"\0".repeat(40)}`);
