// Shows strangers' HTML. It may run nothing, load nothing remote, and style only its own text. Embeds sit in pages
// whose Content Security Policy is not ours, so this alone must be enough.

import DOMPurify from "dompurify";
import { showCode } from "./languages";

const TAGS = `a abbr b blockquote br caption code col colgroup dd del details div dl dt em figcaption figure
  h1 h2 h3 h4 h5 h6 hr i img ins kbd li mark ol p pre s samp small span strong sub summary sup
  table tbody td tfoot th thead tr u ul #text`;
const ATTRIBUTES = "align alt class colspan height href open rowspan src start style title width";
/** None of these takes an address or moves an element over the page. */
const STYLES = ["color", "background-color", "font-style", "font-weight", "text-align", "text-decoration-line"];

/** `pictures` is the address of a lesson's own files; without it, only pictures inside the HTML are shown. */
export function renderHtml(target: Element, html: string, pictures: string | undefined): void {
  // Both the parser's document and DOMPurify's are inert: nothing in them loads until it joins ours.
  const { body } = new DOMParser().parseFromString(`<body>${html}`, "text/html");
  for (const drawing of body.querySelectorAll("svg")) {
    // As a picture, an SVG can neither run scripts nor fetch.
    const src = `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(drawing))}`;
    drawing.replaceWith(Object.assign(body.ownerDocument.createElement("img"), { src, alt: "Drawing" }));
  }
  const content = DOMPurify.sanitize(body.innerHTML, {
    ALLOWED_TAGS: TAGS.split(/\s+/),
    ALLOWED_ATTR: ATTRIBUTES.split(" "),
    ALLOW_ARIA_ATTR: false,
    ALLOW_DATA_ATTR: false,
    RETURN_DOM_FRAGMENT: true,
  });
  if (!content) return target.replaceChildren();
  for (const element of content.querySelectorAll<HTMLElement>("*")) {
    const styles = STYLES.map((name) => [name, element.style.getPropertyValue(name)] as const);
    const language = /\blanguage-(python|sql)\b/.exec(element.className)?.[1];
    element.removeAttribute("style");
    element.removeAttribute("class");
    for (const [name, value] of styles) if (value) element.style.setProperty(name, value);
    if (language) showCode(element, element.textContent ?? "", language);
    if (element.localName === "img") placePicture(element, pictures);
    else element.removeAttribute("src");
    if (element.localName === "a") openElsewhere(element);
    else element.removeAttribute("href");
  }
  target.replaceChildren(content);
}

function placePicture(picture: HTMLElement, pictures: string | undefined): void {
  const source = picture.getAttribute("src") ?? "";
  const address = URL.parse(source, pictures)?.href;
  if (address && (address.startsWith("data:image/") || (pictures && address.startsWith(pictures)))) {
    picture.setAttribute("src", address);
    picture.setAttribute("alt", picture.getAttribute("alt") ?? "");
    return;
  }
  const link = Object.assign(document.createElement("a"), { textContent: `[Picture, not loaded: ${source}]` });
  link.setAttribute("href", source);
  openElsewhere(link);
  picture.replaceWith(link);
}

function openElsewhere(link: HTMLElement): void {
  if (!/^(https?|mailto):/i.test(link.getAttribute("href") ?? "")) return link.removeAttribute("href");
  link.setAttribute("target", "_blank");
  link.setAttribute("rel", "noopener noreferrer");
}
