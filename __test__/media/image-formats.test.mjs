// BMP and TIFF, and files whose end is missing.
import assert from "node:assert/strict";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import { fitImage, ImageFormat, PhotonImage } from "agent-natives";
import { random } from "../support/fixtures.mjs";
import { bmp, exif, jpeg, noise, pixelsOf, png, segment, tiff } from "../support/pictures.mjs";

const INVALID = { code: "ERR_INVALID_IMAGE" };
const [BITS, COMPRESSION, PHOTOMETRIC, ORIENTATION, SAMPLES, STRIP_ROWS] = [258, 259, 262, 274, 277, 278];
const [PLANAR, PALETTE, TILE_WIDTH, TILE_HEIGHT, EXTRA] = [284, 320, 322, 323, 338];
const RGB = { [BITS]: [8, 8, 8], [PHOTOMETRIC]: [2], [SAMPLES]: [3] };
const RGBA = { [BITS]: [8, 8, 8, 8], [PHOTOMETRIC]: [2], [SAMPLES]: [4] };

const colour = (x, y) => [x * 9, y * 11, 200];
const opaque = (x, y) => [...colour(x, y), 255];
const grid = (width, height, at) =>
  Array.from({ length: width * height }, (_, n) => at(n % width, Math.floor(n / width)));
const area = (left, top, width, height, at = colour) => grid(width, height, (x, y) => at(left + x, top + y)).flat();
const decoded = async (file) => (await pixelsOf(file)).all();

test("BMP, from the bottom or the top, with or without alpha", async () => {
  assert.deepEqual(await decoded(bmp(5, 3, colour)), grid(5, 3, opaque));
  assert.deepEqual(await decoded(bmp(5, 3, colour, { topDown: true })), grid(5, 3, opaque));
  const translucent = (x, y) => [...colour(x, y), x * 50];
  assert.deepEqual(await decoded(bmp(5, 3, translucent)), grid(5, 3, translucent));
  assert.deepEqual(await decoded(bmp(5, 3, (x, y) => [...colour(x, y), 0])), grid(5, 3, opaque));
  await assert.rejects(PhotonImage.parse(Buffer.from("BMW makes cars, and this is text")), INVALID);
});

test("TIFF, however its pixels are laid out", async () => {
  const tiles = grid(2, 2, (column, row) => area(column * 16, row * 16, 16, 16));
  const planes = [0, 1, 2].map((plane) => area(0, 0, 20, 18, (x, y) => colour(x, y)[plane]));
  const deep = area(0, 0, 20, 18).flatMap((sample) => [sample, 77]);
  const files = {
    strips: tiff(20, 18, [area(0, 0, 20, 10), area(0, 10, 20, 8)], { ...RGB, [STRIP_ROWS]: [10] }),
    tiles: tiff(20, 18, tiles, { ...RGB, [TILE_WIDTH]: [16], [TILE_HEIGHT]: [16] }),
    planes: tiff(20, 18, planes, { ...RGB, [PLANAR]: [2] }),
    deflated: tiff(20, 18, [deflateSync(Buffer.from(area(0, 0, 20, 18)))], { ...RGB, [COMPRESSION]: [8] }),
    deep: tiff(20, 18, [deep], { ...RGB, [BITS]: [16, 16, 16] }, { littleEndian: false }),
  };
  for (const [name, file] of Object.entries(files)) assert.deepEqual(await decoded(file), grid(20, 18, opaque), name);
});

test("TIFF, in every colour model", async () => {
  const palette = [0xffff, 0, 0, 0, 0, 0xffff];
  // prettier-ignore
  const cases = [
    [{ [BITS]: [1], [PHOTOMETRIC]: [0] }, [0b1000_0000], [0, 0, 0, 255, 255, 255, 255, 255]],
    [{ [BITS]: [4], [PHOTOMETRIC]: [1] }, [0x1f], [17, 17, 17, 255, 255, 255, 255, 255]],
    [{ [BITS]: [8, 8], [PHOTOMETRIC]: [1], [SAMPLES]: [2], [EXTRA]: [2] }, [9, 8, 7, 6], [9, 9, 9, 8, 7, 7, 7, 6]],
    [{ [BITS]: [1], [PHOTOMETRIC]: [3], [PALETTE]: palette }, [0b0100_0000], [255, 0, 0, 255, 0, 0, 255, 255]],
    [{ ...RGBA, [EXTRA]: [2] }, [1, 2, 3, 4, 5, 6, 7, 8], [1, 2, 3, 4, 5, 6, 7, 8]],
    [{ ...RGBA, [EXTRA]: [1] }, [51, 0, 0, 51, 5, 6, 7, 255], [255, 0, 0, 51, 5, 6, 7, 255]],
    [{ ...RGBA, [PHOTOMETRIC]: [5] }, [255, 0, 0, 0, 0, 0, 0, 255], [0, 255, 255, 255, 0, 0, 0, 255]],
  ];
  for (const [tags, stored, expected] of cases) {
    for (const littleEndian of [true, false]) {
      assert.deepEqual((await decoded(tiff(2, 1, [stored], tags, { littleEndian }))).flat(), expected);
    }
  }
});

test("TIFF with JPEG strips", async () => {
  const tags = { [BITS]: [8], [PHOTOMETRIC]: [1], [COMPRESSION]: [7], [STRIP_ROWS]: [8] };
  const image = await pixelsOf(tiff(8, 16, [jpeg(8, 8, () => [30]), jpeg(8, 8, () => [220])], tags));
  assert.deepEqual([image.at(0, 7)[0], image.at(0, 8)[0]], [30, 220]);
  await assert.rejects(PhotonImage.parse(tiff(8, 8, [jpeg(64, 64, () => [30])], tags)), INVALID);
});

test("fitImage makes a PNG of a BMP or TIFF, and gives the upright size of any input", async () => {
  const turned = tiff(20, 10, [area(0, 0, 20, 10)], { ...RGB, [ORIENTATION]: [6] });
  const turnedJpeg = jpeg(16, 8, () => [9], { segments: [segment(0xe1, "Exif\0\0", exif(6))] });
  const fit = async (file, options) =>
    Object.values({ ...(await fitImage(file, options)), data: "" })
      .join(" ")
      .trim();
  assert.equal(await fit(bmp(20, 10, colour)), "image/png 20 10 20 10");
  assert.equal(await fit(turned, { maxHeight: 10 }), "image/png 5 10 10 20");
  assert.equal(await fit(turnedJpeg, { maxWidth: 4 }), "image/jpeg 4 8 8 16");
  const { originalWidth, originalHeight } = await fitImage(noise(9, 7));
  assert.deepEqual([originalWidth, originalHeight], [9, 7]);
});

test("a huge BMP or TIFF is refused by its header", async () => {
  const wide = bmp(1, 1, colour);
  [18, 22].forEach((offset) => wide.writeInt32LE(20_000, offset));
  for (const file of [wide, tiff(20_000, 20_000, [[0]], RGB)])
    await assert.rejects(PhotonImage.parse(file), { code: "ERR_LIMIT" });
  const hugeTile = tiff(2, 2, [[0]], { ...RGB, [TILE_WIDTH]: [65_520], [TILE_HEIGHT]: [65_520] });
  await assert.rejects(PhotonImage.parse(hugeTile), INVALID);
});

async function everyFormat() {
  const image = await PhotonImage.parse(noise(16, 16));
  const encoded = ["PNG", "JPEG", "WEBP", "GIF"].map(async (name) => [name, await image.encode(ImageFormat[name])]);
  return {
    ...Object.fromEntries(await Promise.all(encoded)),
    interlaced: png(9, 9, opaque, { interlaced: true }),
    BMP: bmp(8, 8, colour),
    TIFF: tiff(8, 8, [area(0, 0, 8, 4), area(0, 4, 8, 4)], { ...RGB, [STRIP_ROWS]: [4] }),
  };
}

test("a JPEG that lacks only its end marker is decoded, and one that lacks a scan is not", async () => {
  const { JPEG } = await everyFormat();
  for (const missing of [1, 2]) assert.deepEqual(await decoded(JPEG.subarray(0, -missing)), await decoded(JPEG));
  assert.equal((await fitImage(JPEG.subarray(0, -2), { maxWidth: 4 })).width, 4);

  const firstScan = jpeg(8, 8, () => [90], { progressive: true }).subarray(0, -2);
  await assert.rejects(PhotonImage.parse(firstScan), INVALID);
  const lastScan = Buffer.concat([segment(0xda, [1, 1, 0, 1, 63, 0]), Buffer.from([0x7f])]);
  assert.deepEqual((await decoded(Buffer.concat([firstScan, lastScan])))[0], [90, 90, 90, 255]);
});

test("a file cut anywhere gives all its pixels or is refused", async () => {
  for (const [name, whole] of Object.entries(await everyFormat())) {
    const expected = await decoded(whole);
    for (let length = whole.length - 1; length > 0; length -= whole.length - length < 40 ? 1 : 13) {
      const pixels = await decoded(whole.subarray(0, length)).catch((error) => assert.equal(error.code, INVALID.code));
      if (pixels) assert.deepEqual(pixels, expected, `${name} cut to ${length}`);
    }
  }
});

test("a damaged BMP or TIFF decodes or rejects, and never faults", async () => {
  const [{ below, some }, { BMP, TIFF }] = [random(3), await everyFormat()];
  for (let round = 0; round < 600; round++) {
    const file = Buffer.from(round % 2 ? BMP : TIFF);
    some(3, () => (file[below(round % 2 ? 54 : 130)] = below(round % 3 ? 9 : 256)));
    await PhotonImage.parse(file, { maxPixels: 1e6 }).catch((error) =>
      assert.match(error.code, /^ERR_(INVALID_IMAGE|LIMIT)$/, error),
    );
  }
});
