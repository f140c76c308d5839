"""The bytes of a .mlw file to arrays."""

import io
import math
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from .codec.arguments import as_bytes, as_number, as_peak
from .codec.errors import DamageWarning, InputError, MelwireError
from .codec.file_decoder import FileDecoder, MakeLookahead
from .codec.packets import MAX_PEAK, Decoded, Output
from .codec.types import Floats
from .files.read_ahead import read_ahead_on
from .models import AnyModel, ModelChoice

Source = bytes | str | os.PathLike[str] | BinaryIO

# A few bytes can state a day of silence. Real sound, even at the lowest bitrate, stays under this ratio.
_FREE_SAMPLES, _SAMPLES_PER_BYTE = 1 << 28, 1024
_MAX_SECONDS = 1e9
_READ_BYTES = 1 << 18


def _as_seconds(value: object, name: str) -> float:
    if not (seconds := as_number(value, name)) >= 0:
        raise InputError(f"{name} is {value!r}; give 0 or more seconds")
    return min(seconds, _MAX_SECONDS)


class _Arrays:
    """Joins a FileDecoder's packets into arrays of a bounded size, and warns of what was lost."""

    def __init__(
        self,
        output: Output,
        wait_for_checksum: bool,
        model: AnyModel,
        max_peak: float,
        max_duration: float | None,
        start: float = 0,
        duration: float | None = None,
        read_ahead: MakeLookahead = None,
    ) -> None:
        if output not in ("audio", "frames", "latents"):
            raise InputError(f"unknown output {output!r}; choose audio, frames or latents")
        self._output, self._max_peak = output, as_peak(max_peak)
        self._max_s = None if max_duration is None else _as_seconds(max_duration, "max_duration")
        self.file = FileDecoder(
            ModelChoice(model),
            output,
            wait_for_checksum,
            start_s=_as_seconds(start, "start"),
            duration_s=None if duration is None else _as_seconds(duration, "duration"),
            max_peak=self._max_peak,
            with_frames=output != "audio",
            read_ahead=read_ahead,
        )
        self._waiting: list[Iterator[Decoded]] = []
        self._parts: list[NDArray[Any]] = []
        self._bytes = 0  # behind both
        self._damage_warned, self._peak_warned = 0, False
        self._empty: NDArray[Any] | None = None

    def add(self, data: bytes | None) -> None:
        """None says that no more bytes will come."""
        self._waiting.append(self.file.flush() if data is None else self.file.push(data))
        self._bytes += len(data or b"")
        if samples := self.file.waiting_samples:
            assert self.file.header
            info = self.file.header.info
            usual_s = max(_FREE_SAMPLES, _SAMPLES_PER_BYTE * self._bytes) / info.channels / info.sample_rate
            max_s = usual_s if self._max_s is None else self._max_s
            if samples > max_s * info.sample_rate:
                raise InputError(
                    f"these bytes decode to {math.ceil(samples / info.sample_rate)} s or more, and "
                    f"max_duration is {max_s:.0f} s; raise it, or read in pieces with melwire.open"
                )

    def decode(self) -> None:
        for pushed in self._waiting:
            for decoded in pushed:
                self._parts.append(getattr(decoded, self._output))
        self._waiting.clear()

    def take(self, stacklevel: int) -> NDArray[Any]:
        self.decode()
        file, parts, self._parts, self._bytes = self.file, self._parts, [], 0
        while self._damage_warned < len(file.damage):
            damage, self._damage_warned = file.damage[self._damage_warned], self._damage_warned + 1
            warnings.warn(f"at byte {damage.offset}, {damage.reason}", DamageWarning, stacklevel + 1)
        if file.limited_samples and not self._peak_warned:
            self._peak_warned = True
            message = f"samples were clipped to ±{self._max_peak:g}; if the audio is so loud, raise max_peak"
            warnings.warn(message, DamageWarning, stacklevel + 1)
        if not parts:
            return self._nothing()
        return parts[0] if len(parts) == 1 and parts[0].flags.writeable else np.concatenate(parts)

    def _nothing(self) -> NDArray[Any]:
        header, model = self.file.header, self.file.model
        if self._empty is None and header and model:
            self._empty = getattr(model.packet_decoder(header.info, self._output).conceal(), self._output)[:0]
        if self._empty is None:
            return np.empty((0, 1) if self._output == "audio" else (0, 1, 0), np.float32)
        return self._empty


class Decoder:
    """One stream. `push` and `flush` return what is ready of the chosen `output`.

    Audio is (samples, channels); frames and latents are (frames, channels, values). A packet is decoded as
    soon as it is whole, unless `wait_for_checksum` holds it for up to a second, until damage would show.
    """

    def __init__(
        self,
        *,
        output: Output = "audio",
        wait_for_checksum: bool = False,
        model: AnyModel = None,
        max_peak: float = MAX_PEAK,
        max_duration: float | None = None,
    ) -> None:
        self._arrays = _Arrays(output, wait_for_checksum, model, max_peak, max_duration)
        self._file, self._flushed = self._arrays.file, False

    @property
    def sample_rate(self) -> int | None:
        """None until the header has come, like `channels`."""
        return self._file.header.info.sample_rate if self._file.header else None

    @property
    def channels(self) -> int | None:
        return self._file.header.info.channels if self._file.header else None

    @property
    def tags(self) -> dict[str, str]:
        return dict(self._file.header.tags) if self._file.header else {}

    def push(self, data: bytes) -> NDArray[Any]:
        self._add(data)
        return self._arrays.take(stacklevel=2)

    @staticmethod
    def push_many(decoders: Sequence["Decoder"], pieces: Sequence[bytes]) -> list[NDArray[Any]]:
        """Return what each decoder's `push` of its piece would.

        If a stream's bytes are refused, the others keep theirs, and give that audio in their next call.
        """
        if len(decoders) != len(pieces) or len(set(decoders)) < len(decoders):
            raise InputError("give each decoder once, and one piece of bytes for each, which may be empty")
        errors = []
        for number, (decoder, piece) in enumerate(zip(decoders, pieces, strict=True)):
            try:
                decoder._add(piece)
                decoder._arrays.decode()
            except MelwireError as error:
                errors.append(type(error)(f"decoders[{number}]: {error}"))
        if errors:
            raise errors[0]
        taken = []
        for decoder in decoders:  # a comprehension would count towards the warnings' stack level
            taken.append(decoder._arrays.take(stacklevel=2))
        return taken

    def _add(self, data: bytes) -> None:
        if (data := as_bytes(data, "data")) and self._flushed:
            raise InputError("this stream was flushed, which ends it; make a new decoder for more bytes")
        self._arrays.add(data)

    def flush(self) -> NDArray[Any]:
        """Say that no more bytes will come."""
        self._arrays.add(b"" if self._flushed else None)
        self._flushed = True
        return self._arrays.take(stacklevel=2)


def _pieces(source: Source, skip_unread: Callable[[], int]) -> Iterator[bytes]:
    try:
        if isinstance(source, str | os.PathLike):
            with Path(source).open("rb") as file:
                yield from _pieces(file, skip_unread)
        elif isinstance(source, bytes) or not hasattr(source, "read"):
            yield as_bytes(source, "data")
        else:
            while data := source.read(_READ_BYTES):
                yield as_bytes(data, "what the file gave")
                if isinstance(source, io.IOBase) and source.seekable() and (unread := skip_unread()):
                    source.seek(unread, os.SEEK_CUR)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot read the file: {error}; give a .mlw file's path or its bytes") from error


def _decode_all(source: Source, arrays: _Arrays) -> NDArray[Any]:
    for data in chain(_pieces(source, arrays.file.skip_unread), [None]):
        arrays.add(data)
        if arrays.file.has_read_slice:
            break
        if not arrays.file.waiting_samples:  # what comes before a slice need not be held
            arrays.decode()
    return arrays.take(stacklevel=3)


def decode(
    data: Source,
    start: float = 0,
    duration: float | None = None,
    *,
    model: AnyModel = None,
    max_peak: float = MAX_PEAK,
    max_duration: float | None = None,
    threads: int | None = None,
) -> tuple[Floats, int]:
    """Return float32 (samples, channels) and the sample rate, from bytes or a file. Times are in seconds."""
    arrays = _Arrays("audio", True, model, max_peak, max_duration, start, duration, read_ahead_on(threads))
    audio = _decode_all(data, arrays)
    assert arrays.file.header
    return audio, arrays.file.header.info.sample_rate


def decode_frames(
    data: Source, *, model: AnyModel = None, max_duration: float | None = None, threads: int | None = None
) -> Floats:
    """Return the base layer's spectrogram: (frames, channels, bands) in dB, 50 frames a second."""
    return _decode_all(
        data, _Arrays("frames", True, model, MAX_PEAK, max_duration, read_ahead=read_ahead_on(threads))
    )


def decode_latents(
    data: Source, *, model: AnyModel = None, max_duration: float | None = None, threads: int | None = None
) -> NDArray[np.int16]:
    """Return the base layer's integers: (frames, channels, values)."""
    return _decode_all(
        data, _Arrays("latents", True, model, MAX_PEAK, max_duration, read_ahead=read_ahead_on(threads))
    )
