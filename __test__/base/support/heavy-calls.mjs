// The calls that compute, each with input that keeps it in one hot loop, and that grows with `size`.
import { randomBytes } from "node:crypto";
import { linkSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as natives from "agent-natives";
import { random, write } from "../../support/fixtures.mjs";
import { noise, png } from "../../support/pictures.mjs";

const { Checkpoints, ImageFormat, PhotonImage } = natives;
const { GIF, JPEG, PNG, WEBP } = ImageFormat;
const MB = 2 ** 20;

/** Every input is within the package's limits up to this size. */
export const MAX_SIZE = 32;

function fileOf(folder, content) {
  writeFileSync(join(folder, "file"), content);
  return join(folder, "file");
}

/** Links cost the test nothing, and the call as much as files. */
function copiesOf(folder, content, count) {
  const file = fileOf(folder, content);
  for (let copy = 1; copy < count; copy++) linkSync(file, join(folder, `copy-${copy}`));
}

const words = (bytes) =>
  randomBytes(bytes / 2)
    .toString("hex")
    .replace(/0./g, "\n")
    .replace(/[12]/g, " ");

/** Lines of a few kinds, so that two such texts have no line at which to cut them. */
function shuffledLines(seed, count) {
  const { below } = random(seed);
  return Array.from({ length: count }, () => `${below(64)}\n`).join("");
}

/** The options of a walk through a few folders, each with links to the next, and so with thousands of paths. */
function maze(folder, size) {
  const widths = [size, 20, 20, 20, 0];
  for (const level of widths.keys()) mkdirSync(join(folder, `${level}`));
  for (const [level, width] of widths.entries()) {
    for (let n = 0; n < width; n++)
      symlinkSync(join(folder, `${level + 1}`), join(folder, `${level}/${n}`), "junction");
  }
  return { path: join(folder, "0"), followSymlinks: true };
}

const grepping = (pattern, contentFor) => (folder, size) => {
  const path = fileOf(folder, contentFor(size));
  return (options) => natives.grep({ path, pattern, ...options });
};

const walking = (start) => (folder, size) => {
  const scope = maze(folder, size);
  return (options) => start({ ...scope, ...options });
};

const converting = (convert, htmlFor) => (_, size) => {
  const html = htmlFor(size);
  return (options) => convert(html, options);
};

const calls = (size) => `${"call(a + 0, b);\n".repeat(10_000 * size)}last(0);\n`;

const parsing =
  (extension, start, textFor = calls) =>
  (folder, size) => {
    write(folder, { [`file.${extension}`]: textFor(size) });
    return start.bind(null, join(folder, `file.${extension}`));
  };

const speckle = (x, y) => (7 * x * x + 13 * y * y) % 256;
const NOISE = noise(300, 300);
const VEIL = png(300, 300, (x, y) => [0, 0, 0, speckle(x, y)]);
const GREYS = png(300, 300, (x, y) => [...Array(3).fill(speckle(x, y)), 255]);

/** Half a million pixels for each step of `size`. */
async function pictureOf(size, source = NOISE) {
  const side = Math.round(700 * Math.sqrt(size));
  return (await PhotonImage.parse(source)).resize(side, side);
}

const ofPicture =
  (start, scale = 2, source) =>
  async (_, size) =>
    start.bind(null, await pictureOf(scale * size, source));
const ofPhoto = (start) => async (_, size) => start.bind(null, await (await pictureOf(4 * size)).encode(JPEG, 95));

/** `prepare` gets checkpoints of an empty tree, and a folder in that tree. */
const ofCheckpoints = (prepare) => async (folder, size) => {
  const root = join(folder, "root");
  mkdirSync(root);
  const history = new Checkpoints(root, { store: join(folder, "store") });
  return prepare({ history, root, size, id: (await history.save()).id });
};

/**
 * By name, `prepare(folder, size)`. It resolves to `start(options)`, which does the same work each time. If that needs
 * something to be put back first, `start.reset()` does so.
 */
export const HEAVY_CALLS = {
  "grep in many lines": grepping("[a-f].{40}[g-z]{2}\\d", (size) => words(MB).repeat(2 * size)),
  "grep in one line": grepping("\\w+\\s\\d", (size) => "word ".repeat(size * MB)),
  "grep in one line, with no DFA": grepping("\\b\\w+\\b\\s\\d", (size) => "wörd ".repeat((size * MB) / 8)),
  "grep that backtracks": grepping("(\\w+) \\1\\d", (size) => "abcdefghij ".repeat((size * MB) / 32) + "1"),
  grepStream: walking((options) => natives.grepStream({ pattern: "absent", ...options }).next()),
  "glob in many folders": walking((options) => natives.glob({ pattern: "absent", ...options })),
  "glob in one folder"(path, size) {
    write(path, Object.fromEntries(Array.from({ length: 1000 }, (_, n) => [`${"a".repeat(100)}${n}`, ""])));
    const pattern = Array.from({ length: 100 * size }, (_, n) => `*[b-z]*${n}?`);
    return (options) => natives.glob({ path, pattern, ...options });
  },
  globStream: walking((options) => natives.globStream({ pattern: "absent", ...options }).next()),
  fuzzyFind: walking((options) => natives.fuzzyFind({ query: "absent", ...options })),
  warmFsScanCache(folder, size) {
    copiesOf(folder, words(MB), 8 * size);
    const start = (options) => natives.warmFsScanCache(folder, options);
    return Object.assign(start, { reset: () => natives.invalidateFsScanCache(folder) });
  },

  readText(folder, size) {
    const path = fileOf(folder, Buffer.alloc(8 * size * MB, "ä\r\n", "latin1"));
    return (options) => natives.readText(path, { limit: 1, ...options });
  },
  writeText(folder, size) {
    // This encoder searches its table for each character.
    const text = "龜".repeat(50_000 * size);
    return (options) => natives.writeText(join(folder, "file"), text, { encoding: "big5", dryRun: true, ...options });
  },
  editFile(folder, size) {
    const path = fileOf(folder, `${"line\n".repeat(250_000 * size)}the end\n`);
    return (options) => natives.editFile(path, { oldText: "the end ", newText: "end" }, { dryRun: true, ...options });
  },
  applyPatch(cwd, size) {
    for (let n = 0; n < 4 * size; n++) writeFileSync(join(cwd, `${n}`), `first\n${"line\n".repeat(100_000)}`);
    const patch = readdirSync(cwd).map((name) => `--- ${name}\n+++ ${name}\n@@ -1,2 +1,2 @@\n-first\n+1st\n line\n`);
    return (options) => natives.applyPatch(patch.join(""), { cwd, dryRun: true, ...options });
  },
  diff(_, size) {
    const texts = [1, 2].map((seed) => shuffledLines(seed, 20_000 * size));
    return (options) => natives.diff(...texts, options);
  },

  outline: parsing("js", (path, options) => natives.outline(path, options)),
  "outline of C": parsing(
    "c",
    (path, options) => natives.outline(path, options),
    (size) => "int a(b);\n".repeat(40_000 * size),
  ),
  checkSyntax(_, size) {
    const text = calls(size);
    return (options) => natives.checkSyntax(text, { language: "js", ...options });
  },
  findSymbol: parsing("js", (path, options) => natives.findSymbol({ path, name: "call", ...options })),
  astGrep: parsing("js", (path, options) => natives.astGrep({ path, pattern: "call($A, 0)", ...options })),
  // Each opening is read to the end of the file, and is one step to the parser.
  "astGrep inside one token": parsing(
    "js",
    (path, options) => natives.astGrep({ path, pattern: "$A()", ...options }),
    (size) => "/* ".repeat(2000 * Math.sqrt(size)),
  ),
  "astGrep in the matcher": parsing(
    "js",
    (path, options) => natives.astGrep({ path, pattern: "[$$$A, 0, $$$B, [$C], $$$]", ...options }),
    (size) => `[${"1, ".repeat(1000)}0, ${"[], ".repeat(20_000 * size)}];`,
  ),
  astEdit: parsing("js", (path, options) =>
    natives.astEdit({ path, pattern: "last($A)", replacement: "$A", dryRun: true, ...options }),
  ),

  "Checkpoints#save": ofCheckpoints(({ history, root, size }) => {
    copiesOf(root, words(MB), 16 * size);
    let saved;
    const start = async (options) => (saved = await history.save(options));
    return Object.assign(start, { reset: () => saved && history.remove(saved.id).then(() => (saved = undefined)) });
  }),
  "Checkpoints#changes": ofCheckpoints(({ history, root, size, id }) => {
    copiesOf(root, Buffer.alloc(8 * MB), 8 * size);
    return (options) => history.changes(id, options);
  }),
  "Checkpoints#diff": ofCheckpoints(async ({ history, root, size, id }) => {
    copiesOf(root, Buffer.alloc(4 * MB), 16 * size);
    const { id: to } = await history.save();
    return (options) => history.diff(id, { to, ...options });
  }),
  "Checkpoints#restore": ofCheckpoints(async ({ history, root, size }) => {
    copiesOf(root, words(MB / 2), 16 * size);
    const { id } = await history.save();
    const start = (options) => history.restore(id, options);
    return Object.assign(start, { reset: () => readdirSync(root).forEach((name) => rmSync(join(root, name))) });
  }),

  "htmlToMarkdown of deep elements": converting(
    natives.htmlToMarkdown,
    (size) => "<div>".repeat(500) + "<p>a".repeat(20_000 * size),
  ),
  "htmlToMarkdown of many links": converting(
    (html, options) => natives.htmlToMarkdown(html, { baseUrl: `https://example.com/${"a/".repeat(500)}`, ...options }),
    (size) => `<p><a href="${"../".repeat(300)}b">a</a>`.repeat(1000 * size),
  ),
  "htmlToMarkdown of indented code": converting(
    natives.htmlToMarkdown,
    (size) => `${"<ul><li>".repeat(100)}<pre>a${"\n".repeat(200_000 * size)}a`,
  ),
  // With short blocks, scoring them costs more than parsing them.
  extractContent: converting(natives.extractContent, (size) => "<p>Some words.".repeat(15_000 * size)),
  fitImage: ofPhoto((photo, options) => natives.fitImage(photo, { maxWidth: 1000, maxBytes: 50_000, ...options })),
  "PhotonImage.parse": ofPhoto((photo, options) => PhotonImage.parse(photo, options)),
  async "PhotonImage#resize"(_, size) {
    const [image, side] = [await pictureOf(1), Math.round(1500 * Math.sqrt(size))];
    return async (options) => (await image.resize(side, side, options)).close();
  },
  "PhotonImage#filter": ofPicture(async (image, options) => (await image.filter("lofi", options)).close()),
  "PhotonImage#encode as PNG": ofPicture((image, options) => image.encode(PNG, options)),
  "PhotonImage#encode as JPEG": ofPicture((image, options) => image.encode(JPEG, 100, options), 3),
  "PhotonImage#encode as WebP": ofPicture((image, options) => image.encode(WEBP, options)),
  "PhotonImage#encode as WebP with transparency": ofPicture((image, options) => image.encode(WEBP, options), 0.5, VEIL),
  "PhotonImage#encode as GIF": ofPicture((image, options) => image.encode(GIF, options)),
  async "PhotonImage#encode as GIF of few colours"(_, size) {
    // Runs of one colour are quick to index, which leaves the compressing.
    const image = await (await PhotonImage.parse(GREYS)).resize(9000, 300 * size, natives.SamplingFilter.Nearest);
    return (options) => image.encode(GIF, options);
  },
};
