/** Saves an interpreter that has imported PySpark, pandas and pyarrow, so that no visitor waits for those imports. */

import { type Bytes, type Files, writeArchive } from "../js/archive";
import type { Emscripten } from "../js/emscripten";
import { Interpreter } from "../js/interpreter";
import { withoutData } from "./wasm";

const EMPTY = new Uint8Array();

/** Gives assets by name. */
export async function makeSnapshot(
  wasm: WebAssembly.Module,
  files: Files,
  warmUp: string,
): Promise<Files> {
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

/** What the compiler left in freed blocks would be a third of the download. */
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
