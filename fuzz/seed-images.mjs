// Writes a small file of each kind into the corpus of the `image` target, which would hardly find a valid one by chance.
import { fileURLToPath } from "node:url";
import { deflateSync } from "node:zlib";
import { ImageFormat, PhotonImage } from "agent-natives";
import { write } from "../__test__/support/fixtures.mjs";
import { animatedWebp, bmp, exif, gif, jpeg, noise, png, segment, tiff } from "../__test__/support/pictures.mjs";

const image = await PhotonImage.parse(noise(8, 8));
const samples = Array.from({ length: 768 }, (_, index) => index);
const RGB = { 258: [8, 8, 8], 262: [2], 277: [3] };
const files = [
  ...(await Promise.all([0, 1, 2, 3].map((format) => image.encode(format)))),
  png(9, 9, () => [1, 2, 3, 4], { interlaced: true }),
  jpeg(8, 8, () => [90], { progressive: true, segments: [segment(0xe1, "Exif\0\0", exif(6))] }),
  gif(2, 2, [1, 1, 1]),
  animatedWebp(8, 8, [await image.encode(ImageFormat.WEBP)]),
  bmp(3, 2, () => [1, 2, 3]),
  bmp(3, 2, () => [1, 2, 3, 4]),
  tiff(2, 2, [samples.slice(0, 6), samples.slice(0, 6)], { ...RGB, 274: [6], 278: [1] }),
  tiff(
    2,
    1,
    [
      [1, 2],
      [3, 4],
      [5, 6],
    ],
    { ...RGB, 284: [2] },
  ),
  tiff(9, 9, [deflateSync(Buffer.from(samples))], { ...RGB, 259: [8], 317: [2], 322: [16], 323: [16] }),
  tiff(2, 1, [[64]], { 258: [1], 262: [3], 320: [9, 0, 0, 0, 0, 9] }),
  tiff(8, 8, [jpeg(8, 8, () => [30])], { 258: [8], 259: [7], 262: [1] }),
];
write(fileURLToPath(new URL("corpus/image", import.meta.url)), { ...files });
