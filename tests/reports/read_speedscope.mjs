// Checks a file against speedscope's own schema.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import Ajv from "ajv";

const schema = createRequire(import.meta.url)("speedscope/dist/release/file-format-schema.json");
const validate = new Ajv({ strict: false }).compile(schema);
if (!validate(JSON.parse(readFileSync(process.argv[2], "utf8")))) {
  console.error(validate.errors);
  process.exit(1);
}
