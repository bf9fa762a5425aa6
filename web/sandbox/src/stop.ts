/** Notices Stop while the worker is busy, by trying now and then whether its token's URL has been revoked. */

const CHECK_EVERY_MS = 100;
const SIGINT = 2;

export class StopSignal {
  /** Stop was pressed during this request. */
  wasPressed = false;
  /** Python is suspended. An interrupt now would be raised in its event loop, which swallows it. */
  isHeld = false;
  private isUnanswered = false;
  private token?: string;
  private nextCheck = 0;

  /** `onTick` runs at each check, so that a busy worker can send what it has printed. */
  constructor(private readonly onTick: () => void = () => undefined) {}

  arm(token?: string): void {
    this.token = token;
    this.wasPressed = this.isUnanswered = this.isHeld = false;
    this.nextCheck = Date.now() + CHECK_EVERY_MS;
  }

  press(): void {
    if (this.token === undefined) return;
    this.token = undefined;
    this.wasPressed = this.isUnanswered = true;
  }

  /** For the engine: true until Python has raised `KeyboardInterrupt`. */
  readonly isPending = (): boolean => {
    if (this.token !== undefined && Date.now() >= this.nextCheck) {
      this.onTick();
      try {
        importScripts(this.token);
      } catch {
        this.press();
      }
      this.nextCheck = Date.now() + CHECK_EVERY_MS;
    }
    return this.isUnanswered;
  };

  /** For Python: true once. */
  take(): boolean {
    const isPending = this.isPending();
    this.isUnanswered = false;
    return isPending;
  }

  /** What Pyodide polls in place of shared memory. */
  asInterruptBuffer(): Int32Array {
    const get = () => (!this.isHeld && this.take() ? SIGINT : 0);
    return Object.defineProperty({}, 0, { get, set: () => undefined }) as Int32Array;
  }
}
