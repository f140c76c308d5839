// Turns what the server sends of a sound into chunks, each with a Float32Array for every channel.

export async function decodeSound(response) {
  return separated(await response.arrayBuffer(), Number(response.headers.get("X-Channels")));
}

export class LiveStream {
  static async open(description) {
    return Object.assign(new LiveStream(), description);
  }

  decode(message) {
    return [separated(message, this.channels)];
  }

  close() {} // it holds nothing that needs freeing
}

function separated(buffer, channels) {
  const samples = new Int16Array(buffer);
  return Array.from({ length: channels }, (_, channel) =>
    new Float32Array(samples.length / channels).map((_, at) => samples[at * channels + channel] / 32768));
}
