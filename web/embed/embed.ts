// Turns a page's marked code blocks into runnable examples. The editor and the runtime load on the first Run.
import { findExamples, type Example } from "./examples";
import styles from "./preview.css";
import { followTheme } from "./theme";

interface App {
  mountExample(element: HTMLElement, options: Omit<Example, "blocks" | "output"> & { run: boolean }): unknown;
}

const site = new URL(".", (document.currentScript as HTMLScriptElement).src);
const sheet = new CSSStyleSheet();
sheet.replaceSync(styles);

function element<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, properties: Partial<HTMLElementTagNameMap[Tag]>) {
  return Object.assign(document.createElement(tag), properties);
}

function block(className: string): HTMLElement {
  const host = element("div", { className });
  host.style.cssText = "display: block; margin: 1em 0";
  return host;
}

/** Until it runs, an example is the page's own highlighted block, with its stored output and a Run button. */
function showPreview({ blocks, output, ...example }: Example): void {
  const preview = block("kindling-preview");
  const button = element("button", { type: "button", textContent: "▶ Run" });
  const status = element("span", { role: "status", textContent: "Runs PySpark here in your browser" });
  const bar = element("div", { className: "bar" });
  bar.append(button, status);
  const shadow = preview.attachShadow({ mode: "open" });
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(element("slot", {}), bar);
  if (output) shadow.append(element("pre", { textContent: output, tabIndex: 0, ariaLabel: "Stored output" }));
  blocks[0].before(preview);
  preview.append(blocks[0]);
  blocks[1]?.remove();
  followTheme(preview);

  button.addEventListener("click", async () => {
    button.disabled = true;
    status.textContent = "Loading…";
    const live = block("kindling-example");
    // Seen from outside its shadow root, the editor is no text field, so a site would take typing for its shortcuts.
    for (const type of ["keydown", "keypress", "keyup"]) live.addEventListener(type, (event) => event.stopPropagation());
    try {
      const app = (await import(new URL("app.js", site).href)) as App;
      preview.after(live);
      followTheme(live);
      await app.mountExample(live, { ...example, run: true });
      preview.remove();
    } catch (error) {
      live.remove();
      button.disabled = false;
      status.textContent = `Kindling did not load (${String(error)}). Check the connection and reload the page.`;
    }
  });
}

function scan(): void {
  findExamples().forEach(showPreview);
}

function start(): void {
  scan();
  // Some sites change pages without loading one.
  new MutationObserver(scan).observe(document.body, { childList: true, subtree: true });
}

if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
else start();
