// Usage: node pack.mjs WHEELS PACKAGES OUT. Node 20 cannot run TypeScript, so this bundles main.ts first.

import { Buffer } from "node:buffer";
import process from "node:process";
import { fileURLToPath, URL } from "node:url";

import { build } from "esbuild";

const folder = fileURLToPath(new URL(".", import.meta.url));
const options = { bundle: true, write: false, format: "esm", platform: "node" };
const [bundle] = (await build({ ...options, entryPoints: [`${folder}main.ts`] })).outputFiles;
const { pack } = await import(`data:text/javascript;base64,${Buffer.from(bundle.contents).toString("base64")}`);

// The snapshot records the time zone.
process.env.TZ = "UTC";
await pack(folder, bundle.contents, ...process.argv.slice(2)).catch((error) => {
  process.stderr.write(`${error.message}\n`);
  process.exitCode = 1;
});
process.exit();
