/** Sends printed text to the page in few messages, so that an endless `print` cannot swamp it. */

import { toPage } from "./link";
import type { Stream } from "./python";

const SEND_EVERY_MS = 50;

export class Printer {
  private held: [Stream, string][] = [];
  private nextSend = 0;
  private limit = Infinity;
  private printed = 0;

  /** `limit` is in characters. */
  begin(limit: number): void {
    [this.limit, this.printed, this.nextSend] = [limit, 0, 0];
  }

  readonly print = (stream: Stream, text: string): void => {
    const room = this.limit - this.printed;
    if (room < 0 || text === "") return;
    this.printed += text.length;
    this.hold(stream, text.slice(0, room));
    if (text.length > room) {
      this.hold(
        "Stderr",
        `\nThe rest is not shown: a cell prints at most ${this.limit.toLocaleString("en")} characters.\n`,
      );
    }
    if (Date.now() >= this.nextSend) this.flush();
  };

  readonly flush = (): void => {
    if (this.held.length === 0) return;
    for (const [stream, text] of this.held.splice(0)) toPage({ Output: { [stream]: text } });
    this.nextSend = Date.now() + SEND_EVERY_MS;
  };

  /** Code that alternates between the streams would otherwise make a message of every line. */
  private hold(stream: Stream, text: string): void {
    const last = this.held.length < 16 ? this.held.at(-1) : this.held.findLast(([held]) => held === stream);
    if (last?.[0] === stream) last[1] += text;
    else this.held.push([stream, text]);
  }
}
