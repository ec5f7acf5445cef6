// Made-up text. Its words are drawn at random, since a repeated sentence would flatter a cache or an index.
const WORDS = {
  english: "the order left our warehouse and should arrive on Monday if you confirm an address with us before noon",
  portuguese: "a encomenda já saiu do armazém e chegará na terça-feira se você confirmar o endereço até amanhã à noite",
  chinese: "订单 已经 从 仓库 发出 预计 星期一 送到 请 在 中午 之前 确认 收货 地址 谢谢 退款 「包裹」 ，",
};

let seed = 1;

export function random(below) {
  seed = (seed * 48271) % 2147483647;
  return seed % below;
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export function words(count, language = "english") {
  const known = WORDS[language].split(" ");
  return Array.from({ length: count }, () => known[random(known.length)]).join(language === "chinese" ? "" : " ");
}

export function markdown(length, language) {
  const some = (count) => words(count, language);
  const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("\n");
  const blocks = [
    () => `## ${some(4)}`,
    () => `${some(30)} **${some(3)}** ${some(12)} [${some(2)}](https://example.com/${random(999)}) _${some(2)}_.`,
    () => lines(6, (index) => `${index + 1}. ${some(8)} \`id_${random(999)}\`\n   - ${some(5)}`),
    () => `| A | B | C |\n|---|---|--:|\n${lines(8, () => `| ${some(2)} | ${some(3)} | ${random(999)} |`)}`,
    () => `\`\`\`js\n${lines(12, (index) => `if (a < ${index}) send("${some(3)}");`)}\n\`\`\``,
    () => `> ${some(25)}`,
  ];
  let text = "";
  while (text.length < length) text += `${blocks[random(blocks.length)]()}\n\n`;
  return text;
}
