export function inRowsOf<Item>(width: number, items: readonly Item[]): Item[][] {
  return Array.from({ length: Math.ceil(items.length / width) }, (_, row) =>
    items.slice(row * width, (row + 1) * width),
  );
}
