/** Messages inside the sandbox. Those to and from the page are defined in the `kindling-protocol` crate. */

export interface Settings {
  executors: number;
  spark: Record<string, string>;
  environment: Record<string, string>;
  jspi: boolean;
  remote: string | null;
}

export interface FileChange {
  path: string;
  content: Blob | null;
}

export type Result<T> = { Ok: T } | { Err: string };
export type Resource = { Asset: string } | { Url: string } | { Remote: { method: string; request: Blob } };

export interface Start {
  settings: Settings;
  assets: Record<string, number>;
}

export type FromPage =
  | "Stop"
  | "Ping"
  | { Start: Start }
  | { Request: object }
  | { Files: FileChange[] }
  | { SetExecutors: number }
  | { Fetched: { id: number; result: Result<Blob> } };

/** What a worker may ask the frame for, and the answers. */
export interface Needs {
  resource(resource: Resource): Blob;
  decoder(nothing: null): WebAssembly.Module;
  module(asset: string): WebAssembly.Module;
  modules(asset: string): Map<string, WebAssembly.Module>;
}

export type ToFrame =
  | { toPage: unknown }
  | { need: keyof Needs; id: number; argument: unknown }
  | { spawn: number; port: MessagePort }
  | { terminate: number }
  | { crashed: string };

export type ToWorker =
  | { driver: Start }
  | { executor: Start; port: MessagePort }
  | { answer: number; result: Result<unknown> }
  | { request: object; stopToken: string }
  | { stop: true }
  | { files: FileChange[] }
  | { executors: number }
  | { lost: number; cause: string };

/** A task or its answer, which only the engine looks inside. */
export type Packet = object;

/** What has changed for an executor's Python since its last task. */
export interface Context {
  files: FileChange[];
  sources: [string, string][];
}

export type ToExecutor = { startPython: true } | { task: Packet; stopToken: string; context?: Context; waits: boolean };

export interface Finished {
  answer: Packet;
  printed: string;
}

/** `"Began"` is sent for a task that had to wait for its executor, or its Python, to start. */
export type FromExecutor = "Began" | Finished;
