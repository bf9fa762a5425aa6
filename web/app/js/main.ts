// Starts the playground on its own pages, and offers `mountExample` to other sites' pages.

import init, { mount_example, mount_page } from "../../../build/app/app.js";
import { keepOffline } from "./offline";

export interface Example {
  code: string;
  language?: "python" | "sql";
  /** Python that runs unseen, before the code. */
  setup?: string;
  /** Examples with the same session share their variables. */
  session?: string;
  /** Addresses of files to put in the working directory. */
  files?: string[];
  run?: boolean;
}

const site = new URL(".", import.meta.url).href;
const ready = init({ module_or_path: fetchWasm() });

/** It is stored as gzip, since a static host may not compress. */
async function fetchWasm(): Promise<Response> {
  const { ok, status, body } = await fetch(`${site}app.wasm.bin`);
  if (!ok || !body) throw new Error(`app.wasm.bin did not load (${status})`);
  const headers = { "Content-Type": "application/wasm" };
  return new Response(body.pipeThrough(new DecompressionStream("gzip")), { headers });
}

/** Replaces what `element` shows. Its `data-theme` chooses `light` or `dark`. */
export async function mountExample(element: HTMLElement, example: Example): Promise<void> {
  // Loaded before the shadow root hides the element's own content, so that the page does not flicker.
  const [response] = await Promise.all([fetch(`${site}app.css`), ready]);
  if (!response.ok) throw new Error(`Kindling's styles did not load (${response.status}).`);
  const styles = await new CSSStyleSheet().replace(await response.text());
  const shadow = element.attachShadow({ mode: "open" });
  shadow.adoptedStyleSheets = [styles];
  mount_example(shadow.appendChild(document.createElement("div")), site, JSON.stringify(example));
}

const page = document.getElementById("kindling-page");
if (page) {
  ready.then(
    () => {
      const isEmbedded = "embedded" in page.dataset;
      page.replaceChildren();
      mount_page(page, site, isEmbedded);
      if (!isEmbedded && !document.querySelector("meta[name=kindling-remote]")) keepOffline(site).catch(console.warn);
    },
    (error: unknown) => {
      page.textContent = `Kindling could not start (${String(error)}). Check the connection, and reload the page.`;
    },
  );
}
