// Models, from their flat weights.

import { MelwireError } from "./arguments.js";
import { Handle, bytesAt, fetchBytes, hexOf } from "./library.js";

// The default comes first. Each URL is spelt out, so that bundlers find the file.
export const BUNDLED = new Map([
  ["melwire-2", { id: "c3e734a57d1c4b82", url: () => new URL("./melwire-2.mlwm", import.meta.url) }],
  ["melwire-1", { id: "d847b3929eaa203e", url: () => new URL("./melwire-1.mlwm", import.meta.url) }],
]);
const [DEFAULT_NAME] = BUNDLED.keys();

const handles = new WeakMap(); // of each Model
const loadedByName = new Map();

class Model {
  constructor(handle, id) {
    handles.set(this, handle);
    this.id = id;
    Object.freeze(this);
  }
}

async function unpack(source) {
  const flat = await fetchBytes(source, "the model");
  return Handle.using((handle) => {
    const lender = new Handle();
    try {
      const [, ...id] = handle.call("model_setup", ...lender.lend(flat));
      return new Model(handle, hexOf(bytesAt(...id)));
    } finally {
      lender.free();
    }
  });
}

export async function loadModel(source = DEFAULT_NAME) {
  if (source instanceof Model) return source;
  if (!BUNDLED.has(source)) return unpack(source);
  if (!loadedByName.has(source)) {
    const loading = unpack(BUNDLED.get(source).url());
    loadedByName.set(source, loading);
    loading.catch(() => loadedByName.delete(source));
  }
  return loadedByName.get(source);
}

/** Load the model for `handle` and return its address. A decoder gives the start of the id that it needs. */
export async function attachModel(handle, choice, neededId = "") {
  const source =
    (typeof choice === "function" ? await choice(neededId) : choice) ??
    [...BUNDLED.keys()].find((name) => BUNDLED.get(name).id.startsWith(neededId));
  const model = source && (await loadModel(source));
  if (!model || !model.id.startsWith(neededId)) {
    throw new MelwireError(
      `the stream needs model ${neededId}, ${model ? `and not ${model.id}` : "which is not bundled"}; ` +
        "give the file that `melwire models export` makes of it as `model`",
    );
  }
  handle.model = handles.get(model);
  return handle.model.address;
}
