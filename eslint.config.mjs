import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default typescript.config(
  { ignores: ["**/dist", "target", "*.d.ts", "*.d.mts", "lib/binding.d.ts"] },
  js.configs.recommended,
  { files: ["**/*.ts", "**/*.mts"], extends: [typescript.configs.recommended] },
  // Terminal escapes are this package's daily business.
  { languageOptions: { globals: globals.node }, rules: { "no-control-regex": "off" } },
);
