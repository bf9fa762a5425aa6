/**
 * Starts Pyodide, afresh or from a snapshot of its memory.
 *
 * This stands in for `loadPyodide`, which fetches its parts by URL and cannot restore shared libraries.
 */

import type { PyodideInterface } from "pyodide";

import type { Bytes, Files } from "./archive";
import type { Emscripten } from "./emscripten";
import { Libraries, type Linkage } from "./libraries";

export const HOME = "/home/kindling";
export const SITE_PACKAGES = "/lib/python3.12/site-packages";

const ENVIRONMENT = {
  HOME,
  PYTHONHOME: "/",
  PYTHONDONTWRITEBYTECODE: "1",
  // Without it, `SystemExit` would end the interpreter.
  PYTHONINSPECT: "1",
  // As in Spark's workers.
  PYTHONHASHSEED: "0",
  MPLBACKEND: "module://kindling_runtime.pictures",
  MPLCONFIGDIR: "/var/matplotlib",
  SPARK_CONNECT_MODE_ENABLED: "1",
  SPARK_USER: "kindling",
  TZ: "UTC",
};
// Pyodide adds functions of its own to the table, and how many depends on the browser.
const TABLE_SLOTS_RESERVED = 16;

export interface Snapshot {
  memory: Bytes;
  linkage: Linkage;
  libraries: Map<string, WebAssembly.Module>;
}

export class Interpreter {
  readonly libraries: Libraries;
  pyodide!: PyodideInterface;

  private constructor(readonly module: Emscripten) {
    this.libraries = new Libraries(module);
  }

  /** An interpreter that can be saved with `module.API.makeSnapshot`. */
  static async fresh(wasm: WebAssembly.Module, files: Files): Promise<Interpreter> {
    const self = new Interpreter(await instantiate(wasm, files, {}));
    self.libraries.growTable(self.module.wasmTable.length + TABLE_SLOTS_RESERVED);
    self.offerLibraries(files);
    return self.finish(undefined);
  }

  static async restore(wasm: WebAssembly.Module, files: Files, snapshot: Snapshot): Promise<Interpreter> {
    const settings = { noInitialRun: true, INITIAL_MEMORY: snapshot.memory.length };
    const self = new Interpreter(await instantiate(wasm, files, settings));
    const { module } = self;
    self.offerLibraries(files);
    self.libraries.restore(snapshot.linkage, snapshot.libraries);
    const restored = module.API.restoreSnapshot(snapshot.memory);
    // Python calls C through JavaScript unless it has this helper, which the snapshot's maker may have lacked.
    const offset = module.HEAPU32[module.__PyEM_EMSCRIPTEN_COUNT_ARGS_OFFSET / 4]!;
    module.HEAPU32[(module.__PyRuntime + offset) / 4] = module._PyEM_CountArgsPtr;
    return self.finish(restored);
  }

  install(files: Files): void {
    writeFiles(this.module, files);
    this.offerLibraries(files);
  }

  private offerLibraries(files: Files): void {
    for (const [path, content] of files) {
      if (isLibrary(path)) this.libraries.offer(path, () => new WebAssembly.Module(content));
    }
  }

  private finish(restored: unknown): this {
    const { API } = this.module;
    this.pyodide = API.finalizeBootstrap(restored);
    API.initializeStreams();
    return this;
  }
}

export function isLibrary(path: string): boolean {
  return path.endsWith(".so");
}

function instantiate(
  wasm: WebAssembly.Module,
  files: Files,
  settings: { noInitialRun?: boolean },
): Promise<Emscripten> {
  const config = {
    jsglobals: globalThis,
    indexURL: "/",
    enableRunUntilComplete: true,
    BUILD_ID: "0".repeat(64),
    _makeSnapshot: !settings.noInitialRun,
  };
  const prepare = (module: Emscripten) => {
    Object.assign(module.ENV, ENVIRONMENT);
    for (const folder of [HOME, "/usr/share"]) module.FS.mkdirTree(folder);
    module.FS.chdir(HOME);
    module.FS.symlink(`${SITE_PACKAGES}/tzdata/zoneinfo`, "/usr/share/zoneinfo");
    writeFiles(module, files);
  };
  return new Promise((resolve, reject) => {
    _createPyodideModule({
      ...settings,
      // Pyodide's own package loader waits for its lock file, and so never starts.
      API: { config, lockFilePromise: new Promise(() => undefined) },
      thisProgram: "/bin/python",
      arguments: [],
      preRun: [prepare],
      locateFile: (path: string) => path,
      instantiateWasm(imports: WebAssembly.Imports, done: (...parts: object[]) => void) {
        useUniversalTime(imports.env!);
        if (config._makeSnapshot) claimStackSwitching(imports.env!);
        WebAssembly.instantiate(wasm, imports).then((instance) => done(instance, wasm), reject);
        return {};
      },
    }).then(resolve, reject);
  });
}

/** Emscripten's local time is the browser's, which would make `collect()` differ from one reader to the next. */
function useUniversalTime(imports: WebAssembly.ModuleImports): void {
  const universalTime = imports._gmtime_js as (time: bigint, fields: number) => void;
  imports._localtime_js = (time: bigint, fields: number) => {
    universalTime(time, fields);
    // That leaves `tm_isdst` and `tm_gmtoff` as they were.
    new Int32Array((imports.memory as WebAssembly.Memory).buffer, (fields >>> 0) + 32, 2).fill(0);
  };
  imports._mktime_js = imports._timegm_js!;
}

/**
 * Pyodide leaves `run_sync` out for good if the snapshot's maker has no JSPI. It asks in the only inline script of
 * its own that answers with a boolean.
 */
function claimStackSwitching(imports: WebAssembly.ModuleImports): void {
  const runScript = imports.emscripten_asm_const_int as (...pointers: number[]) => unknown;
  imports.emscripten_asm_const_int = (...pointers: number[]) => {
    const answer = runScript(...pointers);
    return answer === false ? true : answer;
  };
}

function writeFiles({ FS }: Emscripten, files: Files): void {
  const folders = new Set<string>();
  for (const [path, content] of files) {
    const folder = path.slice(0, path.lastIndexOf("/"));
    if (!folders.has(folder)) FS.mkdirTree(folder);
    folders.add(folder);
    const node = FS.create(path);
    // `dlopen` would keep a copy of a library's file in Python's memory.
    if (!isLibrary(path)) Object.assign(node, { contents: content, usedBytes: content.length });
  }
}
