// Usage: node validate.mjs SCHEMA FILE
import { readFileSync } from "node:fs";
import Ajv from "ajv";
import addFormats from "ajv-formats";

const [schema, file] = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, "utf8")));
const validate = addFormats(new Ajv({ strict: false })).compile(schema);
console.log(validate(file) ? "valid" : validate.errors);
process.exit(validate.errors ? 1 : 0);
