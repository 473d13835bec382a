// Writes image files byte by byte, so that the decoders are tested against something other than their own encoders.
import { deflateSync, inflateSync } from "node:zlib";
import { ImageFormat, PhotonImage } from "agent-natives";
import { random } from "./fixtures.mjs";

const bytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const be16 = (value) => [(value >> 8) & 255, value & 255];
const be32 = (value) => [...be16(value >>> 16), ...be16(value)];
const le = (value, length) => be32(value).reverse().slice(0, length);
const range = (length, start = 0, step = 1) =>
  Array.from({ length: Math.max(0, Math.ceil((length - start) / step)) }, (_, index) => start + index * step);

const CRC_TABLE = range(256).map((byte) => range(8).reduce((crc) => (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0), byte));

function pngChunk(name, data) {
  const body = bytes(name, data);
  const crc = ~body.reduce((sum, byte) => CRC_TABLE[(sum ^ byte) & 255] ^ (sum >>> 8), -1);
  return bytes(be32(body.length - 4), body, be32(crc));
}

// prettier-ignore
const ADAM7 = [[0, 0, 8, 8], [4, 0, 8, 8], [0, 4, 4, 8], [2, 0, 4, 4], [0, 2, 2, 4], [1, 0, 2, 2], [0, 1, 1, 2]];

/** `pixel(x, y)` returns the bytes of a pixel. Without it the file has a header and no rows. */
export function png(width, height, pixel, { colourType = 6, depth = 8, interlaced = false, chunks = {} } = {}) {
  const passes = !pixel ? [] : interlaced ? ADAM7 : [[0, 0, 1, 1]];
  const rows = passes.flatMap(([left, top, across, down]) =>
    range(height, top, down).map((y) => Buffer.from([0, ...range(width, left, across).flatMap((x) => pixel(x, y))])),
  );
  return bytes(
    [0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10],
    pngChunk("IHDR", [...be32(width), ...be32(height), depth, colourType, 0, 0, +interlaced]),
    ...Object.entries(chunks).map(([name, data]) => pngChunk(name, data)),
    pngChunk("IDAT", deflateSync(Buffer.concat(rows))),
    pngChunk("IEND", []),
  );
}

export function noise(width, height, alpha = 255) {
  const { below } = random(width);
  return png(width, height, () => [below(256), below(256), below(256), alpha]);
}

export const segment = (marker, ...parts) => bytes([0xff, marker], be16(bytes(...parts).length + 2), ...parts);

/** A JPEG of flat 8 × 8 blocks. `block(column, row)` returns one sample for each component. */
export function jpeg(width, height, block, { progressive = false, segments = [] } = {}) {
  const components = range(block(0, 0).length);
  const previous = components.map(() => 128);
  let bits = "";
  for (const row of range(height / 8)) {
    for (const column of range(width / 8)) {
      for (const [index, sample] of block(column, row).entries()) {
        const change = sample - previous[index];
        const size = 32 - Math.clz32(Math.abs(change));
        const value = size ? (change < 0 ? change + 2 ** size - 1 : change).toString(2).padStart(size, "0") : "";
        bits += size.toString(2).padStart(4, "0") + value + (progressive ? "" : "0");
        previous[index] = sample;
      }
    }
  }
  const scan = bits.match(/.{1,8}/g).map((byte) => parseInt(byte.padEnd(8, "1"), 2));
  const frame = [8, ...be16(height), ...be16(width), components.length];
  return bytes(
    [0xff, 0xd8],
    ...segments,
    segment(0xdb, [0], Buffer.alloc(64, 8)),
    segment(progressive ? 0xc2 : 0xc0, frame, ...components.map((index) => [index + 1, 0x11, 0])),
    segment(0xc4, [0x00, 0, 0, 0, 12], Buffer.alloc(12), range(12), [0x10, 1], Buffer.alloc(16)),
    segment(0xda, [components.length], ...components.map((index) => [index + 1, 0]), [0, progressive ? 0 : 63, 0]),
    scan.flatMap((byte) => (byte === 0xff ? [0xff, 0] : [byte])),
    [0xff, 0xd9],
  );
}

export function exif(orientation, littleEndian = false) {
  const [short, long] = littleEndian ? [(value) => le(value, 2), (value) => le(value, 4)] : [be16, be32];
  const entry = [short(0x112), short(3), long(1), short(orientation), short(0)];
  return bytes(littleEndian ? "II" : "MM", short(42), long(8), short(1), ...entry, long(0));
}

/** An ICC profile with sRGB's primaries and no gamma, in which 128 is sRGB's 188. */
export function linearProfile() {
  const xyz = (...values) => bytes("XYZ \0\0\0\0", ...values.map((value) => be32(Math.round(value * 65536))));
  const linear = bytes("curv\0\0\0\0", be32(1), [1, 0, 0, 0], be32(0));
  const white = xyz(0.9642, 1, 0.8249);
  const tags = Object.entries({
    rXYZ: xyz(0.4361, 0.2225, 0.0139),
    gXYZ: xyz(0.3851, 0.7169, 0.0971),
    bXYZ: xyz(0.1431, 0.0606, 0.7141),
    wtpt: white,
    rTRC: linear,
    gTRC: linear,
    bTRC: linear,
  });
  const start = 132 + 12 * tags.length;
  const header = Buffer.alloc(128);
  bytes(be32(start + 20 * tags.length), be32(0), [2, 0x10, 0, 0], "mntrRGB XYZ ").copy(header);
  header.write("acsp", 36);
  white.copy(header, 68, 8);
  const table = tags.map(([name], index) => bytes(name, be32(start + 20 * index), be32(20)));
  return bytes(header, be32(tags.length), ...table, ...tags.map(([, data]) => data));
}

/** A GIF with a palette of red and blue. Each frame is one pixel: `[x, y, index]`. */
export function gif(width, height, ...frames) {
  const frame = ([x, y, index]) => bytes(",", le(x, 2), le(y, 2), [1, 0, 1, 0, 0, 2, 2, 0x44 | (index << 3), 1, 0]);
  return bytes("GIF89a", le(width, 2), le(height, 2), [0x80, 0, 0, 255, 0, 0, 0, 0, 255], ...frames.map(frame), ";");
}

const riffChunk = (name, data) => bytes(name, le(data.length, 4), data, data.length % 2 ? [0] : []);

/** An animation of opaque WebP files that each have the size given, with an EXIF orientation. */
export function animatedWebp(width, height, stills, orientation = 1) {
  const size = [...le(width - 1, 3), ...le(height - 1, 3)];
  const frames = stills.map((still) => bytes(Buffer.alloc(6), size, le(100, 3), [0], still.subarray(12)));
  const chunks = [
    riffChunk("VP8X", [0x0a, 0, 0, 0, ...size]),
    riffChunk("ANIM", Buffer.alloc(6)),
    ...frames.map((frame) => riffChunk("ANMF", frame)),
    riffChunk("EXIF", exif(orientation)),
  ];
  return riffChunk("RIFF", bytes("WEBP", ...chunks));
}

/** The pixels of a `PhotonImage` or a file, as `{ width, height, at(x, y) }`, read from its PNG. */
export async function pixelsOf(source) {
  const image = source instanceof PhotonImage ? source : await PhotonImage.parse(source);
  const file = await image.encode(ImageFormat.PNG);
  const parts = [];
  for (let offset = 8; offset < file.length; offset += file.readUInt32BE(offset) + 12) {
    const isData = file.toString("latin1", offset + 4, offset + 8) === "IDAT";
    if (isData) parts.push(file.subarray(offset + 8, offset + 8 + file.readUInt32BE(offset)));
  }
  const [width, height, channels] = [file.readUInt32BE(16), file.readUInt32BE(20), file[25] === 6 ? 4 : 3];
  const [data, stride] = [inflateSync(Buffer.concat(parts)), width * channels + 1];
  const sample = (column, y) => (column < 0 || y < 0 ? 0 : data[y * stride + 1 + column]);
  for (const y of range(height)) {
    for (const column of range(stride - 1)) {
      const near = [sample(column - channels, y), sample(column, y - 1), sample(column - channels, y - 1)];
      const distance = (value) => Math.abs(near[0] + near[1] - near[2] - value);
      const paeth = near.reduce((best, value) => (distance(value) < distance(best) ? value : best));
      data[y * stride + 1 + column] += [0, near[0], near[1], (near[0] + near[1]) >> 1, paeth][data[y * stride]];
    }
  }
  const at = (x, y) => range(4).map((channel) => (channel < channels ? sample(x * channels + channel, y) : 255));
  return { width, height, at, all: () => range(height).flatMap((y) => range(width).map((x) => at(x, y))) };
}

/** A BMP of 24 bits, or of 32 with an alpha mask if pixels have four samples. `pixel(x, y)` returns them as RGB(A). */
export function bmp(width, height, pixel, { topDown = false } = {}) {
  const depth = pixel(0, 0).length;
  const row = (y) => range(width).flatMap((x) => [...pixel(x, y).slice(0, 3).reverse(), ...pixel(x, y).slice(3)]);
  const rows = range(height).map((y) => bytes(row(topDown ? y : height - 1 - y), Buffer.alloc(-(width * depth) & 3)));
  const info = Buffer.alloc(depth === 4 ? 108 : 40);
  const fields = [le(info.length, 4), le(width, 4), le(topDown ? -height : height, 4), le(1, 2), le(depth * 8, 2)];
  bytes(...fields, le(depth === 4 ? 3 : 0, 4)).copy(info);
  if (depth === 4) bytes(...[0xff0000, 0xff00, 0xff, 0xff000000].map((mask) => le(mask, 4))).copy(info, 40);
  return bytes("BM", le(14 + info.length + bytes(...rows).length, 4), le(0, 4), le(14 + info.length, 4), info, ...rows);
}

/** A TIFF of `chunks`, which are strips unless `tags` has a tile width. `tags` maps a number to 16-bit values. */
export function tiff(width, height, chunks, tags, { littleEndian = true } = {}) {
  const [short, long] = littleEndian ? [(value) => le(value, 2), (value) => le(value, 4)] : [be16, be32];
  const [offsetsTag, lengthsTag] = tags[322] ? [324, 325] : [273, 279];
  const fields = { 256: [width], 257: [height], ...tags, [lengthsTag]: chunks.map((chunk) => chunk.length) };
  const head = (start) => {
    fields[offsetsTag] = chunks.map((_, index) => start + bytes(...chunks.slice(0, index)).length);
    const [entries, values] = [Object.entries(fields), []];
    const entry = ([tag, numbers]) => {
      const [data, offset] = [bytes(...numbers.map(short)), 14 + 12 * entries.length + bytes(...values).length];
      if (data.length > 4) values.push(data);
      const value = data.length > 4 ? long(offset) : bytes(data, [0, 0]).subarray(0, 4);
      return bytes(short(Number(tag)), short(3), long(numbers.length), value);
    };
    const directory = bytes(short(entries.length), ...entries.map(entry), long(0));
    return bytes(littleEndian ? "II" : "MM", short(42), long(8), directory, ...values);
  };
  return bytes(head(head(0).length), ...chunks);
}
