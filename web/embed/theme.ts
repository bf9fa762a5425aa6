// Keeps each example's `data-theme` in step with the page around it.

const hosts = new Set<HTMLElement>();
const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true })!;

/** Every site switches themes its own way, but light text always means a dark page. */
function isDark(host: HTMLElement): boolean {
  pixel.clearRect(0, 0, 1, 1);
  pixel.fillStyle = getComputedStyle(host.parentElement ?? host).color;
  pixel.fillRect(0, 0, 1, 1);
  const [red = 0, green = 0, blue = 0] = pixel.getImageData(0, 0, 1, 1).data;
  return 0.299 * red + 0.587 * green + 0.114 * blue > 140;
}

function update(): void {
  for (const host of hosts) {
    if (host.isConnected) host.dataset.theme = isDark(host) ? "dark" : "light";
    else hosts.delete(host);
  }
}

const switches = new MutationObserver(update);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", update);
// A page may fade between its themes, or load another style sheet for one.
document.addEventListener("transitionend", (event) => event.propertyName === "color" && update());
document.addEventListener("load", (event) => event.target instanceof HTMLLinkElement && update(), true);

export function followTheme(host: HTMLElement): void {
  hosts.add(host);
  for (let ancestor = host.parentElement; ancestor; ancestor = ancestor.parentElement) {
    switches.observe(ancestor, { attributes: true });
  }
  update();
}
