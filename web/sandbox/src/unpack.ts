/** Every asset arrives as gzip. The largest are Zstandard inside that: a third smaller, and quicker to decode. */

import type { Bytes } from "../../../pyodide/js/archive";

/** The `kindling-unzstd` crate. */
interface Decoder {
  memory: WebAssembly.Memory;
  allocate(size: number): number;
  decode(frame: number, size: number): number;
}

export const DECODER = "boot/unzstd.wasm";

export function gunzip(asset: Blob, type = ""): Response {
  const content = asset.stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(content, { headers: { "Content-Type": type } });
}

export async function scriptUrl(asset: Blob): Promise<string> {
  return URL.createObjectURL(await gunzip(asset, "text/javascript").blob());
}

/** The result is a view of a decoder's whole memory, so copy what is to be kept. */
export async function unzstd(asset: Blob, module: WebAssembly.Module): Promise<Bytes> {
  const [frame, instance] = await Promise.all([gunzip(asset).arrayBuffer(), WebAssembly.instantiate(module)]);
  const decoder = instance.exports as unknown as Decoder;
  const address = decoder.allocate(frame.byteLength);
  new Uint8Array(decoder.memory.buffer).set(new Uint8Array(frame), address);
  const found = decoder.decode(address, frame.byteLength);
  if (found === 0) throw new Error("One of Kindling's files is damaged. Reload the page.");
  const [start, size] = new Uint32Array(decoder.memory.buffer, found, 2);
  return new Uint8Array(decoder.memory.buffer, start, size);
}
