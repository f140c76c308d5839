"""The stages that make a model's input: resampled audio, windows and log-mel."""

from collections.abc import AsyncIterable, AsyncIterator, Iterator
from typing import Any, get_args

import numpy as np

from ...codec.arguments import as_number
from ...codec.errors import InputError
from ...codec.packets import Output
from ...codec.types import Floats
from ...detect.log_mel import LogMelStream, MelSettings
from ...detect.resampling import RunResampler
from ...detect.windows import Windower
from ...models.mel_scale import mel_edges_hz
from ..blocks import Block, check_block, check_format
from .runs import block_like, by_run, first_frame

_MAX_WINDOW_S = 3600


class Resample:
    """Gives each stream's audio at `sample_rate`, and with `mono` in one channel. Frames are left out."""

    def __init__(self, sample_rate: int, *, mono: bool = False) -> None:
        self._sample_rate, self._mono = check_format(sample_rate, 1)[0], mono

    def __call__(self, blocks: AsyncIterable[Block]) -> AsyncIterator[Block]:
        return by_run(blocks, lambda first: _ResampledRun(first, self._sample_rate, self._mono))


class _ResampledRun:
    def __init__(self, first: Block, sample_rate: int, mono: bool) -> None:
        self._sample_rate, self._mono = sample_rate, mono
        channels = 1 if mono else first.audio.shape[1]
        self._resampler = RunResampler(first.sample_rate, sample_rate, channels, first.start_sample)
        self._next_sample = self._resampler.start

    def push(self, block: Block) -> list[Block]:
        _check_has(block, "audio", "Resample")
        audio = self._resampler.push(block.audio.mean(axis=1, keepdims=True) if self._mono else block.audio)
        return [self._block(block, audio, is_last=False)] if len(audio) else []

    def flush(self, last: Block) -> list[Block]:
        audio = self._resampler.flush()
        return [self._block(last, audio, last.is_last)] if len(audio) or last.is_last else []

    def _block(self, source: Block, audio: Floats, is_last: bool) -> Block:
        start, self._next_sample = self._next_sample, self._next_sample + len(audio)
        return block_like(source, self._sample_rate, start, audio=audio, is_last=is_last)


class Windows:
    """Gives blocks of exactly `window_s` of the audio, frames or latents, one each `hop_s` of the stream.

    A window that a gap, concealed audio or the end would cut short is left out.
    """

    def __init__(self, window_s: float, hop_s: float | None = None, *, of: Output = "audio") -> None:
        self._window_s = as_number(window_s, "window_s")
        self._hop_s = self._window_s if hop_s is None else as_number(hop_s, "hop_s")
        if not 0 < self._hop_s <= self._window_s <= _MAX_WINDOW_S:
            raise InputError(
                f"window_s is {window_s} and hop_s is {hop_s}; give 0 < hop_s <= window_s <= {_MAX_WINDOW_S}"
            )
        if of not in get_args(Output):
            raise InputError(f"of is {of!r}; choose audio, frames or latents")
        self._of = of

    def __call__(self, blocks: AsyncIterable[Block]) -> AsyncIterator[Block]:
        return by_run(blocks, lambda first: _WindowedRun(first, self._window_s, self._hop_s, self._of))


class _WindowedRun:
    def __init__(self, first: Block, window_s: float, hop_s: float, of: Output) -> None:
        if of != "audio" and not first.frame_samples:
            raise InputError(f"Windows needs {of}, which only a receiver or an archive gives")
        self._of, self._row_samples = of, 1 if of == "audio" else first.frame_samples
        size, hop = (
            max(1, round(span_s * first.sample_rate / self._row_samples)) for span_s in (window_s, hop_s)
        )
        self._windower = Windower(size, hop, first.start_sample if of == "audio" else first_frame(first))

    def push(self, block: Block) -> Iterator[Block]:
        if block.concealed:
            return
        _check_has(block, self._of, "Windows")
        first, step = self._windower.next_window, self._windower.hop * self._row_samples
        for number, window in enumerate(self._windower.push(getattr(block, self._of)), first):
            contents: dict[str, Any] = {self._of: window.copy()}
            if self._of != "audio":
                contents |= {"band_centres_hz": block.band_centres_hz, "frame_samples": block.frame_samples}
            yield block_like(block, block.sample_rate, number * step, **contents)

    def flush(self, last: Block) -> list[Block]:
        return []


class LogMel:
    """Gives librosa's log-mel as the `frames` of blocks without audio. `settings` are `MelSettings`.

    Each unbroken run is one signal, or with `each_block` each block is, as suits windows.
    """

    def __init__(self, *, each_block: bool = False, **settings: Any) -> None:
        for name in settings.keys() - MelSettings.__dataclass_fields__.keys():
            raise InputError(f"{name} is not a setting; give {', '.join(MelSettings.__dataclass_fields__)}")
        self._settings, self._each_block = MelSettings(**settings), each_block
        if self._settings.needs_whole_signal and not each_block:
            raise InputError(
                'top_db and ref="max" depend on a whole signal; add each_block=True, after Windows'
            )

    async def __call__(self, blocks: AsyncIterable[Block]) -> AsyncIterator[Block]:
        if not self._each_block:
            async for block in by_run(blocks, lambda first: _LogMelRun(first, self._settings)):
                yield block
            return
        async for block in blocks:
            _check_has(check_block(block), "audio", "LogMel")
            frames = self._settings.transform(block.audio, block.sample_rate)
            yield _mel_block(block, self._settings, block.start_sample, frames, block.is_last)


class _LogMelRun:
    def __init__(self, first: Block, settings: MelSettings) -> None:
        self._settings, self._next_sample = settings, first.start_sample
        self._stream = LogMelStream(settings, first.sample_rate, first.audio.shape[1])

    def push(self, block: Block) -> list[Block]:
        _check_has(block, "audio", "LogMel")
        return self._blocks(block, self._stream.push(block.audio), is_last=False)

    def flush(self, last: Block) -> list[Block]:
        return self._blocks(last, self._stream.flush(), last.is_last)

    def _blocks(self, source: Block, frames: Floats, is_last: bool) -> list[Block]:
        start, self._next_sample = (
            self._next_sample,
            self._next_sample + len(frames) * self._settings.hop_length,
        )
        return [_mel_block(source, self._settings, start, frames, is_last)] if len(frames) or is_last else []


def _mel_block(
    source: Block, settings: MelSettings, start_sample: int, frames: Floats, is_last: bool
) -> Block:
    edges_hz = mel_edges_hz(
        settings.fmin, settings.fmax or source.sample_rate / 2, settings.n_mels, htk=settings.htk
    )
    centres_hz = edges_hz[1:-1].astype(np.float32)
    return block_like(
        source, source.sample_rate, start_sample, frames=frames, band_centres_hz=centres_hz, is_last=is_last
    )


def _check_has(block: Block, wanted: str, stage: str) -> None:
    """A stream's first packet may have a frame and no audio yet."""
    has_others = len(block.frames) or len(block.latents)
    if has_others and block.start_sample and not (len(getattr(block, wanted)) or block.concealed):
        raise InputError(f'{stage} needs {wanted}, and its input has none; give its source output="{wanted}"')
