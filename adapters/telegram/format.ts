import type { Format } from "../../src/channel/index.ts";

// An address such as https://example.com/@name is matched first and left whole. An @ at the very end counts,
// since a name may follow in another style.
const ADDRESS_OR_MENTION =
  /https?:\/\/[a-z\d.-]{1,253}\.[a-z]{2,}\/(?:[\w./@%+~=?#-]|&(?![lg]t;)(?:amp;)?)*|(?<![a-z\d])(@(?:\w+|$))/gi;
const WORD_JOINER = "\u2060";

function escapeHtml(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/** Telegram has no switch for mentions: it pings any @name that it finds outside code. */
function silenceMentions(text: string, silence: (mention: string) => string): string {
  if (!text.includes("@")) return text;
  return text.replace(ADDRESS_OR_MENTION, (match, mention?: string) => (mention ? silence(mention) : match));
}

export const telegramFormat: Format = {
  maxLength: 4096,
  escape: (text) => silenceMentions(escapeHtml(text), (mention) => `<code>${mention}</code>`),
  escapePlain: (text) => silenceMentions(text, (mention) => `@${WORD_JOINER}${mention.slice(1)}`),
  bold: (inner) => `<b>${inner}</b>`,
  italic: (inner) => `<i>${inner}</i>`,
  strike: (inner) => `<s>${inner}</s>`,
  quote: (inner) => `<blockquote>${inner}</blockquote>`,
  link: (inner, url) => `<a href="${escapeHtml(url)}">${inner}</a>`,
  code: (code) => `<code>${escapeHtml(code)}</code>`,
  codeBlock: (code, language) =>
    language
      ? `<pre><code class="language-${language}">${escapeHtml(code)}</code></pre>`
      : `<pre>${escapeHtml(code)}</pre>`,
};
