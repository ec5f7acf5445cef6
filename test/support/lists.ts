export async function all<Item>(items: AsyncIterable<Item>) {
  const list: Item[] = [];
  for await (const item of items) list.push(item);
  return list;
}

export const range = (length: number) => Array.from({ length }, (_, index) => index);
