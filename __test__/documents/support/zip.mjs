import { deflateRawSync, gzipSync } from "node:zlib";

/** Node 20 has no `crc32`, but gzip ends with one. */
const crc32 = (data) => gzipSync(data, { level: 0 }).subarray(-8).readUInt32LE();

/** Little-endian fields, each as `[bytes, value]`. */
function fields(...list) {
  return Buffer.concat(
    list.map(([bytes, value]) => {
      const field = Buffer.alloc(bytes);
      field.writeUIntLE(value, 0, bytes);
      return field;
    }),
  );
}

/**
 * A ZIP archive of `parts`, by name. A part is its content, or `{ content, stored, size, crc }` with what the archive is
 * to say of it, or `{ sameAs }` for an entry that points at an earlier one's bytes. An `undefined` one is left out.
 */
export function zip(parts) {
  const [bodies, directory, entries] = [[], [], new Map()];
  let offset = 0;
  for (const [path, part] of Object.entries(parts).filter(([, part]) => part !== undefined)) {
    const name = Buffer.from(path);
    const { content, stored, size, crc, sameAs } =
      typeof part === "string" || Buffer.isBuffer(part) ? { content: part } : part;
    if (!sameAs) {
      const plain = Buffer.from(content);
      const data = stored ? plain : deflateRawSync(plain);
      const facts = Buffer.concat([
        fields([2, 20], [2, 0x800], [2, stored ? 0 : 8], [4, 0x210000]),
        fields([4, crc ?? crc32(plain)], [4, data.length], [4, size ?? plain.length]),
      ]);
      entries.set(path, { facts, offset });
      bodies.push(Buffer.concat([Buffer.from("PK\x03\x04"), facts, fields([2, name.length], [2, 0]), name, data]));
      offset += bodies.at(-1).length;
    }
    const entry = entries.get(sameAs ?? path);
    const place = fields([2, name.length], [6, 0], [6, 0], [4, entry.offset]);
    directory.push(Buffer.concat([Buffer.from("PK\x01\x02\x14\0"), entry.facts, place, name]));
  }
  const [count, listing] = [directory.length, Buffer.concat(directory)];
  const end = fields([4, 0], [2, count], [2, count], [4, listing.length], [4, offset], [2, 0]);
  return Buffer.concat([...bodies, listing, Buffer.from("PK\x05\x06"), end]);
}
