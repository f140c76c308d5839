"""The program that `mpeg_decoder.py` runs. It imports nothing of Melwire, so that it starts quickly.

A message is a length in four bytes, and a body. A job is a message with the samples to a block, messages of
frames, and an empty one. Its answer is a message for each block, and an empty one. A block is a byte that
says whether the decoder complained, and float32 samples.
"""

import contextlib
import os
import sys
import tempfile
import threading
from collections.abc import Iterator
from typing import IO


def pack_message(body: bytes) -> bytes:
    return len(body).to_bytes(4) + body


def messages(pipe: IO[bytes]) -> Iterator[bytes]:
    """Yield them up to an empty one. Raise EOFError if the other process has gone."""
    while len(header := pipe.read(4)) == 4:
        if not (size := int.from_bytes(header)):
            return
        if len(body := pipe.read(size)) < size:
            break
        yield body
    raise EOFError


def _pass_on(pieces: Iterator[bytes], descriptor: int) -> None:
    try:
        with contextlib.suppress(BrokenPipeError), os.fdopen(descriptor, "wb") as pipe:
            for piece in pieces:
                pipe.write(piece)
                pipe.flush()
        for _ in pieces:  # the decoder gave up
            pass
    except EOFError:
        os._exit(0)


def _decoded_blocks(descriptor: int, block_samples: int) -> Iterator[bytes]:
    import soundfile

    class Sequential(soundfile.SoundFile):  # type: ignore[misc]
        def seekable(self) -> bool:
            return False

    printed_bytes = os.fstat(2).st_size
    with contextlib.suppress(soundfile.LibsndfileError), Sequential(descriptor, closefd=True) as file:
        while samples := file.read(block_samples, "float32").tobytes():
            before, printed_bytes = printed_bytes, os.fstat(2).st_size
            yield bytes([printed_bytes > before]) + samples


def main() -> None:
    with tempfile.TemporaryFile() as printed, contextlib.suppress(EOFError, BrokenPipeError):
        os.dup2(printed.fileno(), 2)
        while True:
            job = messages(sys.stdin.buffer)
            block_samples, (reading_end, writing_end) = int(next(job)), os.pipe()
            feeder = threading.Thread(target=_pass_on, args=(job, writing_end), daemon=True)
            feeder.start()
            for block in _decoded_blocks(reading_end, block_samples):
                sys.stdout.buffer.write(pack_message(block))
                sys.stdout.buffer.flush()
            feeder.join()
            sys.stdout.buffer.write(pack_message(b""))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
