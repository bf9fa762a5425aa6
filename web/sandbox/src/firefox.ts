/** Firefox can hang when a worker slices and reads a large Blob that came through a port, so there it is copied whole. */

async function copied(value: unknown): Promise<unknown> {
  if (value instanceof Blob) return new Blob([await value.arrayBuffer()]);
  if (Array.isArray(value)) return Promise.all(value.map(copied));
  if (value?.constructor !== Object) return value;
  return Object.fromEntries((await copied(Object.entries(value))) as [string, unknown][]);
}

export async function withReadableBlobs<Message>(message: Message): Promise<Message> {
  return navigator.userAgent.includes("Firefox") ? ((await copied(message)) as Message) : message;
}
