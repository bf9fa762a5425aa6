/** Many files in one buffer: the length of a JSON index, the index, then the contents. Reading copies nothing. */

export type Bytes = Uint8Array<ArrayBuffer>;
export type Files = Map<string, Bytes>;

const HEADER = 4;

export function writeArchive(files: Files): Bytes {
  const sizes = [...files].map(([path, content]) => [path, content.length] as const);
  const index = new TextEncoder().encode(JSON.stringify(sizes));
  const archive = new Uint8Array(sizes.reduce((total, [, size]) => total + size, HEADER + index.length));
  new DataView(archive.buffer).setUint32(0, index.length);
  let offset = HEADER;
  for (const part of [index, ...files.values()]) {
    archive.set(part, offset);
    offset += part.length;
  }
  return archive;
}

export function readArchive(archive: Bytes): Files {
  let offset = HEADER;
  const take = (size: number) => archive.subarray(offset, (offset += size));
  const index = take(new DataView(archive.buffer, archive.byteOffset).getUint32(0));
  const sizes = JSON.parse(new TextDecoder().decode(index)) as [string, number][];
  return new Map(sizes.map(([path, size]) => [path, take(size)]));
}
