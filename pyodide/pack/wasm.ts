/** Just enough of the WebAssembly binary format to edit Emscripten's shared libraries. */

import type { Bytes } from "../js/archive";

export const Section = { custom: 0, import: 2, global: 6, export: 7, start: 8, element: 9, code: 10, data: 11 };
export const Kind = { function: 0, table: 1, memory: 2, global: 3 };
export const Op = { unreachable: 0, end: 0x0b, call: 0x10, globalGet: 0x23, globalSet: 0x24, const: 0x41, add: 0x6a };

const PREAMBLE = [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0];

export type Part = ArrayLike<number>;

export interface Export {
  name: string;
  kind: number;
  index: number;
}

export interface Import {
  module: string;
  name: string;
  kind: number;
  encoded: Bytes;
}

export class Reader {
  offset = 0;

  constructor(readonly bytes: Bytes) {}

  get done(): boolean {
    return this.offset === this.bytes.length;
  }

  byte(): number {
    return this.bytes[this.offset++]!;
  }

  number(): number {
    const byte = this.byte();
    return byte < 128 ? byte : byte - 128 + 128 * this.number();
  }

  sized(): Bytes {
    const size = this.number();
    return this.bytes.subarray(this.offset, (this.offset += size));
  }

  name(): string {
    return Buffer.from(this.sized()).toString();
  }

  list<T>(read: () => T): T[] {
    return Array.from({ length: this.number() }, read);
  }

  /** Skips what follows an opcode. */
  immediates(opcode: number): void {
    const isIn = (first: number, last: number) => opcode >= first && opcode <= last;
    let numbers = 0;
    if (opcode === 0x0e) numbers = this.number() + 1;
    else if (opcode === 0x11 || isIn(0x28, 0x3e)) numbers = 2;
    else if (isIn(0x02, 0x04) || isIn(0x0c, 0x0d) || isIn(0x20, 0x24) || isIn(0x3f, 0x42)) numbers = 1;
    else if (isIn(0x43, 0x44)) this.offset += opcode === 0x43 ? 4 : 8;
    else if (!(isIn(0x00, 0x01) || [0x05, 0x0b, 0x0f, 0x1a, 0x1b].includes(opcode) || isIn(0x45, 0xc4))) {
      throw new Error(`A shared library uses the opcode ${opcode}, which the packer does not know.`);
    }
    while (numbers-- > 0) this.number();
  }
}

export function unsigned(value: number): number[] {
  return value < 128 ? [value] : [128 + (value % 128), ...unsigned(Math.floor(value / 128))];
}

/** A value that is not negative, in the signed form. */
export function signed(value: number): number[] {
  return value < 64 ? [value] : [128 + (value % 128), ...signed(Math.floor(value / 128))];
}

export function join(parts: Part[]): Bytes {
  const joined = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  parts.reduce((offset, part) => (joined.set(part, offset), offset + part.length), 0);
  return joined;
}

export function sized(content: Part): Bytes {
  return join([unsigned(content.length), content]);
}

export function list(items: Part[]): Bytes {
  return join([unsigned(items.length), join(items)]);
}

export function readSections(library: Bytes): [number, Bytes][] {
  const sections: [number, Bytes][] = [];
  const reader = new Reader(library.subarray(PREAMBLE.length));
  while (!reader.done) sections.push([reader.byte(), reader.sized()]);
  return sections;
}

export function writeSections(sections: [number, Part][]): Bytes {
  return join([PREAMBLE, ...sections.flatMap(([id, content]) => [[id], sized(content)])]);
}

export function readImports(section: Bytes): Import[] {
  const reader = new Reader(section);
  return reader.list(() => {
    const start = reader.offset;
    const [module, name, kind] = [reader.name(), reader.name(), reader.byte()];
    if (kind === Kind.table) reader.byte();
    const first = reader.number();
    // A global has a second byte; limits have a minimum, and perhaps a maximum.
    const more = kind === Kind.function ? 0 : kind === Kind.global ? 1 : 1 + (first & 1);
    for (let count = 0; count < more; count++) reader.number();
    return { module, name, kind, encoded: section.subarray(start, reader.offset) };
  });
}

export function readExports(section: Bytes): Export[] {
  const reader = new Reader(section);
  return reader.list(() => ({ name: reader.name(), kind: reader.byte(), index: reader.number() }));
}

export function writeExports(exports: Export[]): Bytes {
  return list(exports.map(({ name, kind, index }) => join([sized(Buffer.from(name)), [kind], unsigned(index)])));
}
