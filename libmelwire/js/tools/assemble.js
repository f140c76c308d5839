// Adds what the package shares with the rest of the repository: the licence, and each bundled model's flat
// weights, which are its index and then its pack's files. `npm pack` runs this.

import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { BUNDLED } from "../src/models.js";

const PACK_FILES = ["weights", "steps", "biases", "tables", "encoder", "decoder", "gaps"];
const inRepository = (path) => new URL(`../../../${path}`, import.meta.url);

for (const [name, { url }] of BUNDLED) {
  const paths = [`models/bundled/${name}.index`, ...PACK_FILES.map((file) => `models/bundled/${name}/${file}.bin`)];
  writeFileSync(url(), Buffer.concat(paths.map((path) => readFileSync(inRepository(path)))));
}
copyFileSync(inRepository("LICENSE"), inRepository("libmelwire/js/LICENSE"));
