// What the headers of an ELF, Mach-O or PE file say about it.

/**
 * @typedef {object} Headers
 * @property {string} os
 * @property {string | undefined} cpu
 * @property {boolean} isLibrary
 * @property {number} end Where the last part that the headers name ends.
 * @property {string} [libc]
 * @property {number} [stringTable] Its offset, in a Mach-O file.
 */

/** @param {Buffer} file @param {number} at */
const u64 = (file, at) => Number(file.readBigUInt64LE(at));

/** The offsets of a table's rows. @param {number} start @param {number} count @param {number} size */
const rows = (start, count, size) => Array.from({ length: count }, (_, index) => start + index * size);

/** @param {Buffer} file @returns {Headers} */
function elf(file) {
  const [SHT_DYNAMIC, DT_NEEDED, ET_DYN] = [6, 1, 3];
  const [table, count, size] = [u64(file, 40), file.readUInt16LE(60), file.readUInt16LE(58)];
  const dynamic = rows(table, count, size).find((section) => file.readUInt32LE(section + 4) === SHT_DYNAMIC);
  const needed = [];
  if (dynamic !== undefined) {
    const names = u64(file, table + file.readUInt32LE(dynamic + 40) * size + 24);
    for (const entry of rows(u64(file, dynamic + 24), u64(file, dynamic + 32) / 16, 16)) {
      if (u64(file, entry) !== DT_NEEDED) continue;
      const name = names + u64(file, entry + 8);
      needed.push(file.toString("latin1", name, file.indexOf(0, name)));
    }
  }
  // Alpine names musl for the processor, and musl's own build does not.
  const needsMusl = needed.some((name) => name === "libc.so" || name.startsWith("libc.musl-"));
  return {
    os: "linux",
    cpu: { 62: "x64", 183: "arm64" }[file.readUInt16LE(18)],
    isLibrary: file.readUInt16LE(16) === ET_DYN,
    // Linkers put the table of sections last.
    end: table + count * size,
    libc: needed.includes("libc.so.6") ? "glibc" : needsMusl ? "musl" : undefined,
  };
}

/** @param {Buffer} file @returns {Headers} */
function machO(file) {
  const [LC_SYMTAB, LC_SEGMENT_64, MH_DYLIB] = [0x2, 0x19, 6];
  let [end, stringTable] = [0, 0];
  for (let left = file.readUInt32LE(16), at = 32; left > 0; left--, at += file.readUInt32LE(at + 4)) {
    if (file.readUInt32LE(at) === LC_SEGMENT_64) end = Math.max(end, u64(file, at + 40) + u64(file, at + 48));
    if (file.readUInt32LE(at) === LC_SYMTAB) stringTable = file.readUInt32LE(at + 16);
  }
  return {
    os: "darwin",
    cpu: { 0x1000007: "x64", 0x100000c: "arm64" }[file.readUInt32LE(4)],
    isLibrary: file.readUInt32LE(12) === MH_DYLIB,
    end,
    stringTable,
  };
}

/** @param {Buffer} file @returns {Headers} */
function pe(file) {
  const IMAGE_FILE_DLL = 0x2000;
  const coff = file.readUInt32LE(60) + 4;
  const sections = rows(coff + 20 + file.readUInt16LE(coff + 16), file.readUInt16LE(coff + 2), 40);
  return {
    os: "win32",
    cpu: { 0x8664: "x64", 0xaa64: "arm64" }[file.readUInt16LE(coff)],
    isLibrary: (file.readUInt16LE(coff + 18) & IMAGE_FILE_DLL) !== 0,
    end: Math.max(...sections.map((section) => file.readUInt32LE(section + 20) + file.readUInt32LE(section + 16))),
  };
}

/** By their first bytes. Those of ELF and Mach-O also say 64 bits, little-endian. */
const FORMATS = { "\x7fELF\x02\x01": elf, "\xcf\xfa\xed\xfe": machO, MZ: pe };

/** Undefined for another format, and for a file that is cut short. @param {Buffer} file */
export function headersOf(file) {
  const [, read] = Object.entries(FORMATS).find(([magic]) => file.toString("latin1", 0, magic.length) === magic) ?? [];
  try {
    const headers = read?.(file);
    return headers && headers.end <= file.length ? headers : undefined;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}
