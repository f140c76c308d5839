"""Files and stdout as sinks."""

import contextlib
import logging
import os
from collections.abc import AsyncIterable, Callable, Iterator
from dataclasses import replace
from io import FileIO
from pathlib import Path

import numpy as np

from ...audio import pcm, wav
from ...audio.output_formats import check_output, format_of
from ...audio.writing import create_audio
from ...codec.errors import InputError
from ...codec.types import Floats
from ...storage.atomic import create_growing_file
from ...storage.paths import is_dash
from ..blocks import Block, one_stream
from ..tasks import Worker
from .conform import Conformer

log = logging.getLogger("melwire")


class FileSink:
    """Writes blocks to a file, or to stdout for "-". `raw` names a format without a header, such as "s16le".

    WAV and raw audio are written as they come, and a killed process leaves them readable. A compressed
    file appears when the stream ends. Without `force`, no file is replaced, whenever it appeared.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        raw: str | None = None,
        sample_rate: int | None = None,
        channels: int | None = None,
        force: bool = False,
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"path is {path!r}; give a file's name, or - for stdout")
        self._path, self._force = Path(path), force
        self._is_stdout = is_dash(path)
        self._file_format = "raw" if raw else format_of(path)
        self._sample_format = str(raw or "s16").lower().removesuffix("le")
        check_output(self._file_format, self._sample_format if raw else None, None)
        self._clips = self._file_format in ("wav", "raw", "flac") and not self._sample_format.startswith("f")
        self.clipped_samples = self.replaced_samples = 0  # beyond full scale; not numbers, and written as 0
        self._conformer = Conformer(sample_rate, channels)
        self._next_sample: int | None = None
        self._joined_s = 0.0
        self.is_pipe = self._is_stdout or self._path.is_fifo() or self._path.is_char_device()
        if self._is_stdout and os.isatty(1):
            raise InputError("'-' means stdout, which is a terminal; pipe it somewhere, or name a file")
        if not self.is_pipe and (self._path.is_dir() or not self._path.parent.is_dir()):
            raise InputError(f"cannot write {path}; name a file in a folder that exists")
        if not self.is_pipe and not force and self._path.exists():
            raise InputError(f"{path} exists; add `force=True` to replace it")

    async def __call__(self, blocks: AsyncIterable[Block]) -> None:
        opened = contextlib.ExitStack()
        write: Callable[[Floats], object] | None = None
        with contextlib.closing(Worker("sink")) as worker:
            try:
                async for block in one_stream(blocks):
                    self._note_gap(block)
                    audio = self._counted(self._conformer.convert(self._finite(block)))
                    write = write or await worker.call(lambda: opened.enter_context(self._open()))
                    await worker.call(write, audio)
                if write:
                    await worker.call(write, self._counted(self._conformer.flush()))
            finally:
                self._report()
                if not self.is_pipe:  # a pipe may be stuck, and holds nothing back
                    await worker.call(opened.close)
            await worker.call(opened.close)

    def _note_gap(self, block: Block) -> None:
        if self._next_sample is not None:
            self._joined_s += max(0, block.start_sample - self._next_sample) / block.sample_rate
        self._next_sample = block.start_sample + len(block.audio)

    def _finite(self, block: Block) -> Block:
        if (is_finite := np.isfinite(block.audio)).all():
            return block
        self.replaced_samples += int(np.count_nonzero(~is_finite))
        return replace(block, audio=np.where(is_finite, block.audio, np.float32(0)))

    def _counted(self, audio: Floats) -> Floats:
        if self._clips:
            self.clipped_samples += pcm.count_over_full_scale(audio)
        return audio

    def _report(self) -> None:
        name = "stdout" if self._is_stdout else self._path
        if self.clipped_samples:
            advice = "lower the level, or write floats with `raw=f32le`"
            log.warning(
                "%s: %d samples beyond full scale were clipped; %s", name, self.clipped_samples, advice
            )
        if self._joined_s:
            log.warning("%s: gaps of %.2f s in all between blocks were left out", name, self._joined_s)
        if self.replaced_samples:
            log.warning("%s: %d samples were NaN or infinite, and became 0", name, self.replaced_samples)

    @contextlib.contextmanager
    def _open(self) -> Iterator[Callable[[Floats], object]]:
        rate, channels = self._conformer.format
        if self._file_format not in ("wav", "raw"):
            with create_audio(self._path, rate, channels, force=self._force, rescue=True) as writer:
                yield writer.write
            return
        raw, is_wav = pcm.RawFormat(rate, channels, self._sample_format), self._file_format == "wav"
        # Unbuffered, so that a thread stuck on a pipe holds no lock at exit.
        file = (
            FileIO(1, "w", False) if self._is_stdout else create_growing_file(self._path, force=self._force)
        )
        with file:

            def write(data: bytes) -> None:
                while data:
                    data = data[file.write(data) :]

            header = wav.pack_header(raw, {}, None) if is_wav else b""
            write(header)
            yield lambda audio: write(pcm.to_bytes(audio, raw.sample_format))
            if is_wav and not self.is_pipe:
                data_bytes = file.tell() - len(header)
                file.seek(0)
                write(wav.pack_header(raw, {}, data_bytes))
