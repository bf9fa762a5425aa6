/** Packages that load on first import. */

import { type Bytes, readArchive } from "./archive";
import type { Interpreter } from "./interpreter";

/** For each top-level module, the assets that it needs. */
export type PackageIndex = Record<string, string[]>;

export class Packages {
  private readonly installed = new Set<string>();

  constructor(
    private readonly interpreter: Interpreter,
    private readonly index: PackageIndex,
    private readonly fetch: (asset: string) => Promise<Bytes>,
  ) {}

  isMissing(module: string): boolean {
    return Object.hasOwn(this.index, module) && this.index[module]!.some((asset) => !this.installed.has(asset));
  }

  async install(module: string): Promise<void> {
    const missing = this.index[module]!.filter((asset) => !this.installed.has(asset));
    const install = async (asset: string) => {
      const archive = await this.fetch(asset);
      if (this.installed.has(asset)) return;
      this.interpreter.install(readArchive(archive));
      this.installed.add(asset);
    };
    await Promise.all(missing.map(install));
  }
}
