/** Plumbing that the frame and the workers share. */

import type { Result } from "./messages";

/** Pairs answers with the messages that asked for them. */
export class Calls {
  private readonly open = new Map<number, (result: Result<unknown>) => void>();
  private count = 0;

  make<T>(send: (id: number) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      this.open.set(this.count, (result) => ("Ok" in result ? resolve(result.Ok as T) : reject(new Error(result.Err))));
      send(this.count++);
    });
  }

  answer(id: number, result: Result<unknown>): void {
    this.open.get(id)?.(result);
    this.open.delete(id);
  }
}

export function describe(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Revoking its URL is the one signal that reaches a busy worker without shared memory. */
export function newStopToken(): string {
  return URL.createObjectURL(new Blob([], { type: "text/javascript" }));
}
