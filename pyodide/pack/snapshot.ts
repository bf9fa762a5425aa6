/** Saves an interpreter that has imported PySpark, pandas and pyarrow, so that no visitor waits for those imports. */

import { type Bytes, type Files, writeArchive } from "../js/archive";
import type { Emscripten } from "../js/emscripten";
import { Interpreter } from "../js/interpreter";
import { bindLibraries } from "./bind";
import { readExports, readSections, Section, writeExports, writeSections } from "./wasm";

const EMPTY = new Uint8Array();
const INITIALISERS = ["__wasm_call_ctors", "__wasm_apply_data_relocs"];

/** Gives assets by name. */
export async function makeSnapshot(wasm: WebAssembly.Module, files: Files, warmUp: string): Promise<Files> {
  bindLibraries(files, wasm);
  const { module, libraries, pyodide } = await Interpreter.fresh(wasm, files);
  const imported = JSON.parse(pyodide.runPython(warmUp, { globals: pyodide.runPython("{}") }) as string) as string[];
  zeroFreeMemory(module);
  const memory = module.API.makeSnapshot();
  const linkage = libraries.describe();

  const linked: Files = new Map(linkage.placements.map(({ path }) => [path, withoutData(files.get(path)!)]));
  const rest = new Map(files);
  for (const path of [...imported, ...linked.keys()]) {
    // An empty `__init__.py` keeps its folder a package, and an empty library can still be opened.
    if (/(__init__\.py|\.so)$/.test(path)) rest.set(path, EMPTY);
    else rest.delete(path);
  }
  return new Map<string, Bytes>([
    ["boot/linkage.json", new TextEncoder().encode(JSON.stringify(linkage))],
    ["boot/memory.bin", memory],
    ["boot/libraries.pack", writeArchive(linked)],
    ["boot/files.pack", writeArchive(rest)],
  ]);
}

/** The snapshot holds a linked library's data, which must not be initialised a second time. */
function withoutData(library: Bytes): Bytes {
  const trimmed = (exports: Bytes) =>
    writeExports(readExports(exports).filter(({ name }) => !INITIALISERS.includes(name)));
  const sections = readSections(library).filter(([id]) => id !== Section.data);
  return writeSections(sections.map(([id, content]) => [id, id === Section.export ? trimmed(content) : content]));
}

/** What was left in freed blocks would not compress. */
function zeroFreeMemory(module: Emscripten): void {
  const top = module._sbrk(0);
  const blocks: number[] = [];
  for (let size = 1 << 20; size >= 16; size >>= 1) {
    for (let block = module._emscripten_builtin_malloc(size); ; block = module._emscripten_builtin_malloc(size)) {
      module.HEAPU8.fill(0, block, block + size);
      if (block + size > top) {
        module._free(block);
        break;
      }
      blocks.push(block);
    }
  }
  for (const block of blocks) module._free(block);
}
