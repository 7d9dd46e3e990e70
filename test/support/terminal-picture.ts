import headless, { type IBufferCell } from "@xterm/headless";

const CELL = { width: 8.4, height: 19 };
const MARGIN = 18;
const FONTS = "ui-monospace, SFMono-Regular, Menlo, Consolas, 'DejaVu Sans Mono', monospace";

/** The picture brings its own background, so it reads the same on a light page and a dark one. */
const [BACKGROUND, EDGE, TEXT, DIM] = ["#14181f", "#3d444d", "#d5dbe3", "#8f99a6"];
const PALETTE = [DIM, "#ff7b72", "#56d364", "#e3b341", "#79c0ff", "#d2a8ff", "#56d4dd", TEXT];

function styleOf(cell: IBufferCell): string {
  const plain = cell.isDim() ? DIM : cell.isBold() ? "#fff" : TEXT;
  const fill = cell.isFgPalette() ? PALETTE[cell.getFgColor() % 8] : plain;
  return (fill === TEXT ? "" : ` fill="${fill}"`) + (cell.isBold() ? ' font-weight="bold"' : "");
}

const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;");

/** Draws a terminal's rows as SVG. Each row is fitted to its cells, whichever font the reader has. */
export async function pictureOf(screen: string, columns: number, label: string): Promise<string> {
  const rows = screen.trimEnd().split("\n");
  const terminal = new headless.Terminal({ cols: columns, rows: rows.length, allowProposedApi: true });
  await new Promise<void>((written) => terminal.write(rows.join("\r\n"), written));

  const lines = rows.flatMap((_, row) => {
    const line = terminal.buffer.active.getLine(row);
    const length = line.translateToString().trimEnd().length;
    const runs: { style: string; text: string }[] = [];
    for (let column = 0; column < length; column++) {
      const cell = line.getCell(column);
      if (runs.at(-1)?.style !== styleOf(cell)) runs.push({ style: styleOf(cell), text: "" });
      runs.at(-1).text += cell.getChars().replace(/^ ?$/, "\u00a0");
    }
    const spans = runs.map(({ style, text }) => (style ? `<tspan${style}>${escaped(text)}</tspan>` : escaped(text)));
    const place = `x="${MARGIN}" y="${MARGIN + 14 + row * CELL.height}" textLength="${(length * CELL.width).toFixed(1)}"`;
    return length > 0 ? `<text ${place}>${spans.join("")}</text>` : [];
  });
  const [width, height] = [Math.ceil(columns * CELL.width) + 2 * MARGIN, rows.length * CELL.height + 2 * MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img" font-family="${FONTS}" font-size="14" fill="${TEXT}">`,
    `<title>${escaped(label)}</title>`,
    `<rect x=".5" y=".5" width="${width - 1}" height="${height - 1}" rx="8" fill="${BACKGROUND}" stroke="${EDGE}"/>`,
    ...lines,
    "</svg>\n",
  ].join("\n");
}
