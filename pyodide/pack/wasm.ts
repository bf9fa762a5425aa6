/** Trims a shared library whose memory a snapshot already holds. */

import type { Bytes } from "../js/archive";

const [EXPORTS, DATA, DATA_COUNT] = [7, 11, 12];
const PREAMBLE = 8;
const INITIALISERS = ["__wasm_call_ctors", "__wasm_apply_data_relocs"];

class Reader {
  offset = 0;

  constructor(private readonly bytes: Bytes) {}

  get done(): boolean {
    return this.offset === this.bytes.length;
  }

  number(): number {
    const byte = this.bytes[this.offset++]!;
    return byte < 128 ? byte : byte - 128 + 128 * this.number();
  }

  sized(): Bytes {
    const size = this.number();
    return this.bytes.subarray(this.offset, (this.offset += size));
  }
}

function number(value: number): number[] {
  return value < 128 ? [value] : [128 + (value % 128), ...number(Math.floor(value / 128))];
}

/** Drops its data, and hides the functions that would initialise it a second time. */
export function withoutData(library: Bytes): Bytes {
  const parts: Uint8Array[] = [library.subarray(0, PREAMBLE)];
  for (const reader = new Reader(library.subarray(PREAMBLE)); !reader.done; ) {
    const [id, whole] = [reader.number(), reader.sized()];
    if (id === DATA || id === DATA_COUNT) continue;
    const content = id === EXPORTS ? withoutInitialisers(whole) : whole;
    parts.push(Uint8Array.from([id, ...number(content.length)]), content);
  }
  return Buffer.concat(parts);
}

function withoutInitialisers(section: Bytes): Bytes {
  const reader = new Reader(section);
  const kept: Bytes[] = [];
  for (let left = reader.number(); left > 0; left--) {
    const start = reader.offset;
    const [name] = [new TextDecoder().decode(reader.sized()), reader.number(), reader.number()];
    if (!INITIALISERS.includes(name)) kept.push(section.subarray(start, reader.offset));
  }
  return Buffer.concat([Uint8Array.from(number(kept.length)), ...kept]);
}
