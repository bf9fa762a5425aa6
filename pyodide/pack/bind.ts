/**
 * Binds each shared library's references to its own symbols, as `-Bsymbolic` would have when it was built.
 *
 * Arrow's library imports 40,000 symbols from itself. Resolving them is most of Python's start-up, and each such call
 * goes through JavaScript. Once they are bound, the exports and the functions that nobody uses can go too.
 */

import type { Bytes, Files } from "../js/archive";
import { isLibrary } from "../js/interpreter";
import { type Export, type Import, join, Kind, list, Op, Reader, readExports, readImports } from "./wasm";
import { readSections, Section, signed, sized, unsigned, writeExports, writeSections } from "./wasm";

const ENTRY_POINTS = /^(PyInit_|__wasm_|__em_js__|__(start|stop)_em_)/;
const UNREACHABLE = [0, Op.unreachable, Op.end];

/** `files` must hold every library that links to another of them. */
export function bindLibraries(files: Files, interpreter: WebAssembly.Module): void {
  const libraries = new Map(
    [...files].filter(([path]) => isLibrary(path)).map(([path, code]) => [path, new Library(code)]),
  );
  const ofInterpreter = WebAssembly.Module.exports(interpreter).map(({ name }) => name);
  const links = (user: Library, path: string) => user.needs(path.slice(path.lastIndexOf("/") + 1));
  for (const [path, library] of libraries) {
    const beneath = [...libraries].filter(([other]) => links(library, other));
    const foreign = [...ofInterpreter, ...beneath.flatMap(([, { exports }]) => exports.map(({ name }) => name))];
    const users = [...libraries.values()].filter((user) => links(user, path));
    const wanted = users.flatMap(({ imports }) => imports.map(({ name }) => name));
    files.set(path, library.bind(new Set(foreign), new Set(wanted)));
  }
}

class Library {
  readonly imports: Import[];
  readonly exports: Export[];
  private readonly sections: Map<number, Bytes>;

  constructor(code: Bytes) {
    // The first custom section is the linker's; any others hold names for debuggers.
    const [linker, ...rest] = readSections(code);
    this.sections = new Map([linker!, ...rest.filter(([id]) => id !== Section.custom)]);
    this.imports = readImports(this.sections.get(Section.import)!);
    this.exports = readExports(this.sections.get(Section.export)!);
  }

  needs(fileName: string): boolean {
    return Buffer.from(this.sections.get(Section.custom)!).includes(Buffer.from(sized(Buffer.from(fileName))));
  }

  /** A `foreign` definition keeps its precedence. Other libraries import what is `wanted`. */
  bind(foreign: Set<string>, wanted: Set<string>): Bytes {
    const own = new Map(this.exports.filter(({ name }) => !foreign.has(name)).map((symbol) => [symbol.name, symbol]));
    const functions = new IndexSpace(this.imports, Kind.function, own);
    const globals = new IndexSpace(this.imports, Kind.global, own);
    const [memoryBase, tableBase] = [globals.named("__memory_base"), globals.named("__table_base")];
    const offsets = this.globalOffsets();
    const table = this.table();
    const slots = new Map(table.map((index, slot) => [functions.definition(index), slot]));

    // Functions by their old index. Rewriting one adds those that it refers to, which the loop below then meets.
    const reached = new Set<number>();
    const refer = (index: number) => (reached.add(functions.definition(index)), functions.renumbered(index));
    const address = ({ kind, index }: Export) => {
      if (kind === Kind.global)
        return [Op.globalGet, memoryBase, Op.const, ...signed(offsets[index - globals.imported]!)];
      if (!slots.has(index)) slots.set(index, table.push(index) - 1);
      refer(index);
      return [Op.globalGet, tableBase, Op.const, ...signed(slots.get(index)!)];
    };
    const rewrite = (opcode: number, index: number) => {
      if (opcode === Op.call) return [opcode, ...unsigned(refer(index))];
      const symbol = globals.bound[index];
      return symbol ? [...address(symbol), Op.add] : [opcode, ...unsigned(globals.renumbered(index))];
    };

    const kept = this.imports.filter(({ name }) => !own.has(name));
    const stillImported = new Set(kept.map(({ name }) => name));
    const exports = this.exports
      .filter(({ name }) => wanted.has(name) || stillImported.has(name) || ENTRY_POINTS.test(name))
      .map(({ name, kind, index }) => ({
        name,
        kind,
        index: kind === Kind.global ? globals.renumbered(index) : refer(index),
      }));
    const sections = new Map(this.sections);
    const start = sections.get(Section.start);
    if (start) sections.set(Section.start, join([unsigned(refer(new Reader(start).number()))]));
    table.forEach(refer);

    const code = new Reader(sections.get(Section.code)!);
    const bodies = code.list(() => code.sized());
    const rewritten = new Map<number, Bytes>();
    for (const index of reached) {
      const body = bodies[index - functions.imported];
      if (body) rewritten.set(index - functions.imported, rewriteBody(body, rewrite));
    }

    sections.set(Section.custom, this.linkerSection(table.length));
    sections.set(Section.import, list(kept.map(({ encoded }) => encoded)));
    sections.set(Section.export, writeExports(exports));
    sections.set(Section.code, list(bodies.map((_, position) => sized(rewritten.get(position) ?? UNREACHABLE))));
    if (table.length > 0) {
      const entries = list(table.map((index) => unsigned(functions.renumbered(index))));
      sections.set(Section.element, list([join([[0, Op.globalGet, tableBase, Op.end], entries])]));
    }
    return writeSections([...sections].sort(([left], [right]) => left - right));
  }

  /** An exported global's value is its symbol's offset in the library's memory. */
  private globalOffsets(): number[] {
    const reader = new Reader(this.sections.get(Section.global) ?? new Uint8Array(1));
    return reader.list(() => {
      const [, , opcode, value] = [reader.byte(), reader.byte(), reader.byte(), reader.number(), reader.byte()];
      if (opcode !== Op.const) throw new Error("A shared library has a global that is not a constant.");
      return value;
    });
  }

  /** The functions in the library's one segment, which starts at `__table_base`. */
  private table(): number[] {
    const reader = new Reader(this.sections.get(Section.element) ?? new Uint8Array(1));
    const segments = reader.list(() => {
      reader.offset += [0, Op.globalGet, "index", Op.end].length;
      return reader.list(() => reader.number());
    });
    return segments.flat();
  }

  private linkerSection(tableSize: number): Bytes {
    const reader = new Reader(this.sections.get(Section.custom)!);
    const [name, id, sizes] = [reader.sized(), reader.byte(), new Reader(reader.sized())];
    const [memorySize, memoryAlignment, , tableAlignment] = Array.from({ length: 4 }, () => sizes.number());
    const updated = [memorySize!, memoryAlignment!, tableSize, tableAlignment!].flatMap(unsigned);
    return join([sized(name), [id], sized(updated), reader.bytes.subarray(reader.offset)]);
  }
}

/** Functions or globals. Imports are numbered first, so dropping some renumbers all that follow. */
class IndexSpace {
  readonly imported: number;
  /** For each import, the library's own symbol that replaces it. */
  readonly bound: (Export | undefined)[];
  private readonly kept: string[] = [];
  private readonly newIndex: number[];

  constructor(imports: Import[], kind: number, own: Map<string, Export>) {
    const names = imports.filter((entry) => entry.kind === kind).map(({ name }) => name);
    this.imported = names.length;
    this.bound = names.map((name) => own.get(name));
    this.newIndex = names.map((name) => (own.has(name) ? NaN : this.kept.push(name) - 1));
  }

  named(name: string): number {
    return this.kept.indexOf(name);
  }

  definition(index: number): number {
    return this.bound[index]?.index ?? index;
  }

  renumbered(index: number): number {
    const target = this.definition(index);
    return this.newIndex[target] ?? target - this.imported + this.kept.length;
  }
}

function rewriteBody(body: Bytes, rewrite: (opcode: number, index: number) => number[]): Bytes {
  const reader = new Reader(body);
  reader.list(() => [reader.number(), reader.byte()]);
  const parts: ArrayLike<number>[] = [];
  let copied = 0;
  while (!reader.done) {
    const opcode = reader.byte();
    if (opcode === Op.call || opcode === Op.globalGet || opcode === Op.globalSet) {
      parts.push(body.subarray(copied, reader.offset - 1), rewrite(opcode, reader.number()));
      copied = reader.offset;
    } else {
      reader.immediates(opcode);
    }
  }
  return join([...parts, body.subarray(copied)]);
}
