// The page's side of the service worker.

/** Fires `kindling-update` on the window when a new version of the site waits. */
export async function keepOffline(site: string): Promise<void> {
  const workers = navigator.serviceWorker as ServiceWorkerContainer | undefined;
  if (!workers) return;
  let controller = workers.controller;
  // Every open tab moves to the new version together, since the old one's files are gone.
  workers.addEventListener("controllerchange", () => {
    if (controller) location.reload();
    controller = workers.controller;
  });
  const registration = await workers.register(`${site}sw.js`);
  const announce = (): void => {
    if (registration.waiting && workers.controller) dispatchEvent(new Event("kindling-update"));
  };
  const watch = (): void => registration.installing?.addEventListener("statechange", announce);
  registration.addEventListener("updatefound", watch);
  watch();
  announce();
}

export async function takeUpdate(): Promise<void> {
  (await navigator.serviceWorker.getRegistration())?.waiting?.postMessage("take-over");
}

/** Resolves once the service worker holds all the site's own files under `folder`. */
export async function storeFolder(folder: string): Promise<void> {
  if (!("serviceWorker" in navigator)) throw new Error("This browser keeps sites offline only over HTTPS.");
  const registration = await navigator.serviceWorker.register(new URL("sw.js", import.meta.url));
  const first = registration.active ? null : (registration.installing ?? registration.waiting);
  while (first && first.state !== "activated" && first.state !== "redundant") {
    await new Promise((resolve) => first.addEventListener("statechange", resolve, { once: true }));
  }
  const { active } = registration;
  if (!active) throw new Error("The site's files could not be stored.");
  const { port1, port2 } = new MessageChannel();
  active.postMessage(folder, [port2]);
  const { data } = await new Promise<MessageEvent<string | null>>((resolve) => (port1.onmessage = resolve));
  if (data) throw new Error(data);
  // Asks the browser not to evict it when the disk runs low.
  void navigator.storage.persist();
}
