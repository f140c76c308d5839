// Decodes what the server sends of a sound into chunks, each with a Float32Array for every channel.

import { ask } from "./common.js";

const [IS_SYNC, HAS_TAIL, FLAG_BITS] = [1, 2, 2];

const models = new Map(); // promises, by id

// The codec is fetched only when it is first needed.
const codec = () => import("./melwire/index.js");

function modelOf(id) {
  if (!models.has(id)) {
    const loading = Promise.all([codec(), ask(`models/${id}`).then((response) => response.arrayBuffer())]);
    models.set(id, loading.then(([{ loadModel }, weights]) => loadModel(new Uint8Array(weights))));
    models.get(id).catch(() => models.delete(id));
  }
  return models.get(id);
}

// The monitor sends samples where it has a model that no browser can run.
function deinterleaved(bytes, channels) {
  const samples = new Int16Array(bytes);
  const length = samples.length / channels;
  return Array.from({ length: channels }, (_, channel) => Float32Array.from({ length }, (_, at) => samples[at * channels + channel] / 32768));
}

export async function decodeSound(response) {
  if (response.headers.has("X-Channels")) return deinterleaved(await response.arrayBuffer(), Number(response.headers.get("X-Channels")));
  const [bytes, model] = await Promise.all([response.arrayBuffer(), modelOf(response.headers.get("X-Model"))]);
  return (await (await codec()).decode(new Uint8Array(bytes), { model })).channelData;
}

// listening.py describes the messages.
function* packetsOf(message, firstIndex) {
  const words = new DataView(message);
  let at = 0;
  const nextWord = () => words.getUint32((at += 4) - 4, true);
  for (let index = firstIndex + nextWord(); at < message.byteLength; index++) {
    const head = nextWord();
    const tailSamples = head & HAS_TAIL ? nextWord() : null;
    const payload = new Uint8Array(message, at, head >>> FLAG_BITS);
    at += payload.length;
    yield { payload, index, sync: Boolean(head & IS_SYNC), tailSamples };
  }
}

export class LiveStream {
  static async open({ model_id, sample_rate, channels, frame_samples, packet_frames, independent, first_index, is_decoded }) {
    if (is_decoded) return { decode: (message) => [deinterleaved(message, channels)], close() {} };
    const model = await modelOf(model_id);
    const stream = { modelId: model_id, sampleRate: sample_rate, channels, frameSamples: frame_samples, packetFrames: packet_frames, independent };
    const decoder = await (await codec()).PayloadDecoder.create(stream, { model });
    return Object.assign(new LiveStream(), { decoder, firstIndex: first_index });
  }

  decode(message) {
    return [...packetsOf(message, this.firstIndex)].flatMap(({ payload, index, sync, tailSamples }) => {
      const chunks = this.decoder.push(payload, index, sync, tailSamples).map(({ channelData }) => channelData);
      // A quiet node sends empty packets seconds late, and the trace of the last sound in them would tick.
      if (!payload.length) chunks.at(-1)?.forEach((samples) => samples.fill(0));
      // The silent part of a gap has passed already.
      return chunks.filter((chunk, at) => at === chunks.length - 1 || chunk.some((samples) => samples.some(Boolean)));
    });
  }

  close() {
    this.decoder.free();
  }
}
