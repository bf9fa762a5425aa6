// Files and outputs, which are too large for `localStorage`, in IndexedDB.

import { createStore, promisifyRequest } from "idb-keyval";

const store = createStore("kindling", "blobs");
const under = (prefix: string): IDBKeyRange => IDBKeyRange.bound(prefix, `${prefix}\uffff`);

/** One transaction, so that a reload never leaves half of a table. `null` deletes. */
export async function writeBlobs(prefix: string, changes: { path: string; content: Blob | null }[]): Promise<void> {
  await store("readwrite", (blobs) => {
    for (const { path, content } of changes) {
      if (content) blobs.put(content, prefix + path);
      else blobs.delete(prefix + path);
    }
    return new Promise((resolve, reject) => {
      blobs.transaction.oncomplete = resolve;
      blobs.transaction.onabort = () => reject(blobs.transaction.error ?? new Error("the write was cancelled"));
    });
  });
}

export async function readBlobs(prefix: string): Promise<{ path: string; content: Blob }[]> {
  return store("readonly", async (blobs) => {
    const [keys, values] = await Promise.all([
      promisifyRequest(blobs.getAllKeys(under(prefix))),
      promisifyRequest(blobs.getAll(under(prefix)) as IDBRequest<Blob[]>),
    ]);
    return values.map((content, index) => ({ path: (keys[index] as string).slice(prefix.length), content }));
  });
}

export async function deleteBlobs(prefix: string): Promise<void> {
  await store("readwrite", (blobs) => promisifyRequest(blobs.delete(under(prefix))));
}
