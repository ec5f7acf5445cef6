// Markdown becomes elements straight from marked's tokens. No HTML is ever parsed, so what people write stays text.
import { decodeHTMLStrict } from "entities/decode";
import * as marked from "marked";
import type { MarkedToken, Token, Tokens } from "marked";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { chatDialect } from "../../../markup/dialect.ts";
import { meteredLex } from "../../../markup/metered-lex.ts";

const newOptions = chatDialect(marked);
const SAFE_ADDRESS = /^(https?:\/\/|mailto:)/i;
const LINE_BREAK_TAG = /^<br ?\/?>$/i;

export function Markdown({ text }: { text: string }): VNode {
  useKeptSelection(text);
  return useMemo(() => {
    const tokens = meteredLex(marked.Lexer, newOptions(), text);
    return <div class="markdown">{tokens ? nodes(tokens) : <p>{text}</p>}</div>;
  }, [text]);
}

/** A browser drops a selection whose text is written over, even if that only makes the text longer. */
function useKeptSelection(text: string): void {
  const selection = getSelection();
  const isSelecting = selection?.type === "Range";
  const [from, start, to, end] = isSelecting
    ? [selection.anchorNode, selection.anchorOffset, selection.focusNode, selection.focusOffset]
    : [];
  useLayoutEffect(() => {
    if (!from?.isConnected || !to?.isConnected) return;
    if (selection!.anchorOffset === start && selection!.focusOffset === end) return;
    const within = (node: Node, offset: number): number =>
      Math.min(offset, node.nodeValue?.length ?? node.childNodes.length);
    selection!.setBaseAndExtent(from, within(from, start!), to, within(to, end!));
  }, [text]);
}

function nodes(tokens: readonly Token[]): ComponentChildren[] {
  return (tokens as MarkedToken[]).map(node);
}

function node(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
    case "def":
      return null;
    case "paragraph":
      return <p dir="auto">{nodes(token.tokens)}</p>;
    case "heading":
      // Not h1 to h6: an answer's headings are no part of the page's outline.
      return (
        <p class={`heading level-${token.depth}`} dir="auto">
          {nodes(token.tokens)}
        </p>
      );
    case "blockquote":
      return <blockquote>{nodes(token.tokens)}</blockquote>;
    case "code":
      return (
        <pre tabIndex={0}>
          <code>{token.text}</code>
        </pre>
      );
    case "list": {
      const items = token.items.map((item) => <li dir="auto">{nodes(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "table":
      return table(token);
    case "hr":
      return <hr />;
    case "strong":
      return <strong>{nodes(token.tokens)}</strong>;
    case "em":
      return <em>{nodes(token.tokens)}</em>;
    case "del":
      return <del>{nodes(token.tokens)}</del>;
    case "codespan":
      return <code>{token.text}</code>;
    case "link":
    case "image":
      return link(token);
    case "br":
      return <br />;
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? nodes(token.tokens) : decodeHTMLStrict(token.raw);
    case "html":
      return token.block ? <p>{token.raw.trimEnd()}</p> : token.raw;
    default:
      return token.raw;
  }
}

/** A picture is a link too, since fetching it would tell its server that the operator is reading. */
function link(token: Tokens.Link | Tokens.Image): ComponentChildren {
  const href = decodeHTMLStrict(token.href);
  if (!SAFE_ADDRESS.test(href)) return token.raw;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {token.text ? nodes(token.tokens) : href}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): VNode {
  const content = ({ tokens }: Tokens.TableCell): ComponentChildren[] =>
    (tokens as MarkedToken[]).map((token) => (LINE_BREAK_TAG.test(token.raw) ? <br /> : node(token)));
  return (
    <div class="table" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {header.map((cell) => (
              <th class={cell.align ?? undefined}>{content(cell)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td class={cell.align ?? undefined}>{content(cell)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
