/** Loads the `kindling-worker` crate. */

import type { PyodideInterface } from "pyodide";

import { describe } from "./calls";
import type { FileStore } from "./files";
import { crash, need } from "./link";
import type { Packet } from "./messages";
import { scriptUrl } from "./unpack";

export type Reply = "Pending" | { Need: string } | { Done: Uint8Array[] } | { Failed: Uint8Array };
export type Command =
  { Launch: { executor: number; task: Packet; needs_python: boolean } } | { Interrupt: { executor: number } };

export interface DriverEngine {
  submit(method: string, request: Uint8Array): number;
  poll(call: number): Reply;
  cancel(call: number): void;
  /** As JSON. */
  takeRuns(): string | undefined;
  /** As JSON. */
  readLine(path: string): string;
  progress(): object | null;
  setExecutors(count: number): void;
  nextCommand(): Command | null;
  runInDriver(): boolean;
  finished(answer: Packet): void;
  lost(executor: number, cause: string): void;
}

export interface ExecutorEngine {
  attachPython(pyodide: PyodideInterface, startUp: number): void;
  run(task: Packet): Packet;
}

interface Engine {
  (options: { module_or_path: WebAssembly.Module }): Promise<{ kindling_run_pending(): void }>;
  onPanic(report: (message: string) => void): void;
  Driver: new (files: FileStore, pyodide: PyodideInterface, settings: object, stopped: () => boolean) => DriverEngine;
  Executor: new (stopped: () => boolean) => ExecutorEngine;
}

declare const wasm_bindgen: Engine;

export async function loadEngine(): Promise<Engine> {
  const module = need("module", "boot/engine.wasm.zst");
  importScripts(await scriptUrl(await need("resource", { Asset: "boot/engine.js" })));
  const { kindling_run_pending: runPending } = await wasm_bindgen({ module_or_path: await module });
  const { promising } = WebAssembly as { promising?: (entry: () => void) => () => Promise<void> };
  const switched = promising?.(runPending);
  Object.assign(self, { runOnNewStack: switched ? () => void switched().catch(reportFatal) : runPending });
  wasm_bindgen.onPanic((message) => crash(`The engine hit a bug of its own (${message}). Please report it.`));
  return wasm_bindgen;
}

/** Whatever the engine throws has left it unusable. */
export function guarded<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    // `null` stands for a trap on another stack, which `reportFatal` is about to be told of.
    if (error !== null) reportFatal(error);
    throw error ?? new Error("The engine has stopped.");
  }
}

function reportFatal(error: unknown): void {
  console.error(error);
  crash(explainFatal("The engine", error));
}

export function explainFatal(who: string, error: unknown): string {
  const text = describe(error);
  if (/call stack|too much recursion/i.test(text)) {
    return `${who} ran out of stack. Nest less deeply, or cut a long plan with localCheckpoint().`;
  }
  // Rust aborts, without a panic, only when it cannot allocate.
  if (/unreachable|allocat|out of memory/i.test(text)) {
    return `${who} ran out of memory. Use more partitions, or filter and select earlier.`;
  }
  return `${who} crashed (${text}).`;
}
