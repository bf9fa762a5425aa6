/** Turns Pyodide's release, the PySpark client and our Python into the site's assets. */

import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

import { type Bytes, type Files, writeArchive } from "../js/archive";
import { Interpreter, SITE_PACKAGES } from "../js/interpreter";
import type { PackageIndex } from "../js/packages";
import { makeSnapshot } from "./snapshot";
import { fromFolder, fromZip, read } from "./sources";

interface Lock {
  packages: Record<string, { file_name: string; imports: string[]; depends: string[] }>;
}

const ALWAYS_LOADED = ["numpy", "pandas", "pyarrow", "python-dateutil", "pytz", "six"];
// Both reach for a page: one for its canvas, the other for its time zone.
const LEFT_OUT = ["matplotlib-pyodide", "pyodide-unix-timezones"];
/** Ours, but beneath PySpark, so the snapshot holds them. */
const BENEATH_PYSPARK = /site-packages\/(grpc|kindling_protobuf)\b/;

export async function pack(here: string, ownCode: Bytes, wheels: string, packages: string, out: string): Promise<void> {
  const require = createRequire(here);
  const pyodide = (name: string) => require.resolve(`pyodide/${name}`);
  const lock = JSON.parse(readFileSync(pyodide("pyodide-lock.json"), "utf8")) as Lock;
  const wheel = (name: string) => fromZip(join(wheels, lock.packages[name]!.file_name), SITE_PACKAGES);
  const standardLibrary = () => fromZip(pyodide("python_stdlib.zip"), dirname(SITE_PACKAGES));
  const wasm = new WebAssembly.Module(read(pyodide("pyodide.asm.wasm")));
  require(pyodide("pyodide.asm.js"));

  const ours = [...fromFolder(join(here, "../python"), SITE_PACKAGES)];
  const beneath = ours.filter(([path]) => BENEATH_PYSPARK.test(path));
  const glue = ours.filter(([path]) => !BENEATH_PYSPARK.test(path));
  const warmUp = readFileSync(join(here, "warm_up.py"), "utf8");
  const compile = readFileSync(join(here, "compile_glue.py"), "utf8");
  const pins = [ownCode, ...readdirSync(wheels), ...readdirSync(packages)];
  const step = (name: string, inputs: (string | Bytes)[], make: () => Promise<Files>) =>
    cached(name, [...pins, ...inputs], out, make);

  await step("packages", [], async () => onDemandPackages(lock, readdirSync(wheels), wheel));
  await step("snapshot", [warmUp, ...beneath.flat()], async () => {
    const third = [standardLibrary(), ...ALWAYS_LOADED.map(wheel), fromFolder(packages, SITE_PACKAGES)];
    const files = new Map([...third.flatMap((part) => [...part]), ...beneath]);
    const assets = await makeSnapshot(wasm, files, warmUp);
    assets.set("boot/pyodide.js", read(pyodide("pyodide.asm.js")));
    return assets.set("boot/pyodide.wasm", read(pyodide("pyodide.asm.wasm")));
  });
  await step("glue", [compile, ...glue.flat()], async () => {
    const { pyodide } = await Interpreter.fresh(wasm, new Map([...standardLibrary(), ...glue]));
    const compiled = JSON.parse(pyodide.runPython(compile) as string) as string[];
    const bytecode = compiled.map((path) => [path, pyodide.FS.readFile(path) as Bytes] as const);
    return new Map([["boot/glue.pack", writeArchive(new Map([...glue, ...bytecode]))]]);
  });
}

function onDemandPackages(lock: Lock, fetched: string[], wheel: (name: string) => Files): Files {
  const isOffered = (name: string) =>
    fetched.includes(lock.packages[name]!.file_name) && ![...ALWAYS_LOADED, ...LEFT_OUT].includes(name);
  const withDependencies = (name: string): string[] => [
    ...lock.packages[name]!.depends.filter(isOffered).flatMap(withDependencies),
    name,
  ];
  const assets: Files = new Map();
  const index: PackageIndex = {};
  for (const name of Object.keys(lock.packages).filter(isOffered)) {
    assets.set(`packages/${name}.pack`, writeArchive(wheel(name)));
    const needed = [...new Set(withDependencies(name))].map((name) => `packages/${name}.pack`);
    for (const module of lock.packages[name]!.imports) index[module] = needed;
  }
  return assets.set("boot/packages.json", new TextEncoder().encode(JSON.stringify(index)));
}

/** Copies a step's assets to `out`, making them only when its inputs are new. */
async function cached(name: string, inputs: (string | Bytes)[], out: string, make: () => Promise<Files>) {
  const hash = inputs.reduce((hash, input) => hash.update(input), createHash("sha256")).digest("hex");
  const cache = join(out, "../pack-cache");
  const folder = join(cache, `${name}-${hash.slice(0, 16)}`);
  if (!existsSync(folder)) {
    const partial = `${folder}.${process.pid}`;
    for (const [asset, content] of await make()) {
      mkdirSync(dirname(join(partial, asset)), { recursive: true });
      writeFileSync(join(partial, asset), content);
    }
    if (existsSync(folder)) rmSync(partial, { recursive: true });
    else renameSync(partial, folder);
  }
  cpSync(folder, out, { recursive: true });
}
