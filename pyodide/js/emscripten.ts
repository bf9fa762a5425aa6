/** The parts of Pyodide's Emscripten module that Kindling uses. They are private, so check them at each upgrade. */

import type { PyodideInterface } from "pyodide";

import type { Bytes } from "./archive";

export interface FileNode {
  mode: number;
  timestamp: number;
  usedBytes: number;
  /** A file's bytes, or a folder's entries. */
  contents: Bytes | Record<string, FileNode> | null;
}

export interface FileSystem {
  cwd(): string;
  chdir(path: string): void;
  lookupPath(path: string, options: { follow: boolean }): { node: FileNode };
  isDir(mode: number): boolean;
  isFile(mode: number): boolean;
  create(path: string): FileNode;
  mkdirTree(path: string): void;
  symlink(target: string, path: string): void;
  rename(from: string, to: string): void;
  unlink(path: string): void;
  rmdir(path: string): void;
}

export interface MemoryFileSystem {
  getFileDataAsTypedArray(node: FileNode): Bytes;
  ops_table: {
    file: {
      node: { setattr(node: FileNode, attributes: { size?: number }): void };
      stream: Record<"write" | "allocate" | "msync", (stream: { node: FileNode }, ...rest: unknown[]) => unknown>;
    };
  };
}

export interface LinkFlags {
  global: boolean;
  nodelete: boolean;
  allowUndefined?: boolean;
}

export interface Emscripten {
  API: {
    makeSnapshot(): Bytes;
    restoreSnapshot(snapshot: Bytes): unknown;
    finalizeBootstrap(restored: unknown): PyodideInterface;
    initializeStreams(): void;
    on_fatal?: (error: Error) => void;
  };
  ENV: Record<string, string>;
  FS: FileSystem;
  MEMFS: MemoryFileSystem;
  HEAPU8: Bytes;
  HEAPU32: Uint32Array;
  LDSO: { loadedLibsByHandle: Record<number, { name: string }> };
  wasmTable: WebAssembly.Table;
  preloadedWasm: Record<string, unknown>;
  jspiSupported: boolean;
  getDylinkMetadata(module: WebAssembly.Module): { neededDynlibs: string[] };
  loadDynamicLibrary(name: string, flags: LinkFlags, scope?: object, handle?: number): void;
  loadWebAssemblyModule(
    module: WebAssembly.Module,
    flags: LinkFlags,
    name: string,
    scope: object,
    handle: number,
  ): unknown;
  _emscripten_builtin_malloc(size: number): number;
  _free(address: number): void;
  _sbrk(increment: number): number;
  __PyRuntime: number;
  __PyEM_EMSCRIPTEN_COUNT_ARGS_OFFSET: number;
  _PyEM_CountArgsPtr: number;
}

declare global {
  /** Defined by `pyodide.asm.js`. */
  function _createPyodideModule(settings: object): Promise<Emscripten>;
}
