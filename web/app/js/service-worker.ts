// Serves one version of the site, offline too. Every file is checked against that version's hashes, so parts of two
// versions never mix. The runtime's large files have hashed names and a cache of their own.

export {};

declare const self: ServiceWorkerGlobalScope;
declare const SITE_VERSION: string;
/** The Subresource Integrity of each file, by its path in the site. */
declare const SITE_FILES: Record<string, string>;

const site = self.registration.scope;
const family = `kindling-site ${site} `;
const cacheName = family + SITE_VERSION;
const hashes = new Map(Object.entries(SITE_FILES));
const isCourseData = (path: string): boolean => /^courses\/[^/]+\/files\//.test(path);
const isPlayground = (path: string): boolean => !path.includes("/") || /^(runtime|courses)\//.test(path);
const address = (path: string): string => site + path.split("/").map(encodeURIComponent).join("/");

async function load(path: string, mustKeep: boolean): Promise<Response> {
  const cache = await caches.open(cacheName);
  const kept = await cache.match(address(path));
  if (kept) return kept;
  const fetched = await fetch(address(path), { integrity: hashes.get(path), cache: "no-cache" });
  // Some hosts redirect `index.html`, and a redirected response may not answer a navigation.
  const response = new Response(fetched.body, fetched);
  await cache.put(address(path), response.clone()).catch((error: unknown) => {
    if (mustKeep) throw error;
  });
  return response;
}

async function keep(isWanted: (path: string) => boolean | Promise<unknown>): Promise<void> {
  await Promise.all([...hashes.keys()].map(async (path) => (await isWanted(path)) && load(path, true)));
}

self.addEventListener("install", (event) => {
  // A course's data is fetched on first use, or now if the old version had it.
  event.waitUntil(keep((path) => (isCourseData(path) ? caches.match(address(path)) : isPlayground(path))));
});

self.addEventListener("activate", (event) => {
  const clean = async (): Promise<void> => {
    const old = (await caches.keys()).filter((name) => name.startsWith(family) && name !== cacheName);
    await Promise.all(old.map((name) => caches.delete(name)));
    await self.clients.claim();
  };
  event.waitUntil(clean());
});

self.addEventListener("message", (event) => {
  if (event.data === "take-over") return event.waitUntil(self.skipWaiting());
  const reply = (problem: string | null): void => event.ports[0]?.postMessage(problem);
  const kept = keep((path) => path.startsWith(`${String(event.data)}/`));
  event.waitUntil(kept.then(() => reply(null)).catch((error: unknown) => reply(String(error))));
});

self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url);
  if (event.request.method !== "GET" || !(origin + pathname).startsWith(site)) return;
  const path = decodeURIComponent((origin + pathname).slice(site.length)) || "index.html";
  if (!hashes.has(path) || !isPlayground(path)) return;
  const fail = (): Response => {
    // Either the network is down or the site has changed.
    self.registration.update().catch(() => undefined);
    return new Response("This file is not stored. Check the connection, and reload the page.", { status: 503 });
  };
  event.respondWith(load(path, false).catch(fail));
});
