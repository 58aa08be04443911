import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["target", "dist", ".tools", "**/node_modules"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  // Stand-ins for terminal programs match escape sequences.
  { files: ["tests/**"], rules: { "no-control-regex": "off" } },
  { ignores: ["static/**"], languageOptions: { globals: globals.node } },
  { files: ["static/**"], languageOptions: { sourceType: "script", globals: globals.browser } },
  // Callbacks in these files run inside the page.
  { files: ["tests/browser/**"], languageOptions: { globals: globals.browser } },
];
