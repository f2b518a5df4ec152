// tsc finds undefined names. The rules are ESLint's own for likely bugs, and a few on unsafe or loose code.
const rules = [
  "array-callback-return", "consistent-return", "eqeqeq", "no-cond-assign", "no-constant-binary-expression",
  "no-constant-condition", "no-dupe-else-if", "no-duplicate-imports", "no-empty", "no-eval", "no-fallthrough",
  "no-implied-eval", "no-new-func", "no-self-assign", "no-self-compare", "no-shadow", "no-throw-literal",
  "no-unreachable", "no-unsafe-optional-chaining", "no-unused-expressions", "no-unused-vars", "no-useless-assignment",
  "no-useless-escape", "no-var", "prefer-const",
];

export default [{
  rules: {
    ...Object.fromEntries(rules.map((rule) => [rule, "error"])),
    "max-lines-per-function": ["error", 70],
    "no-restricted-properties": ["error", { property: "innerHTML", message: "A user's text must stay text." }],
  },
}];
