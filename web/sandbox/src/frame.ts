/** The sandbox's document: starts the workers, compiles wasm once for all of them, and relays. It runs no user code. */

import { type Bytes, readArchive } from "../../../pyodide/js/archive";
import { Calls, describe, newStopToken } from "./calls";
import type { FromPage, Needs, Resource, Start, ToFrame, ToWorker } from "./messages";
import { DECODER, gunzip, scriptUrl, unzstd } from "./unpack";

const fetches = new Calls();
const kept = new Map<string, Promise<unknown>>();
const executors = new Map<number, Worker>();
let stopToken = "";
let startDriver: (driver: Promise<Worker>) => void;
const driver = new Promise<Worker>((resolve) => (startDriver = resolve));

function toPage(message: unknown): void {
  parent.postMessage(message, "*");
}

function toDriver(message: ToWorker): void {
  void driver.then((worker) => worker.postMessage(message));
}

/** A failure is not kept, so that a download can be tried again. */
function once<T>(key: string, make: () => Promise<T>): Promise<T> {
  if (!kept.has(key)) {
    const made = make();
    kept.set(key, made);
    made.catch(() => kept.delete(key));
  }
  return kept.get(key) as Promise<T>;
}

function resource(resource: Resource): Promise<Blob> {
  const fetch = () => fetches.make<Blob>((id) => toPage({ Fetch: { id, resource } }));
  return "Asset" in resource ? once(resource.Asset, fetch) : fetch();
}

function decoder(): Promise<WebAssembly.Module> {
  const compile = async () => WebAssembly.compile(await gunzip(await resource({ Asset: DECODER })).arrayBuffer());
  return once("decoder", compile);
}

async function unpack(Asset: string): Promise<Bytes> {
  return unzstd(await resource({ Asset }), await decoder());
}

async function compileAll(asset: string): Promise<Map<string, WebAssembly.Module>> {
  const compile = async ([path, code]: [string, Bytes]) => [path, await WebAssembly.compile(code)] as const;
  return new Map(await Promise.all([...readArchive(await unpack(asset))].map(compile)));
}

const needs: { [Name in keyof Needs]: (argument: never) => Promise<ReturnType<Needs[Name]>> } = {
  resource,
  decoder,
  module: (asset: string) => once(`module ${asset}`, async () => WebAssembly.compile(await unpack(asset))),
  modules: (asset: string) => once(`modules ${asset}`, () => compileAll(asset)),
};

function spawn(script: string, start: Start, name: string, crashed: (cause: string) => void): Worker {
  const worker = new Worker(script, { name });
  worker.onerror = (event) => crashed(`A worker failed: ${event.message}.`);
  worker.onmessage = ({ data }: MessageEvent<ToFrame>) => {
    if ("toPage" in data) toPage(data.toPage);
    else if ("crashed" in data) crashed(data.crashed);
    else if ("terminate" in data) lose(data.terminate, "it was told to end");
    else if ("spawn" in data) {
      const executor = spawn(script, start, `executor ${data.spawn}`, (cause) => lose(data.spawn, cause));
      executors.set(data.spawn, executor);
      executor.postMessage({ executor: start, port: data.port } satisfies ToWorker, [data.port]);
    } else {
      needs[data.need](data.argument as never).then(
        (Ok) => worker.postMessage({ answer: data.id, result: { Ok } } satisfies ToWorker),
        (error) => worker.postMessage({ answer: data.id, result: { Err: describe(error) } } satisfies ToWorker),
      );
    }
  };
  return worker;
}

function lose(serial: number, cause: string): void {
  executors.get(serial)?.terminate();
  if (executors.delete(serial)) toDriver({ lost: serial, cause });
}

async function launch(start: Start): Promise<Worker> {
  const script = resource({ Asset: "boot/worker.js" }).then(scriptUrl);
  for (const Asset of Object.keys(start.assets).filter((name) => name.startsWith("boot/"))) void resource({ Asset });
  const worker = spawn(await script, start, "driver", (Crashed) => toPage({ Crashed }));
  worker.postMessage({ driver: start } satisfies ToWorker);
  return worker;
}

function receive({ data, source }: MessageEvent<FromPage>): void {
  if (source !== parent) return;
  if (data === "Stop") {
    URL.revokeObjectURL(stopToken);
    toDriver({ stop: true });
  } else if (data === "Ping") toPage("Pong");
  else if ("Start" in data) startDriver(launch(data.Start));
  else if ("Files" in data) toDriver({ files: data.Files });
  else if ("SetExecutors" in data) toDriver({ executors: data.SetExecutors });
  else if ("Fetched" in data) fetches.answer(data.Fetched.id, data.Fetched.result);
  else {
    URL.revokeObjectURL(stopToken);
    stopToken = newStopToken();
    toDriver({ request: data.Request, stopToken });
  }
}

// Any site can frame this file. Without the sandbox attribute, its code would run as this site.
if (self.origin === "null") {
  driver.catch((error) => toPage({ Crashed: describe(error) }));
  addEventListener("message", receive);
  toPage("Hello");
}
