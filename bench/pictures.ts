// The pictures of the `content` suite. They are drawn, so that no photograph has to be kept in the repository.
import sharp from "sharp";

/** Grain at several scales, which compresses about as a phone's photograph does. */
export async function photo(): Promise<Buffer> {
  const [width, height] = [4000, 3000];
  let state = 1;
  const layer = (cell: number, channels: 1 | 3): Promise<Buffer> => {
    const raw = { width: Math.ceil(width / cell), height: Math.ceil(height / cell), channels };
    const samples = Buffer.alloc(raw.width * raw.height * channels).map(
      () => (state = (Math.imul(state, 1664525) + 1013904223) | 0) >>> 24,
    );
    return sharp(samples, { raw }).resize(width, height, { fit: "fill" }).toColourspace("srgb").raw().toBuffer();
  };
  const [shapes, patches, texture, grain] = await Promise.all([layer(400, 3), layer(40, 3), layer(6, 1), layer(1, 1)]);
  const data = shapes.map(
    (base, at) => 0.6 * base + 0.18 * (patches[at] ?? 0) + 0.16 * (texture[at] ?? 0) + 0.06 * (grain[at] ?? 0),
  );
  return sharp(data, { raw: { width, height, channels: 3 } })
    .jpeg({ quality: 90 })
    .toBuffer();
}

/** An editor with three panes of coloured `code`, at 4K. */
export function screenshot(code: string): Promise<Buffer> {
  const lines = code.replace(/[<&]/g, (found) => `&#${found.charCodeAt(0)};`).split("\n");
  const colours = ["#d4d4d4", "#9cdcfe", "#ce9178", "#6a9955", "#c586c0"];
  const text = Array.from({ length: 3 * 62 }, (_, index) => {
    const place = `x="${40 + 1280 * Math.floor(index / 62)}" y="${120 + 33 * (index % 62)}"`;
    return `<text ${place} fill="${colours[index % 5]}">${lines[index % lines.length]}</text>`;
  });
  const svg = `<svg width="3840" height="2160" font-family="monospace" font-size="22" xml:space="preserve">
    <rect width="3840" height="2160" fill="#1e1e1e"/><rect width="3840" height="70" fill="#2d5c88"/>${text.join("")}</svg>`;
  return sharp(Buffer.from(svg)).png().toBuffer();
}

/** The peak signal-to-noise ratio of `result`, in dB, against `source` resized with no shortcuts. */
export async function fidelity(source: Buffer, result: Buffer): Promise<number> {
  const { data, info } = await sharp(result).removeAlpha().raw().toBuffer({ resolveWithObject: true });
  const exact = { fit: "fill", fastShrinkOnLoad: false } as const;
  const whole = await sharp(source).removeAlpha().raw().toBuffer({ resolveWithObject: true });
  const ideal = await sharp(whole.data, { raw: whole.info }).resize(info.width, info.height, exact).raw().toBuffer();
  const squares = ideal.reduce((sum, sample, at) => sum + (sample - (data[at] ?? 0)) ** 2, 0);
  return 10 * Math.log10((255 * 255 * ideal.length) / squares);
}
