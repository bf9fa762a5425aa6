/** The driver's files: kept in step with the page, and filled with samples and URLs when code asks for them. */

import type { Emscripten } from "../../../pyodide/js/emscripten";
import { HOME } from "../../../pyodide/js/interpreter";
import { differences, FileStore, type Listing } from "./files";
import { asset, need, toPage } from "./link";
import type { FileChange } from "./messages";

const SCRATCH = "/tmp";

export class Workspace {
  readonly store: FileStore;
  /** Relative paths. A sample does not exist until it is asked for by name, so it is never in a script's way. */
  readonly samples: string[];
  private readonly fetchedSamples = new WeakSet<Blob>();
  private knownToPage: Listing = new Map();

  constructor(module: Emscripten, assets: string[]) {
    this.samples = assets.filter((name) => name.startsWith("data/"));
    this.store = new FileStore(module, (path) => this.isMissing(path));
  }

  isMissing(address: string): boolean {
    if (isUrl(address)) return !this.store.downloads.has(address);
    return this.samples.some((sample) => address === `${HOME}/${sample}`) && !this.store.info(address);
  }

  async fetch(address: string): Promise<void> {
    if (isUrl(address)) {
      this.store.downloads.set(address, await need("resource", { Url: address }));
    } else {
      const blob = await (await asset(relative(address))).blob();
      this.fetchedSamples.add(blob);
      if (this.isMissing(address)) this.store.write(address, blob);
    }
  }

  download(url: string): ArrayBuffer {
    return new FileReaderSync().readAsArrayBuffer(this.store.open(url));
  }

  /** What a UDF can open. */
  forExecutors(): Listing {
    return this.store.snapshot(SCRATCH, this.store.snapshot(HOME));
  }

  receive(changes: FileChange[]): void {
    const placed = changes.map(({ path, content }) => ({ path: `${HOME}/${path}`, content }));
    this.store.apply(placed);
    for (const { path, content } of placed) {
      if (content) this.knownToPage.set(path, content);
      else this.knownToPage.delete(path);
    }
  }

  publish(): void {
    const files = new Map([...this.store.snapshot(HOME)].filter(([, blob]) => !this.fetchedSamples.has(blob)));
    const changes = differences(this.knownToPage, files);
    this.knownToPage = files;
    if (changes.length > 0) toPage({ Files: changes.map(({ path, content }) => ({ path: relative(path), content })) });
  }

  /** Leaves only what the page has. */
  tidy(): void {
    this.store.downloads.clear();
    for (const folder of [HOME, SCRATCH]) {
      this.store.makeFolder(folder);
      for (const name of this.store.list(folder)) this.store.remove(`${folder}/${name}`);
    }
    for (const [path, content] of this.knownToPage) this.store.write(path, content);
  }
}

function isUrl(address: string): boolean {
  return /^https?:\/\//i.test(address);
}

function relative(path: string): string {
  return path.slice(HOME.length + 1);
}
