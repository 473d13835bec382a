import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import { fitImage, ImageFormat, PhotonImage, SamplingFilter } from "agent-natives";
import { random } from "../support/fixtures.mjs";
import { animatedWebp, exif, gif, jpeg, linearProfile, noise, pixelsOf, png, segment } from "../support/pictures.mjs";

const { PNG, JPEG, WEBP, GIF } = ImageFormat;
const FORMATS = [PNG, JPEG, WEBP, GIF];
const MIME_TYPES = ["image/png", "image/jpeg", "image/webp", "image/gif"];
// prettier-ignore
const [RED, BLUE, WHITE, CLEAR] = [[255, 0, 0, 255], [0, 0, 255, 255], [255, 255, 255, 255], [0, 0, 0, 0]];
const grey = (level) => [level, level, level, 255];
const gradient = (x, y) => [x * 4, y * 4, 128, 255];
const encode = async (file, format, quality) => (await PhotonImage.parse(file)).encode(format, quality);
const sizeOf = ({ width, height }) => [width, height];

function assertNear(actual, expected, tolerance = 3) {
  const isNear = actual.every((value, index) => Math.abs(value - expected[index]) <= tolerance);
  assert.ok(isNear, `${actual} is not ${expected}`);
}

test("every format survives a round trip", async () => {
  for (const format of FORMATS) {
    const pixels = await pixelsOf(await encode(png(61, 47, gradient), format, 95));
    assert.deepEqual(sizeOf(pixels), [61, 47]);
    for (const x of [3, 30, 57]) assertNear(pixels.at(x, 20), gradient(x, 20), [0, 4, 6, 24][format]);
  }
});

test("quality trades bytes in JPEG and WebP", async () => {
  for (const format of [JPEG, WEBP]) {
    const [low, usual, high] = await Promise.all([10, undefined, 100].map((q) => encode(noise(64, 64), format, q)));
    assert.ok(low.length < usual.length && usual.length < high.length);
  }
});

test("transparency is kept, and becomes white in a JPEG", async () => {
  const file = png(64, 16, (x) => (x < 32 ? CLEAR : RED));
  for (const format of [PNG, WEBP, GIF]) {
    const { at } = await pixelsOf(await encode(file, format));
    assert.deepEqual([at(0, 0)[3], at(63, 0)[3]], [0, 255]);
  }
  assertNear((await pixelsOf(await encode(file, JPEG))).at(0, 0), WHITE);
  assertNear(
    (
      await pixelsOf(
        await encode(
          png(8, 8, () => [0, 0, 0, 128]),
          JPEG,
        ),
      )
    ).at(0, 0),
    grey(127),
  );
  const manyColours = png(60, 60, (x, y) => (x < 4 ? CLEAR : gradient(x, y)));
  const { at } = await pixelsOf(await encode(manyColours, GIF));
  assert.deepEqual([at(0, 0)[3], at(4, 0)[3]], [0, 255]);
});

test("unusual files have the right colours", async () => {
  const adobe = segment(0xee, "Adobe", [0, 100, 0, 0, 0, 0, 0]);
  const profile = linearProfile();
  const pieces = [
    segment(0xe2, "ICC_PROFILE\0\x02\x02", profile.subarray(99)),
    segment(0xe2, "ICC_PROFILE\0\x01\x02", profile.subarray(0, 99)),
  ];
  const stills = await Promise.all(
    [RED, BLUE].map((colour) =>
      encode(
        png(16, 16, () => colour),
        WEBP,
      ),
    ),
  );
  for (const [file, expected] of [
    [png(9, 9, () => [200, 200, 100, 100, 50, 50], { colourType: 2, depth: 16 }), [200, 100, 50, 255]],
    [png(9, 9, () => [1], { colourType: 3, chunks: { PLTE: [0, 0, 0, 255, 0, 0], tRNS: [0, 255] } }), RED],
    [png(9, 9, () => [77], { colourType: 0 }), grey(77)],
    [png(9, 9, () => [77, 255], { colourType: 4 }), grey(77)],
    [png(9, 9, () => grey(128), { chunks: { iCCP: [97, 0, 0, ...deflateSync(profile)] } }), grey(188)],
    [jpeg(16, 16, () => [90]), grey(90)],
    [jpeg(16, 16, () => [76, 85, 255], { progressive: true }), RED],
    [jpeg(16, 16, () => [255, 0, 0, 255], { segments: [adobe] }), RED],
    [jpeg(16, 16, () => [128, 128, 128], { segments: pieces }), grey(188)],
    [gif(1, 1, [0, 0, 0], [0, 0, 1]), RED],
    [animatedWebp(16, 16, stills), RED],
  ]) {
    assertNear((await pixelsOf(file)).at(0, 0), expected);
    assertNear((await pixelsOf((await fitImage(file, { maxWidth: 2, format: PNG })).data)).at(0, 0), expected);
  }
  assert.deepEqual((await pixelsOf(gif(2, 2, [1, 1, 1]))).all(), [CLEAR, CLEAR, CLEAR, BLUE]);
  const [plain, interlaced] = [false, true].map((interlaced) => pixelsOf(png(13, 11, gradient, { interlaced })));
  assert.deepEqual((await interlaced).all(), (await plain).all());
});

test("every EXIF orientation is applied", async () => {
  const corners = async (file) => {
    const { width, height, at } = await pixelsOf(file);
    return [0, height - 1].flatMap((y) => [0, width - 1].map((x) => Math.round(at(x, y)[0] / 50))).join("");
  };
  for (const [index, expected] of ["1234", "2143", "4321", "3412", "1324", "3142", "4231", "2413"].entries()) {
    const level = (x, y) => 50 * (1 + (x >> 2) + 2 * (y >> 1));
    const photo = jpeg(64, 32, (x, y) => [level(x, y)], {
      segments: [segment(0xe1, "Exif\0\0", exif(index + 1, index % 2))],
    });
    const drawing = png(8, 4, (x, y) => grey(level(x, y)), { chunks: { eXIf: exif(index + 1) } });
    const animation = animatedWebp(
      64,
      32,
      [
        await encode(
          jpeg(64, 32, (x, y) => [level(x, y)]),
          WEBP,
        ),
      ],
      index + 1,
    );
    for (const file of [photo, drawing, animation]) assert.equal(await corners(file), expected);
    const fitted = await fitImage(photo, { maxWidth: 16 });
    assert.deepEqual([...sizeOf(fitted), await corners(fitted.data)], [16, index < 4 ? 8 : 32, expected]);
    assert.equal((await fitImage(photo)).data.equals(photo), index === 0);
  }
});

test("resizing does not bleed the colour of invisible pixels", async () => {
  const image = await PhotonImage.parse(png(40, 40, (x) => (x % 8 < 4 ? RED : [0, 255, 0, 0])));
  const results = new Set();
  for (const filter of [1, 2, 3, 4, 5]) {
    const pixels = (await pixelsOf(await image.resize(13, 57, filter))).all();
    assert.equal(pixels.length, 13 * 57);
    for (const pixel of pixels.filter((pixel) => pixel[3] > 0)) assert.deepEqual(pixel.slice(0, 3), [255, 0, 0]);
    results.add(String(pixels));
  }
  assert.equal(results.size, 5);
  assert.ok((await (await image.resize(9, 9)).encode(PNG)).equals(await (await image.resize(9, 9, 5)).encode(PNG)));
});

test("resizing keeps a flat colour at any size", async () => {
  const { pick } = random(1);
  const side = () => pick([1, 2, 3, 17, 255, 1000, 2999]);
  let image = await PhotonImage.parse(png(1, 1, () => [10, 130, 250, 255]));
  for (let round = 0; round < 60; round++) {
    image = await image.resize(side(), side(), pick([1, 2, 3, 4, 5]));
    const corner = await image.crop(image.width - 1, image.height - 1, 1, 1);
    assertNear((await pixelsOf(corner)).at(0, 0), [10, 130, 250, 255], 1);
  }
});

test("crop and nearest copy exact pixels, and leave the original alone", async () => {
  const image = await PhotonImage.parse(png(8, 8, gradient));
  const cropped = await image.crop(5, 6, 2, 1);
  const doubled = await pixelsOf(await cropped.resize(4, 1, SamplingFilter.Nearest));
  assert.deepEqual(doubled.all(), [gradient(5, 6), gradient(5, 6), gradient(6, 6), gradient(6, 6)]);
  assert.deepEqual(sizeOf(image), [8, 8]);
});

test("each filter in the typings has its own effect, on every pixel, and keeps alpha", async () => {
  const typings = readFileSync(new URL("../../index.d.ts", import.meta.url), "utf8");
  const names = /type FilterName =([^;]*)/.exec(typings)[1].match(/\w+/g);
  const busy = await PhotonImage.parse(noise(9, 9));
  const flat = await PhotonImage.parse(png(3, 2, () => [200, 100, 50, 99]));
  const results = new Set([String((await pixelsOf(busy)).all())]);
  for (const name of names) {
    results.add(String((await pixelsOf(await busy.filter(name))).all()));
    const pixels = (await pixelsOf(await flat.filter(name))).all();
    for (const pixel of pixels) assert.deepEqual(pixel, [...pixels[0].slice(0, 3), 99], name);
  }
  assert.equal(results.size, names.length + 1);
  await assert.rejects(flat.filter("sepia"), { message: `Invalid name: expected one of ${names.join(", ")}` });

  const edge = await PhotonImage.parse(png(10, 1, (x) => grey(x < 5 ? 100 : 200)));
  assert.deepEqual((await pixelsOf(await edge.filter("blur"))).at(4, 0), grey(134));
  assert.deepEqual((await pixelsOf(await edge.filter("sharpen"))).at(4, 0), grey(66));
  assert.deepEqual((await pixelsOf(await flat.filter("grayscale"))).at(0, 0), [117, 117, 117, 99]);
});

test("truncated and junk bytes reject, even where they would fit", async () => {
  const failure = { code: "ERR_INVALID_IMAGE", message: /^Failed to decode image: / };
  const files = [Buffer.alloc(0), Buffer.from("<svg/>"), gif(1, 1)];
  for (const format of FORMATS) {
    const whole = await encode(noise(64, 64), format);
    files.push(...[4, 20, whole.length >> 1, whole.length - 40].map((length) => whole.subarray(0, length)));
    if (format === JPEG) files.push(Buffer.concat([whole.subarray(0, whole.length >> 1), whole.subarray(-2)]));
  }
  for (const file of files) {
    for (const call of [PhotonImage.parse(file), fitImage(file), fitImage(file, { maxWidth: 8 })].map((call) =>
      assert.rejects(call, failure),
    ))
      await call;
  }
});

test("damaged files decode or reject, and never fault", async () => {
  const { below, some } = random(2);
  for (const format of FORMATS) {
    const whole = await encode(noise(24, 24, 200), format);
    for (let round = 0; round < 300; round++) {
      const file = Buffer.from(whole);
      some(4, () => (file[below(round % 2 ? 200 : file.length)] = below(256)));
      const outcome = await fitImage(file, { maxWidth: 9, maxPixels: 1e6 }).catch((error) => error);
      assert.ok(outcome.width <= 9 || ["ERR_INVALID_IMAGE", "ERR_LIMIT"].includes(outcome.code), outcome.message);
    }
  }
});

test("pixel limits hold for the source and the target", async () => {
  const photo = jpeg(8, 8, () => [0]);
  photo.writeUInt32BE(0x9000_9000, photo.indexOf(Buffer.from([0xff, 0xc0])) + 5);
  const webp = animatedWebp(40_000, 40_000, [await encode(noise(8, 8), WEBP)]);
  for (const file of [png(40_000, 40_000), png(2 ** 30, 1), gif(40_000, 40_000, [0, 0, 0]), photo, webp]) {
    await assert.rejects(PhotonImage.parse(file), { code: "ERR_LIMIT" });
    await assert.rejects(fitImage(file, { maxWidth: 10, maxPixels: Infinity }), { code: "ERR_LIMIT" });
  }
  await assert.rejects(PhotonImage.parse(noise(10, 10), { maxPixels: 99 }), { code: "ERR_LIMIT", message: /10 × 10/ });
  await assert.rejects((await PhotonImage.parse(noise(10, 10), { maxPixels: 100 })).resize(11, 10), {
    code: "ERR_LIMIT",
  });
  const image = await PhotonImage.parse(noise(2, 2));
  await assert.rejects(image.resize(40_000, 40_000), { code: "ERR_LIMIT" });
  await assert.rejects((await image.resize(20_000, 1)).encode(WEBP), { code: "ERR_LIMIT" });
});

test("bad arguments reject, and name the argument", async () => {
  const file = noise(4, 4);
  const image = await PhotonImage.parse(new Uint8Array(file).buffer);
  for (const [name, kind, call] of [
    ["bytes", "TYPE", () => PhotonImage.parse("a.png")],
    ["width", "TYPE", () => image.resize("1", 1)],
    ["width", "VALUE", () => image.resize(0, 1)],
    ["height", "VALUE", () => image.resize(1, 1.5)],
    ["filter", "VALUE", () => image.resize(1, 1, 0)],
    ["x", "VALUE", () => image.crop(-1, 0, 1, 1)],
    ["height", "VALUE", () => image.crop(0, 2, 1, 3)],
    ["format", "TYPE", () => image.encode("png")],
    ["quality", "VALUE", () => image.encode(JPEG, 0.8)],
    ["format", "VALUE", () => fitImage(file, { format: 4 })],
    ["maxWidth", "VALUE", () => fitImage(file, { maxWidth: NaN })],
    ["maxBytes", "TYPE", () => fitImage(file, { maxBytes: "1" })],
  ]) {
    await assert.rejects(call(), { code: `ERR_INVALID_ARG_${kind}`, message: new RegExp(`^Invalid ${name}:`) });
  }
});

test("a call is not affected by closing its image or overwriting its bytes", async () => {
  const file = noise(50, 50);
  const parsing = PhotonImage.parse(file);
  file.fill(0);
  const image = await parsing;
  const resizing = image.resize(5, 5);
  await image[Symbol.asyncDispose]();
  assert.equal((await resizing).width, 5);
  await assert.rejects(image.encode(PNG), { code: "ERR_CLOSED" });
});

test("fitImage returns an image that fits untouched", async () => {
  for (const format of FORMATS) {
    const data = await encode(noise(30, 20), format);
    const fitted = await fitImage(data, { maxWidth: 30, maxHeight: 999, maxBytes: data.length, quality: 5 });
    assert.deepEqual(fitted, {
      data,
      mimeType: MIME_TYPES[format],
      width: 30,
      height: 20,
      originalWidth: 30,
      originalHeight: 20,
    });
  }
});

test("a portable image is encoded anew, in the format asked for if there is one", async () => {
  const file = jpeg(8, 8, () => [99], { segments: [segment(0xfe, "a comment")] });
  for (const [format, mimeType] of [
    [undefined, "image/jpeg"],
    [ImageFormat.WEBP, "image/webp"],
  ]) {
    const fitted = await fitImage(file, { portable: true, format });
    assert.deepEqual([fitted.mimeType, fitted.data.includes("a comment")], [mimeType, false]);
  }
});

test("fitImage keeps every limit and the shape", async () => {
  for (let seed = 0; seed < 80; seed++) {
    const { below, pick, chance } = random(seed);
    const [width, height] = [1 + below(150), 1 + below(150)];
    const maybe = (value) => (chance(0.6) ? value : undefined);
    const budget = {
      maxWidth: maybe(1 + below(200)),
      maxHeight: maybe(1 + below(200)),
      maxBytes: maybe(400 + below(3000)),
      format: maybe(pick(FORMATS)),
    };
    const fitted = await fitImage(await encode(noise(width, height, pick([255, 200])), pick(FORMATS)), budget);
    assert.deepEqual(sizeOf(await PhotonImage.parse(fitted.data)), sizeOf(fitted));
    assert.ok(fitted.width <= Math.min(width, budget.maxWidth ?? width), `seed ${seed}`);
    assert.ok(fitted.height <= Math.min(height, budget.maxHeight ?? height), `seed ${seed}`);
    assert.ok(fitted.data.length <= (budget.maxBytes ?? Infinity), `seed ${seed}`);
    assert.ok(Math.abs(fitted.width * height - fitted.height * width) <= Math.max(width, height), `seed ${seed}`);
    if (budget.format !== undefined) assert.equal(fitted.mimeType, MIME_TYPES[budget.format]);
  }
});

test("fitImage lowers quality before size, and gives up only at one pixel", async () => {
  const file = noise(200, 200);
  const maxBytes = (await encode(file, JPEG, 60)).length;
  const lowered = await fitImage(file, { maxBytes });
  assert.deepEqual([lowered.mimeType, lowered.width], ["image/jpeg", 200]);
  assert.ok(lowered.data.length > maxBytes * 0.85);
  assert.ok((await fitImage(file, { maxBytes: maxBytes >> 2 })).width < 200);
  assert.equal((await fitImage(noise(200, 200, 128), { maxBytes })).mimeType, "image/webp");
  await assert.rejects(fitImage(file, { maxBytes: 20 }), { code: "ERR_LIMIT", message: /one pixel/ });
});
