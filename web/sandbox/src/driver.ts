/** The driver: Python with the user's code, beside the engine that plans it. Python calls this class as `host`. */

import type { PyCallable, PyProxy } from "pyodide/ffi";

import type { Bytes } from "../../../pyodide/js/archive";
import type { Packages } from "../../../pyodide/js/packages";
import { describe } from "./calls";
import { type DriverEngine, guarded, loadEngine, type Reply } from "./engine";
import { isAlive, need, toPage } from "./link";
import type { Settings, Start } from "./messages";
import { Pool } from "./pool";
import { Printer } from "./printer";
import { type Python, startPython } from "./python";
import { StopSignal } from "./stop";
import { Workspace } from "./workspace";

const PROGRESS_EVERY_MS = 100;

export class Driver {
  readonly packages: Packages;
  readonly workspace: Workspace;
  readonly pool: Pool;
  /** Cells' code, by the file name that it was compiled under. */
  readonly sources = new Map<string, string>();
  /** Whether Python can be suspended. */
  readonly canWait: boolean;
  private readonly engine: DriverEngine;
  private readonly scan: PyCallable;
  private readonly handle: PyCallable;
  private wake: () => void = () => undefined;
  private nextProgress = 0;
  private takenRuns?: string;

  /** Whether what UDFs print is dropped, as it is when they are run again only to be measured. */
  isMuted = false;

  static async start(start: Start): Promise<Driver> {
    if (!start.settings.jspi)
      for (const name of ["Suspending", "Suspender", "promising"]) Reflect.deleteProperty(WebAssembly, name);
    const printer = new Printer();
    const stop = new StopSignal(printer.flush);
    const step = (step: string, done: number) => toPage({ Starting: { step, done } });
    step("Unpacking Python", 0);
    const [engine, python] = await Promise.all([
      loadEngine(),
      startPython(stop, printer.print, () => step("Starting Python", 0.5)),
    ]);
    step("Starting Spark", 0.9);
    return new Driver(start.settings, Object.keys(start.assets), engine, python, printer, stop);
  }

  private constructor(
    private readonly settings: Settings,
    assets: string[],
    engine: Awaited<ReturnType<typeof loadEngine>>,
    { interpreter: { module, pyodide }, packages }: Python,
    readonly printer: Printer,
    readonly stop: StopSignal,
  ) {
    this.packages = packages;
    this.canWait = module.jspiSupported;
    this.workspace = new Workspace(module, assets);
    const runtime = pyodide.pyimport("kindling_runtime.driver") as PyProxy &
      Record<"start" | "scan" | "handle", PyCallable>;
    this.engine = new engine.Driver(this.workspace.store, pyodide, settings.spark, stop.isPending);
    this.pool = new Pool(this.engine, {
      files: () => this.workspace.forExecutors(),
      sources: this.sources,
      print: (text) => printer.print("Stderr", this.isMuted ? "" : text),
      wake: () => this.wake(),
    });
    this.setExecutors(settings.executors);
    runtime.start(this, JSON.stringify(settings));
    [this.scan, this.handle] = [runtime.scan.copy() as PyCallable, runtime.handle.copy() as PyCallable];
    toPage({ Ready: { jspi: this.canWait } });
  }

  async answer(request: object, stopToken: string): Promise<void> {
    this.stop.arm(stopToken);
    let reply: unknown;
    try {
      const text = JSON.stringify(request);
      const fetching = this.fetchMissing(this.scan(text) as PyProxy);
      if (fetching && "Run" in request) await this.unlessStopped(fetching);
      reply = JSON.parse((await (this.canWait ? this.handle.callPromising(text) : this.handle(text))) as string);
    } catch (error) {
      // Stop can land in the runtime's own code, outside any handler.
      const name = this.stop.wasPressed ? "KeyboardInterrupt" : "RuntimeError";
      reply = { Err: { name, message: this.stop.wasPressed ? "Stopped." : describe(error), trace: describe(error) } };
    }
    this.stop.arm();
    this.printer.flush();
    if (!isAlive()) return;
    this.workspace.publish();
    toPage({ Reply: reply });
  }

  interrupt(): void {
    this.stop.press();
    this.wake();
  }

  setExecutors(count: number): void {
    this.pool.resize(this.canWait && !this.settings.remote ? count : 0);
    this.wake();
  }

  post(message: string): void {
    this.printer.flush();
    toPage(JSON.parse(message));
  }

  submit(method: string, request: Bytes): number {
    return guarded(() => this.engine.submit(method, request));
  }

  /** Does all that the driver can do for the call. Nothing is returned while it waits for executors. */
  poll(call: number): Exclude<Reply, "Pending"> | undefined {
    for (;;) {
      const reply = guarded(() => this.engine.poll(call));
      this.pool.dispatch();
      if (reply !== "Pending") return reply;
      this.showProgress();
      if (this.stop.isPending() || !guarded(() => this.engine.runInDriver())) return undefined;
    }
  }

  readLine(path: string): string {
    return guarded(() => this.engine.readLine(path));
  }

  cancel(call: number): void {
    guarded(() => this.engine.cancel(call));
    this.pool.dispatch();
  }

  takeRuns(): string | undefined {
    this.nextProgress = 0;
    return (this.takenRuns = guarded(() => this.engine.takeRuns()));
  }

  /** By default, those last taken. */
  showRuns(place: string, runs = this.takenRuns): void {
    this.printer.flush();
    for (const run of JSON.parse(runs ?? "[]") as object[])
      toPage({ Run: { run, place: JSON.parse(place) as unknown } });
  }

  /** Resolves when a task has ended or Stop is pressed. */
  nextEvent(): Promise<void> {
    this.printer.flush();
    // A long task ends nothing for a while, but should still show as running.
    const timer = setTimeout(() => this.wake(), PROGRESS_EVERY_MS * 2);
    return new Promise<void>((resolve) => (this.wake = resolve)).finally(() => clearTimeout(timer));
  }

  /** Resolves as `work` does, or to nothing when Stop is pressed. */
  private unlessStopped(work: Promise<unknown>): Promise<unknown> {
    this.printer.flush();
    return new Promise((resolve, reject) => {
      this.wake = () => this.stop.wasPressed && resolve(undefined);
      work.then(resolve, reject);
    });
  }

  sleep(milliseconds: number): Promise<unknown> {
    return this.unlessStopped(new Promise((resolve) => setTimeout(resolve, milliseconds)));
  }

  fetch(address: string): Promise<unknown> {
    return this.unlessStopped(this.workspace.fetch(address));
  }

  install(module: string): Promise<unknown> {
    return this.unlessStopped(this.packages.install(module));
  }

  callRemote(method: string, request: Bytes): Promise<unknown> {
    const Remote = { method, request: new Blob([request]) };
    return this.unlessStopped(need("resource", { Remote }).then((body) => body.arrayBuffer()));
  }

  /** Takes the paths and modules that code is about to need. A failure is left for that code to meet. */
  private fetchMissing(needs: PyProxy): Promise<unknown> | undefined {
    const names = needs.toJs() as string[];
    needs.destroy();
    const files = names.filter((name) => this.workspace.isMissing(name)).map((name) => this.workspace.fetch(name));
    const packages = names.filter((name) => this.packages.isMissing(name)).map((name) => this.packages.install(name));
    return files.length + packages.length > 0 ? Promise.allSettled([...files, ...packages]) : undefined;
  }

  private showProgress(): void {
    const now = Date.now();
    this.nextProgress ||= now + PROGRESS_EVERY_MS;
    if (now < this.nextProgress) return;
    this.nextProgress = now + PROGRESS_EVERY_MS;
    const Progress = guarded(() => this.engine.progress());
    if (Progress) toPage({ Progress });
  }
}
