import js from "@eslint/js";

export default [
  js.configs.recommended,
  // The scripts share one scope once they are joined, and the type check finds undefined names across them.
  { rules: { "no-undef": "off" } },
  { files: ["**/*.js"], languageOptions: { sourceType: "script" } },
];
