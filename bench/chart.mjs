const ROW = 28;
const BAR_START = 200;
const BAR_WIDTH = 340;

/** An SVG with a group of bars for each panel. Each panel has its own scale, from zero. */
export function chart(panels) {
  const parts = [];
  let y = 0;
  for (const [title, bars] of Object.entries(panels)) {
    parts.push(`<text x="16" y="${(y += ROW + 6)}" font-weight="600">${title}</text>`);
    const longest = Math.max(...Object.values(bars));
    for (const [label, value] of Object.entries(bars)) {
      const width = Math.round((BAR_WIDTH * value) / longest);
      const colour = label.startsWith("Hawser") ? "#1f6f8b" : "#b4bcc4";
      parts.push(
        `<text x="16" y="${(y += ROW)}">${label}</text>`,
        `<rect x="${BAR_START}" y="${y - 14}" width="${width}" height="18" rx="2" fill="${colour}"/>`,
        `<text x="${BAR_START + width + 8}" y="${y}">${Math.round(value).toLocaleString("en")}</text>`,
      );
    }
  }
  const size = `width="610" height="${y + 22}"`;
  const frame = `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13" fill="#1c2429">`;
  return [frame, `<rect ${size} rx="8" fill="#fff"/>`, ...parts, "</svg>\n"].join("\n");
}
