/** Links shared libraries when Python first asks for them, and again at the same addresses for a snapshot. */

import type { Emscripten } from "./emscripten";

export interface Placement {
  path: string;
  memoryBase: number;
  /** The function table's length before and after linking. */
  tableStart: number;
  tableEnd: number;
}

/** What the linker keeps outside Python's memory. */
export interface Linkage {
  /** In the order of linking. */
  placements: Placement[];
  handles: [number, string][];
  tableLength: number;
}

// Emscripten's `struct dso`, in 32-bit words.
const DSO = { bytes: 40, isPlaced: 2, memoryBase: 3, tableBase: 5 };
// Below Emscripten's static data. The allocator cannot be used until the snapshot's memory is in place.
const RESTORING_HANDLE = 64;
const FLAGS = { global: true, nodelete: true, allowUndefined: true };

export class Libraries {
  private readonly placements: Placement[] = [];

  constructor(private readonly module: Emscripten) {}

  /** Python asks for an extension by its path, and one library for another by its file name. */
  offer(path: string, compile: () => WebAssembly.Module, placement?: Placement): void {
    let exports: unknown;
    const get = () => (exports ??= this.link(path, compile(), placement));
    for (const name of [path, fileName(path)]) {
      Object.defineProperty(this.module.preloadedWasm, name, { get, configurable: true });
    }
  }

  describe(): Linkage {
    const handles = Object.entries(this.module.LDSO.loadedLibsByHandle)
      .map(([handle, { name }]): [number, string] => [Number(handle), name])
      .filter(([, name]) => name.endsWith(".so"));
    return { placements: this.placements, handles, tableLength: this.module.wasmTable.length };
  }

  restore(linkage: Linkage, compiled: Map<string, WebAssembly.Module>): void {
    for (const placement of linkage.placements) {
      this.offer(placement.path, () => compiled.get(placement.path)!, placement);
      void this.module.preloadedWasm[placement.path];
    }
    for (const [handle, path] of linkage.handles) {
      this.module.loadDynamicLibrary(path, { global: false, nodelete: true }, undefined, handle);
    }
    this.growTable(linkage.tableLength);
  }

  growTable(length: number): void {
    this.module.wasmTable.grow(length - this.module.wasmTable.length);
  }

  private link(path: string, library: WebAssembly.Module, placed?: Placement): unknown {
    const { module } = this;
    for (const needed of module.getDylinkMetadata(library).neededDynlibs) module.loadDynamicLibrary(needed, FLAGS);
    if (placed) this.growTable(placed.tableStart);
    const tableStart = module.wasmTable.length;
    const handle = placed ? RESTORING_HANDLE : module._emscripten_builtin_malloc(DSO.bytes) / 4;
    module.HEAPU32[handle + DSO.isPlaced] = Number(placed !== undefined);
    module.HEAPU32[handle + DSO.memoryBase] = placed?.memoryBase ?? 0;
    module.HEAPU32[handle + DSO.tableBase] = tableStart;
    const exports = module.loadWebAssemblyModule(library, FLAGS, path, {}, handle * 4);
    const tableEnd = module.wasmTable.length;
    if (placed && placed.tableEnd !== tableEnd) throw new Error(`${path} does not fit the snapshot.`);
    this.placements.push({ path, memoryBase: module.HEAPU32[handle + DSO.memoryBase]!, tableStart, tableEnd });
    return exports;
  }
}

function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
