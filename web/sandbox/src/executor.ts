/** An executor: runs one task at a time, and starts Python when a task first needs it. */

import type { PyCallable, PyProxy } from "pyodide/ffi";

import { type ExecutorEngine, guarded, loadEngine } from "./engine";
import { FileStore } from "./files";
import { withReadableBlobs } from "./firefox";
import { isAlive } from "./link";
import type { Context, FromExecutor, Packet, Settings, ToExecutor } from "./messages";
import { type Python, startPython } from "./python";
import { StopSignal } from "./stop";

/** In characters, for one task. */
const PRINT_LIMIT = 100_000;

type Runtime = PyProxy & Record<"start" | "update", PyCallable>;

export class Executor {
  private readonly stop = new StopSignal();
  private readonly engine: Promise<ExecutorEngine>;
  private python?: Promise<Python & { store: FileStore; runtime: Runtime }>;
  private printed = "";
  /** Modules that the running task could not import, because their packages had not been fetched. */
  private readonly missing = new Set<string>();

  constructor(private readonly settings: Settings) {
    this.engine = loadEngine().then((engine) => new engine.Executor(this.stop.isPending));
  }

  async receive(message: ToExecutor, port: MessagePort): Promise<void> {
    if ("startPython" in message) return void (await this.getPython());
    if (message.waits) {
      await Promise.all([this.engine, message.context && this.getPython()]);
      port.postMessage("Began" satisfies FromExecutor);
    }
    const { task, stopToken, context } = await withReadableBlobs(message);
    const answer = await this.run(task, stopToken, context);
    if (isAlive()) port.postMessage({ answer, printed: this.printed } satisfies FromExecutor);
  }

  private async run(task: Packet, stopToken: string, context?: Context): Promise<Packet> {
    const engine = await this.engine;
    const python = context && (await this.getPython());
    if (python) {
      python.store.apply(context.files);
      const changed = context.files.map(({ path }) => path);
      if (changed.length + context.sources.length > 0)
        python.runtime.update(JSON.stringify([changed, context.sources]));
    }
    for (;;) {
      this.printed = "";
      this.missing.clear();
      this.stop.arm(stopToken);
      const answer = guarded(() => engine.run(task));
      const wasStopped = this.stop.wasPressed;
      this.stop.arm();
      if (!python || wasStopped || this.missing.size === 0) return answer;
      // A task cannot wait for a download, so it runs again after it.
      await Promise.all([...this.missing].map((module) => python.packages.install(module)));
      python.runtime.update("[[], []]");
    }
  }

  private getPython(): NonNullable<Executor["python"]> {
    return (this.python ??= this.startPython());
  }

  private async startPython(): NonNullable<Executor["python"]> {
    const started = performance.now();
    const python = await startPython(this.stop, (_, text) => {
      this.printed += text.slice(0, PRINT_LIMIT - this.printed.length);
    });
    const { module, pyodide } = python.interpreter;
    const runtime = pyodide.pyimport("kindling_runtime.executor") as Runtime;
    const isMissing = (name: string) => python.packages.isMissing(name) && Boolean(this.missing.add(name));
    runtime.start(JSON.stringify(this.settings), isMissing, () => this.stop.take());
    const engine = await this.engine;
    guarded(() => engine.attachPython(pyodide, performance.now() - started));
    return { ...python, store: new FileStore(module), runtime };
  }
}
