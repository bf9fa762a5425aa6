/**
 * Pyodide's file system, seen as Blobs.
 *
 * A file remembers its Blob until it is written to, and a file made from a Blob takes no memory until Python reads it.
 */

import type { Bytes } from "../../../pyodide/js/archive";
import type { Emscripten, FileNode } from "../../../pyodide/js/emscripten";
import type { FileChange } from "./messages";

export type Content = Blob | Bytes;
export type Listing = Map<string, Blob>;

interface Info {
  is_folder: boolean;
  size: number;
  modified: number;
}

export class FileStore {
  /** URLs that have been fetched. */
  readonly downloads = new Map<string, Blob>();
  private readonly blobs = new WeakMap<FileNode, Blob>();

  /** `isOnOffer` tells the paths that appear once they are fetched. */
  constructor(
    private readonly module: Emscripten,
    readonly isOnOffer: (path: string) => boolean = () => false,
  ) {
    const { node, stream } = module.MEMFS.ops_table.file;
    for (const name of ["write", "allocate", "msync"] as const) {
      const original = stream[name];
      stream[name] = (opened, ...rest) => {
        const result = original(opened, ...rest);
        this.blobs.delete(opened.node);
        return result;
      };
    }
    const { setattr } = node;
    node.setattr = (file, attributes) => {
      setattr(file, attributes);
      if (attributes.size !== undefined) this.blobs.delete(file);
    };
  }

  workingFolder(): string {
    return this.module.FS.cwd();
  }

  info(path: string): Info | undefined {
    const download = this.downloads.get(path);
    if (download) return { is_folder: false, size: download.size, modified: 0 };
    const node = this.find(path);
    return node && { is_folder: this.module.FS.isDir(node.mode), size: node.usedBytes ?? 0, modified: node.timestamp };
  }

  list(folder: string): string[] {
    return Object.keys(this.entries(this.node(folder))).sort();
  }

  open(path: string): Blob {
    return this.downloads.get(path) ?? this.blob(this.node(path));
  }

  makeFolder(path: string): void {
    this.module.FS.mkdirTree(path);
  }

  write(path: string, content: Content): void {
    const blob = content instanceof Blob ? content : new Blob([content]);
    if (this.find(path)) this.module.FS.unlink(path);
    this.makeFolder(parent(path));
    const node = this.module.FS.create(path);
    const set = (value: FileNode["contents"]) => Object.defineProperty(node, "contents", { value, writable: true });
    const get = () => set(new Uint8Array(new FileReaderSync().readAsArrayBuffer(blob))).contents;
    if (content instanceof Blob) Object.defineProperty(node, "contents", { get, set, configurable: true });
    else node.contents = content;
    node.usedBytes = blob.size;
    this.blobs.set(node, blob);
  }

  rename(from: string, to: string): void {
    this.module.FS.rename(from, to);
  }

  remove(path: string): void {
    const node = this.find(path, false);
    if (!node) return;
    if (!this.module.FS.isDir(node.mode)) return this.module.FS.unlink(path);
    for (const name of this.list(path)) this.remove(`${path}/${name}`);
    this.module.FS.rmdir(path);
  }

  /** Every file under the folder, by absolute path. */
  snapshot(folder: string, into: Listing = new Map()): Listing {
    const visit = (path: string, node: FileNode) => {
      if (this.module.FS.isFile(node.mode)) into.set(path, this.blob(node));
      for (const [name, child] of Object.entries(this.entries(node))) visit(`${path}/${name}`, child);
    };
    const root = this.find(folder);
    if (root) visit(folder, root);
    return into;
  }

  /** Changes with absolute paths. A folder goes with its last file, as the page knows only of files. */
  apply(changes: FileChange[]): void {
    for (const { path, content } of changes) {
      this.remove(path);
      if (content) this.write(path, content);
      else this.removeIfEmpty(parent(path));
    }
  }

  private removeIfEmpty(folder: string): void {
    const isRoot = folder === "/tmp" || this.workingFolder().startsWith(folder);
    if (isRoot || !this.find(folder) || this.list(folder).length > 0) return;
    this.remove(folder);
    this.removeIfEmpty(parent(folder));
  }

  private blob(node: FileNode): Blob {
    if (!this.blobs.has(node)) this.blobs.set(node, new Blob([this.module.MEMFS.getFileDataAsTypedArray(node)]));
    return this.blobs.get(node)!;
  }

  private entries(node: FileNode): Record<string, FileNode> {
    return this.module.FS.isDir(node.mode) ? (node.contents as Record<string, FileNode>) : {};
  }

  private node(path: string, follow = true): FileNode {
    return this.module.FS.lookupPath(path, { follow }).node;
  }

  private find(path: string, follow = true): FileNode | undefined {
    try {
      return this.node(path, follow);
    } catch {
      return undefined;
    }
  }
}

/** Removals come first, so that a file can take a folder's place. */
export function differences(before: Listing, after: Listing): FileChange[] {
  const gone = [...before.keys()].filter((path) => !after.has(path)).map((path) => ({ path, content: null }));
  const written = [...after].filter(([path, content]) => before.get(path) !== content);
  return [...gone, ...written.map(([path, content]) => ({ path, content }))];
}

function parent(path: string): string {
  return path.slice(0, path.lastIndexOf("/"));
}
