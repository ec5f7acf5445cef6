// A rich message as Markdown-like text, and the files in it.
import type { RichBlock, RichBlockCaption, RichText } from "grammy/types";

/** Every block, with those inside it. */
export function allBlocks(blocks: readonly RichBlock[]): RichBlock[] {
  return blocks.flatMap((block) => {
    const inner =
      block.type === "list" ? block.items.flatMap((item) => item.blocks) : "blocks" in block ? block.blocks : [];
    return [block, ...allBlocks(inner)];
  });
}

export function richText(blocks: readonly RichBlock[]): string {
  return lines(...blocks.map(blockText));
}

function blockText(block: RichBlock): string {
  switch (block.type) {
    case "heading":
      return `${"#".repeat(block.size)} ${inline(block.text)}`;
    case "pre":
      return `\`\`\`${block.language ?? ""}\n${inline(block.text)}\n\`\`\``;
    case "mathematical_expression":
      return block.expression;
    case "list":
      return lines(
        ...block.items.map(({ label, blocks, has_checkbox, is_checked }) =>
          [label, has_checkbox && (is_checked ? "[x]" : "[ ]"), richText(blocks)].filter(Boolean).join(" "),
        ),
      );
    case "table":
      return lines(
        inline(block.caption),
        ...block.cells.map((row) => `| ${row.map(({ text }) => inline(text)).join(" | ")} |`),
      );
    case "details":
      return lines(inline(block.summary), richText(block.blocks));
    case "map":
      return lines(`[Location: ${block.location.latitude}, ${block.location.longitude}]`, captionText(block.caption));
    case "buttons":
      return block.buttons.map(({ text }) => `[${inline(text)}]`).join(" ");
    default:
      return lines(
        "text" in block ? inline(block.text) : "",
        "blocks" in block ? richText(block.blocks) : "",
        "credit" in block ? inline(block.credit) : "",
        "caption" in block ? captionText(block.caption) : "",
      );
  }
}

function captionText(caption: RichBlockCaption | undefined): string {
  return lines(inline(caption?.text), inline(caption?.credit));
}

function inline(text: RichText | undefined = ""): string {
  if (typeof text === "string") return text;
  if (Array.isArray(text)) return text.map((piece) => inline(piece)).join("");
  switch (text.type) {
    case "url":
      return `${inline(text.text)} (${text.url})`;
    case "strikethrough":
      return `~~${inline(text.text)}~~`;
    case "custom_emoji":
      return text.alternative_text;
    case "mathematical_expression":
      return text.expression;
    case "button":
      return `[${inline(text.button.text)}]`;
    default:
      return "text" in text ? inline(text.text) : "";
  }
}

function lines(...texts: string[]): string {
  return texts.filter(Boolean).join("\n");
}
