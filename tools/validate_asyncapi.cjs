// Validates an AsyncAPI document with the specification's own parser.
const { readFileSync } = require("node:fs");
const { Parser } = require("@asyncapi/parser");

const ERROR = 0;
const path = process.argv[2];

new Parser().validate(readFileSync(path, "utf8")).then((diagnostics) => {
  const errors = diagnostics.filter(({ severity }) => severity === ERROR);
  errors.forEach((error) => console.error(`${error.path.join(".")}: ${error.message}`));
  console.log(`${path}: ${errors.length} errors`);
  process.exitCode = errors.length ? 1 : 0;
});
