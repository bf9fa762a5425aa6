/** Starts a worker's Python from the snapshot. */

import { readArchive } from "../../../pyodide/js/archive";
import { Interpreter } from "../../../pyodide/js/interpreter";
import type { Linkage } from "../../../pyodide/js/libraries";
import { type PackageIndex, Packages } from "../../../pyodide/js/packages";
import { explainFatal } from "./engine";
import { asset, assetBytes, crash, largeAsset, need } from "./link";
import type { StopSignal } from "./stop";
import { scriptUrl } from "./unpack";

export interface Python {
  interpreter: Interpreter;
  packages: Packages;
}

export type Stream = "Stdout" | "Stderr";

export async function startPython(
  stop: StopSignal,
  print: (stream: Stream, text: string) => void,
  onUnpacked: () => void = () => undefined,
): Promise<Python> {
  const json = async <T>(name: string) => (await (await asset(name)).json()) as T;
  const [libraries, memory, wasm, files, glue, linkage, index, script] = await Promise.all([
    need("modules", "boot/libraries.pack.zst"),
    largeAsset("boot/memory.bin.zst"),
    need("module", "boot/pyodide.wasm.zst"),
    largeAsset("boot/files.pack.zst").then((archive) => readArchive(archive.slice())),
    assetBytes("boot/glue.pack").then(readArchive),
    json<Linkage>("boot/linkage.json"),
    json<PackageIndex>("boot/packages.json"),
    need("resource", { Asset: "boot/pyodide.js" }).then(scriptUrl),
  ]);
  onUnpacked();
  importScripts(script);
  const snapshot = { memory, libraries, linkage };
  const interpreter = await Interpreter.restore(wasm, new Map([...files, ...glue]), snapshot);
  interpreter.module.API.on_fatal = (error) => crash(explainFatal("Python", error));

  const writer = (stream: Stream) => {
    const decoder = new TextDecoder();
    const write = (bytes: Uint8Array) => {
      print(stream, decoder.decode(bytes, { stream: true }));
      return bytes.length;
    };
    return { write };
  };
  const { pyodide } = interpreter;
  pyodide.setStdout(writer("Stdout"));
  pyodide.setStderr(writer("Stderr"));
  pyodide.setStdin({ stdin: () => null });
  pyodide.setInterruptBuffer(stop.asInterruptBuffer());
  return { interpreter, packages: new Packages(interpreter, index, assetBytes) };
}
