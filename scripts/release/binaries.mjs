// Whether each platform's files are what their names say. One machine can load only its own, so this reads them.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { binariesOf, PLATFORMS } from "../platforms.mjs";
import { headersOf } from "./headers.mjs";

/** The export by which `lib/native.ts` knows the addon. */
const OWN_EXPORT = "configureTasks";

/** @param {{ os: string, cpu?: string, libc?: string }} target */
const describe = ({ os, cpu = "another processor", libc }) => [os, cpu, libc].filter(Boolean).join(" ");

/** @param {string} folder @param {import("../platforms.mjs").Platform} platform */
function faultOf(folder, platform) {
  const { addon, keeper } = binariesOf(platform);
  if (!existsSync(join(folder, addon))) return `${addon} is missing`;
  const library = readFileSync(join(folder, addon));
  const headers = headersOf(library);
  if (!headers) return `${addon} is not a whole binary`;
  if (describe(headers) !== describe(platform)) return `${addon} is for ${describe(headers)}`;
  if (!headers.isLibrary || !library.includes("napi_register_module_v1")) return `${addon} is not a Node addon`;
  if (!library.includes(OWN_EXPORT)) return `${addon} is not our addon: it lacks ${OWN_EXPORT}`;
  if ((headers.stringTable ?? 0) % 8 !== 0) return `${addon} has a misaligned string table, which macOS 27 can refuse`;

  if (!keeper) return undefined;
  if (!existsSync(join(folder, keeper))) return `${keeper} is missing`;
  const program = readFileSync(join(folder, keeper));
  if (headersOf(program)?.isLibrary !== false) return `${keeper} is not a whole program`;
  // The addon holds a copy of its keeper, and starts no file that differs from that.
  return library.includes(program) ? undefined : `${keeper} is not from the build of ${addon}`;
}

/** A sentence for each platform whose files in `folder` cannot be shipped. @param {string} folder */
export const faultsOfBinaries = (folder) => PLATFORMS.flatMap((platform) => faultOf(folder, platform) ?? []);
