// Reads the examples that a page has marked.

export interface Example {
  /** The code's block, and then the stored output's. */
  blocks: [HTMLElement, HTMLElement?];
  code: string;
  language: "python" | "sql";
  output: string;
  setup: string;
  session: string;
  files: string[];
}

const MARKED = "[data-kindling], .kindling";
const OUTPUT = "[data-kindling-output], .kindling-output";
const seen = new WeakSet<Element>();
let unnamedSessions = 0;

/** The examples that have appeared since the last call. Set-up blocks are hidden. */
export function findExamples(): Example[] {
  const marked = [...document.querySelectorAll<HTMLElement>(MARKED)].filter((e) => !e.parentElement?.closest(MARKED));
  const setups = marked.filter(isSetup);
  const fresh = marked.filter((mark) => !seen.has(mark));
  fresh.forEach((mark) => seen.add(mark));
  fresh.filter(isSetup).forEach((mark) => blockOf(mark).style.setProperty("display", "none", "important"));
  return fresh.filter((mark) => !isSetup(mark)).map((mark) => read(mark, setups));
}

function read(mark: HTMLElement, setups: HTMLElement[]): Example {
  const { session = "", files = "" } = mark.dataset;
  const block = blockOf(mark);
  const next = block.nextElementSibling;
  const output = next instanceof HTMLElement && (next.matches(OUTPUT) || next.querySelector(`:scope > :is(${OUTPUT})`));
  const applying = setups.filter((setup) => [undefined, session].includes(setup.dataset.session));
  const urls = [files, ...applying.map((setup) => setup.dataset.files ?? "")].join(" ").split(/\s+/);
  return {
    blocks: output ? [block, next] : [block],
    code: textOf(mark),
    language: isSql(mark) ? "sql" : "python",
    output: output ? textOf(next) : "",
    setup: applying.map(textOf).join("\n"),
    session: session ? `named ${session}` : `unnamed ${++unnamedSessions}`,
    files: urls.filter(Boolean).map((url) => new URL(url, document.baseURI).href),
  };
}

function isSetup(mark: HTMLElement): boolean {
  return mark.dataset.kindling === "setup" || mark.classList.contains("kindling-setup");
}

function isSql(mark: HTMLElement): boolean {
  const sql = ".language-sql, .sql, [data-kindling=sql]";
  return mark.matches(sql) || mark.querySelector(sql) !== null;
}

/** Markdown tools put a block's attributes on its `code`, on its `pre`, or on a `div` around both. */
function blockOf(mark: HTMLElement): HTMLElement {
  return mark.closest("pre") ?? mark;
}

/** Leaves out what highlighters add: line numbers and copy buttons. */
function textOf(block: HTMLElement): string {
  const copy = block.cloneNode(true) as HTMLElement;
  copy.querySelectorAll(".linenos, .lineno, .rouge-gutter, button").forEach((extra) => extra.remove());
  const code = copy.querySelector("code") ?? copy.querySelector("pre") ?? copy;
  const lines = code.textContent.replace(/^\s*\n/, "").trimEnd().split("\n");
  // Hand-written HTML indents its code with the page.
  const indent = Math.min(...lines.filter((line) => line.trim()).map((line) => line.search(/\S/)));
  return lines.map((line) => line.slice(indent)).join("\n");
}
