/** The driver's executors: carries out the engine's commands, and replaces workers that die or ignore an interrupt. */

import { newStopToken } from "./calls";
import { type DriverEngine, guarded } from "./engine";
import { differences, type Listing } from "./files";
import { withReadableBlobs } from "./firefox";
import { toFrame } from "./link";
import type { Context, Finished, FromExecutor, Packet, ToExecutor } from "./messages";

const INTERRUPT_GRACE_MS = 700;

interface Executor {
  /** Unlike its place in the pool, never used again. */
  serial: number;
  port: MessagePort;
  stopToken: string;
  /** A task is `starting` until what it needs has loaded; an interrupt then is `postponed`, not ignored. */
  state: "idle" | "starting" | "postponed" | "running";
  /** The most that its tasks have needed so far. */
  loaded?: "engine" | "python";
  deadline?: ReturnType<typeof setTimeout>;
  /** What its Python has been sent. */
  files: Listing;
  sources: Map<string, string>;
}

export interface PoolOwner {
  files(): Listing;
  sources: Map<string, string>;
  print(text: string): void;
  /** A task has ended, one way or another. */
  wake(): void;
}

export class Pool {
  size = 0;
  private readonly executors = new Map<number, Executor>();
  private spawned = 0;
  private wantsPython = false;

  constructor(
    private readonly engine: DriverEngine,
    private readonly owner: PoolOwner,
  ) {}

  resize(size: number): void {
    this.size = size;
    guarded(() => this.engine.setExecutors(size));
    for (const [place, executor] of this.executors) if (place >= size && executor.state === "idle") this.retire(place);
    for (let place = 0; place < size; place++) this.at(place);
  }

  startPython(): void {
    this.wantsPython = true;
    for (const { port } of this.executors.values()) port.postMessage({ startPython: true } satisfies ToExecutor);
  }

  dispatch(): void {
    let files: Listing | undefined;
    for (let command; (command = guarded(() => this.engine.nextCommand()));) {
      if ("Interrupt" in command) {
        this.interrupt(this.at(command.Interrupt.executor));
      } else {
        const { executor, task, needs_python } = command.Launch;
        this.launch(this.at(executor), task, needs_python ? (files ??= this.owner.files()) : undefined);
      }
    }
  }

  lost(serial: number, cause: string): void {
    for (const [place, executor] of this.executors) {
      if (executor.serial !== serial) continue;
      this.retire(place);
      guarded(() => this.engine.lost(place, `of this: ${cause.replace(/\.$/, "")}`));
      this.dispatch();
      this.owner.wake();
    }
  }

  private launch(executor: Executor, task: Packet, files?: Listing): void {
    let context: Context | undefined;
    if (files) {
      const sources = [...this.owner.sources].filter(([name, source]) => executor.sources.get(name) !== source);
      context = { files: differences(executor.files, files), sources };
      [executor.files, executor.sources] = [files, new Map(this.owner.sources)];
    }
    const needs = files || executor.loaded === "python" ? "python" : "engine";
    const waits = executor.loaded !== needs;
    [executor.loaded, executor.state] = [needs, waits ? "starting" : "running"];
    executor.port.postMessage({ task, context, waits, stopToken: executor.stopToken } satisfies ToExecutor);
  }

  private interrupt(executor: Executor): void {
    URL.revokeObjectURL(executor.stopToken);
    executor.stopToken = newStopToken();
    if (executor.state !== "running") executor.state = "postponed";
    else executor.deadline ??= setTimeout(() => toFrame({ terminate: executor.serial }), INTERRUPT_GRACE_MS);
  }

  private begin(executor: Executor): void {
    const wasInterrupted = executor.state === "postponed";
    executor.state = "running";
    if (wasInterrupted) this.interrupt(executor);
  }

  private async finish(place: number, executor: Executor, finished: Finished): Promise<void> {
    const { answer, printed } = await withReadableBlobs(finished);
    if (this.executors.get(place) !== executor) return;
    clearTimeout(executor.deadline);
    [executor.state, executor.deadline] = ["idle", undefined];
    guarded(() => this.engine.finished(answer));
    this.owner.print(printed);
    if (place >= this.size) this.retire(place);
    this.dispatch();
    this.owner.wake();
  }

  private at(place: number): Executor {
    const existing = this.executors.get(place);
    if (existing) return existing;
    const { port1: port, port2 } = new MessageChannel();
    const [serial, stopToken] = [this.spawned++, newStopToken()];
    const executor: Executor = { serial, port, stopToken, state: "idle", files: new Map(), sources: new Map() };
    port.onmessage = ({ data }: MessageEvent<FromExecutor>) =>
      data === "Began" ? this.begin(executor) : void this.finish(place, executor, data);
    toFrame({ spawn: serial, port: port2 }, [port2]);
    if (this.wantsPython) port.postMessage({ startPython: true } satisfies ToExecutor);
    this.executors.set(place, executor);
    return executor;
  }

  private retire(place: number): void {
    const { serial, port, stopToken, deadline } = this.executors.get(place)!;
    this.executors.delete(place);
    port.onmessage = null;
    port.close();
    clearTimeout(deadline);
    URL.revokeObjectURL(stopToken);
    toFrame({ terminate: serial });
  }
}
