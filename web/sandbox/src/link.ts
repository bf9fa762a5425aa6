/** A worker's line to the frame. */

import type { Bytes } from "../../../pyodide/js/archive";
import { Calls } from "./calls";
import type { Needs, ToFrame } from "./messages";
import { gunzip, unzstd } from "./unpack";

export const calls = new Calls();

export function toFrame(message: ToFrame, transfer: Transferable[] = []): void {
  postMessage(message, { transfer });
}

export function toPage(message: unknown): void {
  toFrame({ toPage: message });
}

export function need<Name extends keyof Needs>(
  need: Name,
  argument: Parameters<Needs[Name]>[0],
): Promise<ReturnType<Needs[Name]>> {
  return calls.make((id) => toFrame({ need, id, argument }));
}

export async function asset(Asset: string): Promise<Response> {
  return gunzip(await need("resource", { Asset }));
}

export async function assetBytes(name: string): Promise<Bytes> {
  return new Uint8Array(await (await asset(name)).arrayBuffer());
}

export async function largeAsset(Asset: string): Promise<Bytes> {
  return unzstd(...(await Promise.all([need("resource", { Asset }), need("decoder", null)])));
}

let hasCrashed = false;

/** Only the first cause is told; what follows it is fallout. */
export function crash(cause: string): void {
  if (!hasCrashed) toFrame({ crashed: cause });
  hasCrashed = true;
}

export function isAlive(): boolean {
  return !hasCrashed;
}
