// Checks of what callers give. WebAssembly would turn a wrong value into some number without a word.

export class MelwireError extends Error {
  name = "MelwireError";
}

const MAX_INT = 2 ** 31 - 1;

function refuse(name, value, wanted) {
  const isObject = typeof value === "object" && value !== null;
  const shown = isObject ? `of type ${value.constructor?.name}` : typeof value === "string" ? `"${value}"` : value;
  throw new MelwireError(`${name} is ${String(shown)}; give ${wanted}`);
}

export function asWhole(value, name, least = 1, most = MAX_INT) {
  const isRight = Number.isInteger(value) && value >= least && value <= most;
  return isRight ? value : refuse(name, value, `a whole number from ${least} up`);
}

export const asCount = (value, name) => asWhole(value, name, 0, Number.MAX_SAFE_INTEGER);

export const asNumber = (value, name) => (Number.isFinite(value) ? value : refuse(name, value, "a number"));

export function asPositive(value, name) {
  return typeof value === "number" && value > 0 ? value : refuse(name, value, "a number above 0");
}

/** The library's bound must be a finite float. */
export const asPeak = (value) => Math.min(Math.max(asPositive(value, "maxPeak"), 1e-37), 3e38);

export const asFlag = (value, name) => (typeof value === "boolean" ? value : refuse(name, value, "true or false"));

export function asText(value, name) {
  const isRight = typeof value === "string" && !value.includes("\0");
  return isRight ? value : refuse(name, value, "a string with no NUL in it");
}

// By name, since arrays from another frame or context fail `instanceof`.
const kindOf = (value) => value?.[Symbol.toStringTag];

export const isBytes = (value) => ArrayBuffer.isView(value) || /ArrayBuffer$/.test(kindOf(value));

export function asBytes(value, name) {
  if (!isBytes(value)) refuse(name, value, "a Uint8Array or an ArrayBuffer");
  return value.buffer ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : new Uint8Array(value);
}

export function asChannelData(audio, channels) {
  const channelData = Array.isArray(audio) ? audio : [audio];
  for (const data of channelData) {
    if (!/^Float\d+Array$/.test(kindOf(data))) {
      refuse("a channel", data, "a Float32Array for each channel, at a full scale of 1");
    }
    if (data.length !== channelData[0].length) {
      throw new MelwireError("the channels differ in length; give as many samples of each");
    }
  }
  if (channels !== undefined && channelData.length !== channels) {
    throw new MelwireError(`the audio has ${channelData.length} channels; give ${channels}, as the encoder has`);
  }
  return channelData;
}

/** Fill in the defaults, which also list the names that are known. */
export function withDefaults(options = {}, defaults) {
  if (typeof options !== "object" || !options) refuse("options", options, "an object");
  const filled = { ...defaults };
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(defaults, name)) {
      throw new MelwireError(`there is no option ${name}; choose among ${Object.keys(defaults).join(", ")}`);
    }
    filled[name] = value ?? defaults[name];
  }
  return filled;
}
