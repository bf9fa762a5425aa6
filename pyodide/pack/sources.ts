/** Reads wheels and folders as the files that Pyodide will see, without those that nobody needs in a browser. */

import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

import { unzipSync } from "fflate/browser";

import type { Bytes, Files } from "../js/archive";

const UNUSED = [
  /\.(pyi|pyc|pyx|pxd|pxi|in|h|hpp|c|cc|cpp|a|f|f90|proto|afm|typed)$/,
  /\/(tests|__pycache__)\//,
  /\.dist-info\/(RECORD|WHEEL|INSTALLER|REQUESTED|direct_url\.json)$/,
  /site-packages\/google\/(api|cloud|gapic|logging|longrunning|type)\//,
  /site-packages\/numpy\/(_pyinstaller|distutils)\//,
  /site-packages\/pyarrow\/(include|src|_orc|_substrait)\b/,
  /site-packages\/pyspark\/(ml|mllib|pandas|pipelines|streaming)\//,
];

export function read(path: string): Bytes {
  return new Uint8Array(readFileSync(path));
}

export function fromZip(path: string, target: string): Files {
  return select(Object.entries(unzipSync(read(path))) as [string, Bytes][], target);
}

export function fromFolder(folder: string, target: string): Files {
  const names = (readdirSync(folder, { recursive: true }) as string[]).sort();
  const files = names.filter((name) => statSync(join(folder, name)).isFile());
  return select(
    files.map((name) => [name.replaceAll("\\", "/"), read(join(folder, name))]),
    target,
  );
}

function select(entries: [string, Bytes][], target: string): Files {
  const placed = entries.map(([name, content]) => [`${target}/${name}`, content] as const);
  return new Map(placed.filter(([path]) => !path.endsWith("/") && !UNUSED.some((pattern) => pattern.test(path))));
}
