"""Choosing a sample format by the sound, for audio that states none."""

import shutil
from collections.abc import Callable, Collection
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..codec.types import Floats
from .pcm_encoder import AudioEncoder

# A second of sound that peaks below this many steps would lose its level, or be rounded to silence.
_LEAST_STEPS = 1.5
_STEPS = {"s16": 2.0**-15, "s24": 2.0**-23, "f32": 0.0}
_COPIED_SAMPLES = 1 << 16


class WideningEncoder:
    """Writes 16 bits until they would clip or silence the sound, and then rewrites the draft with more."""

    def __init__(
        self,
        encoder_for: Callable[[str], AudioEncoder],
        allowed: Collection[str],
        draft: BinaryIO,
        folder: Path,
        sample_rate: int,
    ) -> None:
        self._encoder_for, self._draft, self._folder, self._second = encoder_for, draft, folder, sample_rate
        self._formats = [name for name in _STEPS if name in allowed]  # the one in use, and those still open
        self._encoder, self._has_written = encoder_for(self._formats[0]), False
        self._held: list[Floats] = []

    @property
    def clips(self) -> bool:
        return "f32" not in self._formats

    def write(self, audio: Floats) -> None:
        held_samples = sum(map(len, self._held))
        while held_samples + len(audio) >= self._second:
            rest, audio = audio[: self._second - held_samples], audio[self._second - held_samples :]
            self._write_second(np.concatenate([*self._held, rest]) if held_samples else rest)
            self._held, held_samples = [], 0
        self._held.append(audio.copy())

    def finish(self) -> None:
        if self._held and len(rest := np.concatenate(self._held)):
            # The last moments of a fade are no reason to widen, unless they are all there is.
            self._write_second(rest, may_be_faint=not self._has_written)
        self._encoder.finish()

    def abandon(self) -> None:
        self._encoder.abandon()

    def _write_second(self, audio: Floats, may_be_faint: bool = True) -> None:
        if len(self._formats) > 1 and (needed := self._needed(audio, may_be_faint)) != self._formats[0]:
            self._widen(needed)
        self._encoder.write(audio)
        self._has_written = True

    def _needed(self, audio: Floats, may_be_faint: bool) -> str:
        peak = max(float(audio.max()), -float(audio.min()))
        if peak > 1 and "f32" in self._formats:
            return "f32"
        enough = next(
            (name for name in self._formats if peak >= _LEAST_STEPS * _STEPS[name]), self._formats[-1]
        )
        if enough == self._formats[0] or not may_be_faint:
            return self._formats[0]
        is_sound = np.count_nonzero(audio.any(axis=1)) > len(audio) / 2  # and no trace beside a silence
        return enough if is_sound else self._formats[0]

    def _widen(self, sample_format: str) -> None:
        import soundfile

        self._formats = self._formats[self._formats.index(sample_format) :]
        import tempfile

        with tempfile.TemporaryFile(dir=self._folder) as narrow:
            if self._has_written:
                self._encoder.finish()
                self._draft.seek(0)
                shutil.copyfileobj(self._draft, narrow)
                narrow.seek(0)
            else:
                self._encoder.abandon()
            self._draft.truncate(self._draft.seek(0))
            self._encoder = self._encoder_for(sample_format)
            if self._has_written:
                for block in soundfile.blocks(narrow, _COPIED_SAMPLES, dtype="float32", always_2d=True):
                    self._encoder.write(block)
