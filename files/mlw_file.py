"""A .mlw file that is read like any audio file."""

import contextlib
import io
import os
import sys
import warnings
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

from ..audio import start_time
from ..codec.arguments import as_peak, as_whole
from ..codec.attachments import Attachments, Chapter, CueSheet, Picture
from ..codec.container.reader import Damage, Event, FileReader, Header
from ..codec.errors import DamageWarning, InputError
from ..codec.mdct._kernel import Parser
from ..codec.packets import MAX_PEAK, Output
from ..models import AnyModel, ModelChoice
from .decoded_file import DecodedFile

Rows = NDArray[Any]
_READ_BYTES = 1 << 14
_SEEK_POINTS = 1 << 17  # one a second for 36 hours, and further apart in a longer file
_MAX_SILENT_BYTES = 1 << 28  # that one `read()` without a count makes up for gaps


class _FileBytes:
    """A place in a binary file. A fork shares a descriptor's place, so a plain file does without it."""

    def __init__(self, file: BinaryIO, start: int | None) -> None:
        self._file, self._start, self.position = file, start, 0
        self.size = None if start is None else sys.maxsize
        is_plain = type(getattr(file, "raw", file)) is io.FileIO and type(file) in (
            io.BufferedReader,
            io.FileIO,
        )
        self._reads_in_place = is_plain and hasattr(os, "pread")

    def seek(self, position: int) -> None:
        self.position = position

    def read_some(self) -> bytes:
        if self._start is not None and self._reads_in_place:
            data = os.pread(self._file.fileno(), _READ_BYTES, self._start + self.position)
        else:
            if self._start is not None:
                self._file.seek(self._start + self.position)
            data = getattr(self._file, "read1", self._file.read)(_READ_BYTES)
        self.position += len(data)
        return data

    def events(self, reader: FileReader) -> Iterator[Event]:
        while data := self.read_some():
            yield from reader.push(data)
            self.position += reader.skip_unread()
        yield from reader.flush()


class MlwFile:
    """See `open`. Counts and positions are in rows of the output: samples for audio, and otherwise frames."""

    def __init__(
        self,
        file: BinaryIO,
        owned: bool,
        output: Output,
        model: ModelChoice,
        max_peak: float,
        threads: int | None,
    ) -> None:
        self._file, self._owned, self._output = file, owned, output
        self._start = file.tell() if file.seekable() else None
        self.name: str | None = name if isinstance(name := getattr(file, "name", None), str) else None
        self.closed = False
        self._open_decoding = partial(
            DecodedFile, model=model, output=output, max_peak=max_peak, threads=threads
        )
        # A pipe cannot go back for its pictures.
        decoding = self._open_decoding(_FileBytes(file, self._start), with_attachments=self._start is None)
        assert decoding.decoder.header
        self._header: Header = decoding.decoder.header
        self._info, self._max_peak = decoding.info, max_peak
        self.samplerate, self.channels, self.tags = self._info.sample_rate, self._info.channels, decoding.tags
        self._row_samples = 1 if output == "audio" else self._info.frame_samples
        self._has_row_times = output != "latents" or decoding.model.has_latents_per_frame
        self._index: Parser | None = None
        self._reported: set[int] = set()  # the offsets of damage
        self._warnings: deque[str] = deque()  # that are yet to be given
        self._empty = getattr(decoding.model.packet_decoder(self._info, output).conceal(), output)[:0]
        self._position = self._made_up_bytes = 0
        self._asked_row = 0  # the end of what the caller has asked for
        self._held: list[Rows] = [self._empty]  # decoded, from the position on
        self._blocks: Iterator[Rows] | None = self._rows_of(decoding, 0)  # None after a seek or an exception

    @property
    def frames(self) -> int:
        """The length. Finding it reads the whole file once, without decoding."""
        first_index, end = self._indexed().heard()
        if end is None:
            return 0
        span = self._header.trim.span(self._info, first_index)
        rows = span.samples
        if self._output != "audio":  # one more frame covers the last block
            rows, end = span.frames, -(-end // self._row_samples) + 1
        return max(0, min(rows.stop, end) - rows.start)

    @property
    def start_time(self) -> datetime | None:
        """When the recording began, if its tags or its name say. A time without a zone is taken as local."""
        return start_time.start_time(self.tags, self.name or "", sample_rate=self.samplerate)

    @property
    def tag_values(self) -> dict[str, tuple[str, ...]]:
        """The tags, with the values of a repeated one apart."""
        return self._header.attachments.tag_values(self.tags)

    @property
    def pictures(self) -> tuple[Picture, ...]:
        return self._attachments.pictures

    @property
    def chapters(self) -> tuple[Chapter, ...]:
        return self._attachments.chapters

    @property
    def cue_sheet(self) -> CueSheet | None:
        return self._attachments.cue_sheet

    @cached_property
    def _attachments(self) -> Attachments:
        if self._start is None:
            return self._header.attachments
        self._check_open()
        events = _FileBytes(self._file, self._start).events(FileReader(with_attachments=True))
        header = next(events)
        assert isinstance(header, Header)
        if isinstance(damage := next(events, None), Damage) and not damage.lost:
            warnings.warn(f"at byte {damage.offset}, {damage.reason}", DamageWarning, stacklevel=4)
        return header.attachments

    def tell(self) -> int:
        return self._position

    def seek(self, frames: int, whence: int = os.SEEK_SET) -> int:
        """Move to a row, and return it. What is read there equals the same rows of a full decode."""
        if whence not in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END):
            raise InputError(f"whence is {whence!r}; give os.SEEK_SET, os.SEEK_CUR or os.SEEK_END")
        self._check_open()
        origin = self.frames if whence == os.SEEK_END else self._position if whence == os.SEEK_CUR else 0
        row = origin + as_whole(frames, "frames")
        if 0 <= row - self._position <= sum(map(len, self._held)):
            self._take(row - self._position)
        elif 0 <= row <= self.frames:
            self._held, self._blocks = [self._empty], None
        else:
            raise InputError(f"cannot seek to {row}; give a position from 0 to {self.frames}")
        self._position = self._asked_row = row
        return row

    def read(self, frames: int = -1) -> Rows:
        """Return `frames` rows, or fewer at the end, or by default all that are left.

        A call that raises leaves the position as it was, and the next one goes on from there.
        """
        self._check_open()
        wanted, self._made_up_bytes = as_whole(frames, "frames"), 0
        self._ask_for(wanted)
        count = sum(map(len, self._held))
        while wanted < 0 or count < wanted:
            blocks, self._blocks = self._blocks or self._decode_from(self._position + count), None
            if (block := next(blocks, None)) is not None:
                self._held.append(block)
            self._blocks = blocks
            if block is None:
                break
            count += len(block)
            if wanted < 0 and self._made_up_bytes > _MAX_SILENT_BYTES:
                raise InputError("the file has very long gaps; use blocks(), or give read() a count")
        while self._warnings:
            warnings.warn(self._warnings.popleft(), DamageWarning, stacklevel=2)
        return self._take(count if wanted < 0 else min(count, wanted))

    def _take(self, count: int) -> Rows:
        taken, kept, left = [self._empty], [self._empty], count
        for block in self._held:
            taken.append(block[:left])
            if len(block) > left:
                kept.append(block[left:])
            left -= len(taken[-1])
        rows = np.concatenate(taken)
        self._held, self._position = kept, self._position + count
        return rows

    def blocks(
        self, blocksize: int, overlap: int = 0, frames: int = -1, *, fill_value: float | None = None
    ) -> Iterator[Rows]:
        """Yield the next `frames` rows in blocks. `fill_value` pads the last block to the full size."""
        size, overlap = as_whole(blocksize, "blocksize"), as_whole(overlap, "overlap")
        if not 0 <= overlap < size:
            raise InputError(f"blocksize is {size} and overlap is {overlap}; give 0 <= overlap < blocksize")
        self._ask_for(count := as_whole(frames, "frames"))
        return _BlockIterator(self, self._empty, size, overlap, count, fill_value)

    def close(self) -> None:
        self.closed = True
        if self._owned:
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _ask_for(self, rows: int) -> None:
        self._asked_row = sys.maxsize if rows < 0 else max(self._asked_row, self._position + rows)

    def _check_open(self) -> None:
        if self.closed:
            raise InputError("the file is closed; open it again")

    def _indexed(self) -> Parser:
        if self._index is None:
            self._check_open()
            if not self._has_row_times:
                raise InputError("a VAE's latents can only be read in order; open its frames to seek")
            if self._start is None:
                raise InputError("a pipe has no length and cannot seek; give a file, or only read it")
            reader = FileReader(seek_points=_SEEK_POINTS)
            list(_FileBytes(self._file, self._start).events(reader))
            self._index = reader.parser
        return self._index

    def _decode_from(self, row: int) -> Iterator[Rows]:
        if self._start is None:
            raise InputError("an earlier read of this pipe was broken off, and a pipe cannot be read again")
        index, info, sample = self._indexed(), self._info, row * self._row_samples
        first_index, _ = index.heard()
        start = index.point_before(self._header.trim.span(info, first_index, sample).packets.start)
        resume = (self._header, first_index, *start) if start else None
        source = _FileBytes(self._file, self._start)
        return self._rows_of(
            self._open_decoding(source, start_s=sample / info.sample_rate, resume=resume), row
        )

    def _rows_of(self, decoding: DecodedFile, first_row: int) -> Iterator[Rows]:
        decoder, packets = decoding.decoder, iter(decoding)
        while True:
            decoder.asked_samples = max(0, self._asked_row - first_row) * self._row_samples
            decoded = next(packets, None)
            while decoder.damage:
                damage = decoder.damage.pop(0)
                self._report(damage.offset, damage.reason)
            if decoder.limited_samples:
                self._report(-1, f"samples were cut back to {self._max_peak:g}; raise max_peak")
            if decoded is None:
                return
            rows = getattr(decoded, self._output)
            self._made_up_bytes += rows.nbytes * decoded.concealed
            yield rows

    def _report(self, offset: int, reason: str) -> None:
        if offset not in self._reported:
            self._reported.add(offset)
            self._warnings.append(reason if offset < 0 else f"at byte {offset}, {reason}")


class _BlockIterator:
    """Unlike a generator, it goes on after an exception."""

    def __init__(
        self, file: MlwFile, empty: Rows, size: int, overlap: int, left: int, fill_value: float | None
    ) -> None:
        self._file, self._kept, self._size, self._overlap = file, empty, size, overlap
        self._left, self._fill_value = left, fill_value

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Rows:
        size, kept = self._size, self._kept
        new = self._file.read(size - len(kept) if self._left < 0 else min(self._left, size - len(kept)))
        if not len(new):
            raise StopIteration
        block = np.concatenate([kept, new]) if len(kept) else new
        self._left, self._kept = self._left - len(new), block[size - self._overlap :].copy()
        if self._fill_value is not None and len(block) < size:
            padding = np.full((size - len(block), *block.shape[1:]), self._fill_value, block.dtype)
            block = np.concatenate([block, padding])
        return block


def open(
    file: str | os.PathLike[str] | BinaryIO,
    *,
    output: Output = "audio",
    model: AnyModel | ModelChoice = None,
    max_peak: float = MAX_PEAK,
    threads: int | None = None,
) -> MlwFile:
    """Open a .mlw file, given its path or a binary file object, which stays open afterwards.

    It reads as float32 (samples, channels), or by `output` as frames or latents: (frames, channels, values).
    """
    if output not in ("audio", "frames", "latents"):
        raise InputError(f"unknown output {output!r}; choose audio, frames or latents")
    choice = model if isinstance(model, ModelChoice) else ModelChoice(model)
    if not isinstance(file, str | os.PathLike):
        if isinstance(file, io.TextIOBase) or not all(hasattr(file, name) for name in ("read", "seekable")):
            raise InputError(
                f"file is a {type(file).__name__}; give a path, or a binary file object such as io.BytesIO"
            )
        return MlwFile(file, False, output, choice, as_peak(max_peak), threads)
    with contextlib.ExitStack() as resources:
        opened = MlwFile(
            resources.enter_context(Path(file).open("rb")), True, output, choice, as_peak(max_peak), threads
        )
        resources.pop_all()
    return opened
