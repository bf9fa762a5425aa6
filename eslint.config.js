import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["build", "dist", "target"] },
  js.configs.recommended,
  ...typescript.configs.recommended,
  { languageOptions: { globals: globals.browser } },
  { files: ["pyodide/pack/**", "*.js"], languageOptions: { globals: globals.node } },
];
