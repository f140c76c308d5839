"""Finds and reads what detectors can hear: audio of any format, and .mlw files."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..audio.open_audio import reader_for
from ..audio.source import ByteSource
from ..codec.container.layout import is_mlw
from ..codec.types import Floats
from ..files.decoded_file import DecodedFile
from ..files.recognising import is_audio
from ..models import ModelChoice

_READ_VALUES = 1 << 17
_NO_FRAMES, _NO_BANDS = np.empty((0, 0, 0), np.float32), np.empty(0, np.float32)


def sound_files(folder: Path, on_error: Callable[[Path, OSError], None]) -> list[Path]:
    """Return those under `folder` in order, but for hidden folders, macOS's side files and our own drafts."""
    found = []
    for parent, folders, names in os.walk(
        folder, onerror=lambda error: on_error(Path(error.filename), error)
    ):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith(("._", ".melwire-"))):
            try:
                found += [path] * _holds_sound(path)
            except OSError as error:
                on_error(path, error)
    return sorted(found)


def _holds_sound(path: Path) -> bool:
    if path.exists() and not path.is_file():
        return False
    if path.suffix.lower() == ".mlw" or is_audio(path):
        return True
    with path.open("rb") as file:
        return is_mlw(file.read(8))


class FileStretch(NamedTuple):
    audio: Floats
    sample_rate: int
    start_sample: int
    frames: Floats = _NO_FRAMES
    band_centres_hz: Floats = _NO_BANDS
    frame_samples: int = 0
    concealed: bool = False
    captured_s: None = None


class SoundFile:
    """Audio of any format, or a .mlw file, of which only as much is decoded as is asked for."""

    def __init__(self, source: ByteSource, model: ModelChoice, *, audio: bool, frames: bool) -> None:
        self._coded = self._reader = None
        self.first_sample: int | None = None  # which is not 0 in an archive's segment
        self.samples = 0
        if is_mlw(source.peek(8)):
            self._coded = DecodedFile(
                source, model, "audio" if audio else "frames", threads=1, with_frames=frames
            )
            self.sample_rate, self.tags = self._coded.info.sample_rate, self._coded.tags
        else:
            self._reader = reader_for(source, live=False)
            self.sample_rate, self.tags = self._reader.sample_rate, self._reader.tags

    def __iter__(self) -> Iterator[FileStretch]:
        rate = self.sample_rate
        if self._reader:
            for audio in self._reader.blocks(_READ_VALUES // self._reader.channels):
                yield FileStretch(audio, rate, self.samples)
                self.samples += len(audio)
        if self._coded:
            info = self._coded.info
            centres_hz = self._coded.model.band_centres_hz * np.float32(info.speed)
            for part in self._coded:
                start = part.start_sample
                self.first_sample = start if self.first_sample is None else self.first_sample
                yield FileStretch(
                    part.audio, rate, start, part.frames, centres_hz, info.frame_samples, part.concealed
                )
            self.samples = round(self._coded.duration_s * rate)

    def findings(self) -> tuple[list[str], bool]:
        """Return the warnings, and whether some of the sound is lost."""
        if self._reader:
            return list(self._reader.warnings), self._reader.is_degraded or self._reader.is_partial
        return (self._coded.warnings(), self._coded.is_damaged) if self._coded else ([], False)

    def close(self) -> None:
        if self._reader:
            self._reader.close()
