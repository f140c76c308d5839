"""A .mlw file that is read like any audio file."""

import contextlib
import io
import os
import sys
import warnings
from collections import deque
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np
from numpy.typing import NDArray

from ..audio import start_time
from ..audio.source import BLOCK_BYTES
from ..codec.arguments import as_peak, as_whole
from ..codec.container.reader import Damage, Event, FileReader, Header, Interval
from ..codec.container.trim import Span
from ..codec.errors import DamageWarning, InputError
from ..codec.packets import MAX_PEAK, Decoded, Output
from ..codec.timeline import HISTORY_FRAMES, Timeline
from ..models import AnyModel, ModelChoice
from .cores import read_ahead_on
from .seek_index import SeekIndex

Rows = NDArray[Any]
_READ_BYTES = 1 << 14
_MAX_SILENT_BYTES = 1 << 28  # that one `read()` without a count makes up for gaps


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
        self._file, self._owned, self._output, self._max_peak = file, owned, output, max_peak
        self._threads, self._asked_row = threads, 0  # the end of what the caller has asked for
        read_ahead_on(threads)  # refuses a wrong count now
        self._start = file.tell() if file.seekable() else None
        self.name: str | None = name if isinstance(name := getattr(file, "name", None), str) else None
        self.closed = False
        # A forked process shares the descriptor's position, so a plain file is read without it.
        is_plain = type(getattr(file, "raw", file)) is io.FileIO and type(file) in (
            io.BufferedReader,
            io.FileIO,
        )
        self._reads_in_place = is_plain and self._start is not None and hasattr(os, "pread")
        events = self._events(0)
        header = next(events)
        assert isinstance(header, Header)
        self._info, self._model = header.info, model.for_stream(header.info)
        self.samplerate, self.channels, self.tags = header.info.sample_rate, header.info.channels, header.tags
        self._trim = header.trim
        self._has_row_times = output != "latents" or self._model.has_latents_per_frame
        self._index: SeekIndex | None = None
        self._first_packet: int | None = None  # that is heard
        self._reported: set[int] = set()  # the offsets of damage
        self._warnings: deque[str] = deque()  # that are yet to be given
        self._empty = getattr(self._model.packet_decoder(self._info, output).conceal(), output)[:0]
        self._position = self._made_up_bytes = 0
        self._held: list[Rows] = [self._empty]  # decoded, from the position on
        self._blocks: Iterator[Rows] | None = self._decode(
            events, 0, 0
        )  # None once an exception has ended it

    @property
    def frames(self) -> int:
        """The length. Finding it reads the whole file once, without decoding."""
        last, info = self._indexed().last, self._info
        if last is None or self._first_packet is None:
            return 0
        end_frame = last.index * info.packet_frames + info.frames_in(last.tail_samples)
        rows = self._rows()
        return len(
            range(rows.start, min(rows.stop, info.end_sample(last) if self._output == "audio" else end_frame))
        )

    @property
    def start_time(self) -> datetime | None:
        """When the recording began, if its tags or its name say. A time without a zone is taken as local."""
        return start_time.start_time(self.tags, self.name or "", sample_rate=self.samplerate)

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

    def _events(self, offset: int, read_bytes: int = _READ_BYTES) -> Iterator[Event]:
        reader = FileReader()
        while data := self._read_at(offset, read_bytes):
            offset += len(data)
            yield from reader.push(data)
            offset += 0 if self._start is None else reader.skip_unread()
        yield from reader.flush()

    def _read_at(self, offset: int, size: int) -> bytes:
        if self._start is not None:
            if self._reads_in_place:
                return os.pread(self._file.fileno(), size, self._start + offset)
            self._file.seek(self._start + offset)
        return getattr(self._file, "read1", self._file.read)(size)

    def _indexed(self) -> SeekIndex:
        if self._index is None:
            self._check_open()
            if not self._has_row_times:
                raise InputError("a VAE's latents can only be read in order; open its frames to seek")
            if self._start is None:
                raise InputError("a pipe has no length and cannot seek; give a file, or only read it")
            self._index = SeekIndex(map(self._noting_start, self._events(0, BLOCK_BYTES)))
        return self._index

    def _noting_start(self, event: Event) -> Event:
        if self._first_packet is None and isinstance(event, Damage) and event.lost:
            self._first_packet = event.lost.start
        elif self._first_packet is None and isinstance(event, Interval) and not event.pre_roll:
            self._first_packet = event.packets[0].index
        return event

    def _span(self) -> Span:
        return self._trim.span(self._info, self._first_packet or 0)

    def _rows(self) -> range:
        """The file's rows, on its stream's timeline."""
        return self._span().samples if self._output == "audio" else self._span().frames

    def _packet_at(self, row: int) -> int:
        if not self._has_row_times:
            return self._span().packets.start + row
        info, at = self._info, self._rows().start + row
        return (
            (at + info.frame_samples) // info.packet_samples
            if self._output == "audio"
            else at // info.packet_frames
        )

    def _decode_from(self, row: int) -> Iterator[Rows]:
        if self._start is None:
            raise InputError("an earlier read of this pipe was broken off, and a pipe cannot be read again")
        offset = self._indexed().offset_for(self._packet_at(row), HISTORY_FRAMES / self._info.packet_frames)
        return self._decode(self._events(offset), offset, row)

    def _decode(self, events: Iterator[Event], offset: int, row: int) -> Iterator[Rows]:
        """Yield the output from `row` on, given the events from the byte `offset`."""
        output, at, wanted = self._output, 0, None
        timeline = Timeline(
            self._model, self._info, output, max_peak=self._max_peak, with_frames=output != "audio"
        )
        for count, decoded in enumerate(self._decoded(timeline, events, offset, row), 1):
            rows = getattr(decoded, output)
            self._made_up_bytes += rows.nbytes * decoded.concealed
            if not self._has_row_times:
                yield rows
                if count >= len(self._span().packets):
                    return
                continue
            if wanted is None:
                wanted = self._rows()[row:]
                at = (
                    decoded.start_sample
                    if output == "audio"
                    else self._packet_at(row) * self._info.packet_frames
                )
            yield rows[max(0, wanted.start - at) : max(0, wanted.stop - at)]
            if (at := at + len(rows)) >= wanted.stop:
                return

    def _decoded(
        self, timeline: Timeline, events: Iterator[Event], offset: int, row: int
    ) -> Iterator[Decoded]:
        has_interval = not offset  # a reader that starts midway takes all before for lost
        ahead = read_ahead_on(self._threads)
        if self._start is not None:  # a pipe would wait
            events = ahead.feeding(events, self._info, lambda: self._packet_at(self._asked_row))
        for event in events:
            has_interval |= isinstance(event, Interval)
            if isinstance(event, Header) or not has_interval:
                continue
            self._noting_start(event)
            wanted = self._packet_at(row)
            if isinstance(event, Damage):
                if event.lost.stop > wanted or not event.lost:
                    self._report(offset + event.offset, event.reason)
                if event.lost.stop > wanted:
                    timeline.skip_to(wanted)
                    yield from timeline.conceal_until(event.lost.stop, event.tail_samples)
                continue
            for packet in event.packets:
                if event.pre_roll or packet.index < wanted:
                    timeline.pre_roll(packet, ahead.take(timeline, packet))
                    continue
                timeline.skip_to(wanted)
                for decoded in timeline.push(packet, ahead.take(timeline, packet)):
                    if decoded.error:
                        self._report(offset + event.offset, decoded.error)
                    if timeline.limited_samples:
                        self._report(-1, f"samples were cut back to {self._max_peak:g}; raise max_peak")
                    yield decoded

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
