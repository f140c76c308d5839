// Where a file's bytes come from. Each source has `read(offset)`, which gives some of the bytes from there
// on, or none at the end.

import { MelwireError, asBytes, isBytes } from "./arguments.js";

const PIECE_BYTES = 1 << 18;

function piecesOf(stream) {
  if (!stream.getReader) return stream[Symbol.asyncIterator]();
  const reader = stream.getReader(); // Safari cannot iterate over a ReadableStream
  return { next: () => reader.read(), return: () => reader.cancel() };
}

function streamSource(stream) {
  const pieces = piecesOf(stream);
  let end = 0;
  return {
    isSeekable: false,
    async read(offset) {
      for (;;) {
        const { done, value } = await pieces.next();
        if (done) return new Uint8Array();
        const piece = asBytes(value, "a piece of the stream");
        end += piece.length;
        if (end > offset) return piece.subarray(piece.length - (end - offset));
      }
    },
    // A stream that has failed has said so to `read` already.
    close: () => Promise.resolve(pieces.return?.()).catch(() => {}),
  };
}

const seekable = (read) => ({ isSeekable: true, read, close() {} });

export function byteSourceOf(source) {
  if (isBytes(source)) {
    const bytes = asBytes(source, "the file");
    return seekable((offset) => bytes.subarray(offset));
  }
  if (source?.slice && source.arrayBuffer) {
    return seekable(async (offset) => new Uint8Array(await source.slice(offset, offset + PIECE_BYTES).arrayBuffer()));
  }
  if (typeof source === "function") {
    return seekable(async (offset) => asBytes(await source(offset, PIECE_BYTES), "what was read"));
  }
  if (source?.getReader || source?.[Symbol.asyncIterator]) return streamSource(source);
  throw new MelwireError(
    "the file is none of a Uint8Array, an ArrayBuffer, a Blob, a stream and a function that reads; " +
      "for a path or a URL, open or fetch it first",
  );
}
