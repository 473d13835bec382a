import type { Call as NativeCall, DecodeOptions, FittedImage, ImageBudget, Pixels } from "../binding.js";
import { CALL, invoke, type CallOptions } from "../call.js";
import { invalidType } from "../errors.js";
import { native } from "../native.js";
import type { Schema } from "../options/check.js";
import { flag, number } from "../options/rules.js";
import { checkBytes, type ImageBytes } from "./bytes.js";

/** A file format to encode in. */
export enum ImageFormat {
  PNG = 0,
  JPEG = 1,
  /** Lossy, with transparency. */
  WEBP = 2,
  GIF = 3,
}

/** How `resize` works out each new pixel. */
export enum SamplingFilter {
  /** No blending, for pixel art. */
  Nearest = 1,
  Triangle = 2,
  CatmullRom = 3,
  Gaussian = 4,
  /** The sharpest, and the default. */
  Lanczos3 = 5,
}

/** What `PhotonImage.filter` can apply. All but the first three are presets of `photon-rs`. */
// prettier-ignore
export type FilterName =
  | "grayscale" | "blur" | "sharpen"
  | "bluechrome" | "cali" | "diamante" | "dramatic" | "firenze" | "flagblue" | "golden" | "islands" | "liquid" | "lofi"
  | "marine" | "mauve" | "obsidian" | "oceanic" | "pastel_pink" | "perfume" | "radio" | "rosetint" | "seagreen"
  | "serenity" | "twenties" | "vintage"
  | "duotone_horizon" | "duotone_lilac" | "duotone_ochre" | "duotone_violette" | "lix" | "neue" | "ryo";

/** The options of `PhotonImage.parse`. */
export interface ParseImageOptions extends DecodeOptions, CallOptions {}

const PARSE_IMAGE: Schema<ParseImageOptions> = { maxPixels: number, ...CALL };

/** The options of `fitImage`. */
export interface FitImageOptions extends ImageBudget, DecodeOptions, CallOptions {
  /**
   * The format of the result. Default: that of the input, with PNG for a BMP, a TIFF, or a GIF that has to change. A PNG that is over
   * `maxBytes` then becomes a JPEG, or a WebP if it has transparency.
   */
  format?: ImageFormat | undefined;
}

const FIT_IMAGE: Schema<FitImageOptions> = {
  maxWidth: number,
  maxHeight: number,
  maxBytes: number,
  quality: number,
  portable: flag,
  format: number,
  ...PARSE_IMAGE,
};

/** Turns an image upright, and lowers its quality and then its size until every limit holds. */
export function fitImage(bytes: ImageBytes, options: FitImageOptions = {}): Promise<FittedImage> {
  return invoke(FIT_IMAGE, options, (call, options) =>
    native.fitImage(call, checkBytes(bytes), options, options, options.format),
  );
}

function checkNumbers(values: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(values)) {
    if (typeof value !== "number") throw invalidType(name, "a number", value);
  }
}

/** Lets the options take the place of the optional number before them. */
function withOptions<T>(value: T | CallOptions | undefined, options: CallOptions): [T | undefined, CallOptions] {
  return typeof value === "object" && value !== null ? [undefined, value] : [value as T | undefined, options];
}

/** A decoded image: immutable, upright and in sRGB. */
export class PhotonImage {
  readonly #pixels: Pixels;

  private constructor(pixels: unknown) {
    if (!(pixels instanceof native.Pixels)) throw invalidType("call", "PhotonImage.parse(bytes), not the constructor");
    this.#pixels = pixels;
    pixels.reportMemory();
  }

  static async #from(options: CallOptions, start: (call: NativeCall) => Promise<Pixels>): Promise<PhotonImage> {
    return new PhotonImage(await invoke(CALL, options, start));
  }

  /** Decodes a PNG, JPEG, WebP, GIF, BMP or TIFF; of several frames or pages, the first. */
  static async parse(bytes: ImageBytes, options: ParseImageOptions = {}): Promise<PhotonImage> {
    return new PhotonImage(
      await invoke(PARSE_IMAGE, options, (call, options) => native.parseImage(call, checkBytes(bytes), options)),
    );
  }

  /** In pixels. */
  get width(): number {
    return this.#pixels.width;
  }

  /** In pixels. */
  get height(): number {
    return this.#pixels.height;
  }

  /** A copy of exactly this size. To keep the shape, use `fitImage`. */
  resize(width: number, height: number, options?: CallOptions): Promise<PhotonImage>;
  resize(width: number, height: number, filter?: SamplingFilter, options?: CallOptions): Promise<PhotonImage>;
  resize(width: number, height: number, third?: SamplingFilter | CallOptions, last = {}): Promise<PhotonImage> {
    const [chosen, options] = withOptions(third, last);
    const filter = chosen ?? SamplingFilter.Lanczos3;
    return PhotonImage.#from(options, (call) => {
      checkNumbers({ width, height, filter });
      return this.#pixels.resize(call, width, height, filter);
    });
  }

  /** A copy of an area, which must lie inside the image. */
  crop(x: number, y: number, width: number, height: number, options: CallOptions = {}): Promise<PhotonImage> {
    return PhotonImage.#from(options, (call) => {
      checkNumbers({ x, y, width, height });
      return this.#pixels.crop(call, x, y, width, height);
    });
  }

  /** A copy with a filter applied. */
  filter(name: FilterName, options: CallOptions = {}): Promise<PhotonImage> {
    return PhotonImage.#from(options, (call) => {
      if (typeof name !== "string") throw invalidType("name", "a string", name);
      return this.#pixels.filter(call, name);
    });
  }

  /** The bytes of a file. `quality` runs from 1 to 100, is 80 by default, and applies to JPEG and WebP. */
  encode(format: ImageFormat, options?: CallOptions): Promise<Buffer>;
  encode(format: ImageFormat, quality?: number, options?: CallOptions): Promise<Buffer>;
  encode(format: ImageFormat, second?: number | CallOptions, last = {}): Promise<Buffer> {
    const [quality, options] = withOptions(second, last);
    return invoke(CALL, options, (call) => {
      checkNumbers({ format, quality: quality ?? 0 });
      return this.#pixels.encode(call, format, quality);
    });
  }

  /** Frees the pixels without waiting for garbage collection. Calls that have started still finish. */
  close(): void {
    this.#pixels.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Promise.resolve(this.close());
  }
}
