// The page's end of runner.py: takes commands from the local server, and posts back all that happens, in order.
import init, { Runtime } from "/headless.js";

let outbox = [];
let posting = false;

async function post(message) {
  outbox.push(message);
  if (posting) return;
  posting = true;
  while (outbox.length > 0) {
    const body = JSON.stringify(outbox);
    outbox = [];
    await fetch("messages", { method: "POST", body });
  }
  posting = false;
}

let runtime;
const commands = {
  async start({ settings, origins }) {
    await init();
    runtime?.free();
    const mayRead = (url) => origins.some((origin) => new URL(origin).origin === new URL(url).origin);
    runtime = new Runtime(`${location.origin}/`, settings, (event) => post({ event }), mayRead);
  },
  async put({ path, source }) {
    const response = await fetch(source);
    if (!response.ok) throw new Error(`${path} could not be read`);
    runtime.putFile(path, await response.blob());
  },
  clear: () => runtime.deleteFile(""),
  request: ({ request }) => runtime.request(request),
  restart: () => runtime.restart(),
};

async function obey(command) {
  try {
    post({ id: command.id, result: await commands[command.name](command) });
  } catch (error) {
    post({ id: command.id, failure: String(error) });
  }
}

for (;;) {
  const command = await (await fetch("next", { cache: "no-store" })).json();
  if (command) obey(command);
}
