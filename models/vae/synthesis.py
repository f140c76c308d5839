"""Log-mel rows to sound, by a pack's vocoder graph or by librosa's Griffin-Lim."""

from math import ceil, gcd
from typing import Protocol

import numpy as np
import soxr

from ...codec.errors import ModelError
from ...codec.types import Floats
from ..graphs import Graph, shape_text
from .mel import FrontEnd

FADE_ROWS = 1  # each packet's audio is made alone, and cross-faded over this
GRIFFIN_LIM_ROUNDS, UNMIXING_ROUNDS = 32, 8


class Synthesiser(Protocol):
    rate_hz: int
    row_samples: int
    coherent: bool  # two overlapping segments agree in phase

    def render(self, mel: Floats, seed: int) -> Floats:
        """Turn (channels, rows, bands) into (channels, samples), whose first sample stands at row 0."""


def griffin_lim_margin_rows(front_end: FrontEnd) -> int:
    return ceil(front_end.fft_samples / 2 / front_end.hop_samples) + FADE_ROWS + 1


class GriffinLim:
    coherent = False

    def __init__(self, front_end: FrontEnd) -> None:
        try:
            from librosa import griffinlim
        except ImportError as error:
            raise ModelError(
                "this pack has no vocoder, so its audio needs librosa, though its frames and latents "
                "do not; in Melwire's checkout, run: pip install '.[griffinlim]'"
            ) from error
        self._griffin_lim, self._front_end = griffinlim, front_end
        self.rate_hz, self.row_samples = front_end.sample_rate, front_end.hop_samples
        self._filters = front_end.filters.astype(np.float32)
        self._shares = self._filters / np.maximum(self._filters.sum(0), 1e-12)

    def render(self, mel: Floats, seed: int) -> Floats:
        target = np.exp(mel)
        bins = np.ones((*mel.shape[:2], self._filters.shape[1]), np.float32)
        for _ in range(UNMIXING_ROUNDS):  # towards non-negative bins that have these bands
            bins *= (target / np.maximum(bins @ self._filters.T, 1e-20)) @ self._shares
        audio: Floats = self._griffin_lim(
            bins.swapaxes(1, 2),
            n_iter=GRIFFIN_LIM_ROUNDS,
            hop_length=self.row_samples,
            random_state=seed % 2**32,
        )
        return audio


class Vocoder:
    """A graph from [B, C, T, F], or [B, C * F, T], to [B, channels, samples].

    If it gives as many channels as it takes, audio channels go through it in groups of that size. Otherwise
    it would mix them, so each goes through alone, on all of its inputs, and comes back on its first output.
    """

    coherent = True

    def __init__(self, graph: Graph, front_end: FrontEnd) -> None:
        self.graph, contract = graph, graph.contract
        inputs = graph.input_shape[1] or 1
        if contract.layout == "BCTF":
            self.input_channels, fits = inputs, graph.input_shape[3] in (None, front_end.bands)
        else:
            self.input_channels, fits = inputs // front_end.bands, inputs % front_end.bands == 0
        self.output_channels = graph.output_shape[1] or 0
        self.row_samples = contract.stride.denominator
        self.rate_hz, spare = divmod(self.row_samples * front_end.sample_rate, front_end.hop_samples)
        gives_audio = len(graph.output_shape) == 3 and self.output_channels and self.row_samples > 1
        if not fits or spare or not gives_audio:
            raise ModelError(
                f"the vocoder takes {shape_text(graph.input_shape, contract.layout)} to "
                f"{shape_text(graph.output_shape, 'BCTF')}; it must take {front_end.bands} mel bands "
                "a channel to [B, channels, samples], at a whole number of samples a second"
            )
        self.margin_rows = max(contract.context_rows, contract.lookahead_rows) + FADE_ROWS + 2

    def render(self, mel: Floats, seed: int) -> Floats:
        channels, rows, bands = mel.shape
        together = self.input_channels if self.input_channels == self.output_channels else 1
        sources = np.arange(channels + -channels % together).repeat(self.input_channels // together)
        groups: Floats = mel.take(sources, 0, mode="clip").reshape(-1, self.input_channels, rows, bands)
        if self.graph.contract.layout == "BCT":
            groups = groups.swapaxes(2, 3).reshape(len(groups), -1, rows)
        audio = self.graph.run(groups)[:, :together]
        return audio.reshape(-1, audio.shape[-1])[:channels]


class OverlapAdd:
    """Makes one stream's audio a segment at a time, at the stream's own sample rate, and cross-fades them."""

    def __init__(self, synthesiser: Synthesiser, rate_hz: int) -> None:
        self._synthesiser, self._rate_hz = synthesiser, rate_hz
        self._fade_samples = FADE_ROWS * synthesiser.row_samples * rate_hz // synthesiser.rate_hz
        self._overlap: Floats | None = None

    def reset(self) -> None:
        self._overlap = None

    def segment(self, mel: Floats, first_row: int, start_sample: int, end_sample: int) -> Floats:
        """Return (samples, channels) from mel rows that reach past both ends."""
        synthesiser, count = self._synthesiser, end_sample - start_sample
        if isinstance(synthesiser, Vocoder) and first_row < 0:  # it pads the stream's start in its own way
            mel, first_row = mel[:, -first_row:], 0
        audio = synthesiser.render(mel, start_sample).T
        origin = first_row * synthesiser.row_samples
        if synthesiser.rate_hz != self._rate_hz:
            # Begin where both rates have a sample, so that no fraction of one is lost.
            early = origin % (synthesiser.rate_hz // gcd(synthesiser.rate_hz, self._rate_hz))
            audio = soxr.resample(np.pad(audio, ((early, 0), (0, 0))), synthesiser.rate_hz, self._rate_hz)
            origin = (origin - early) * self._rate_hz // synthesiser.rate_hz
        wanted = start_sample - origin + np.arange(count + self._fade_samples)
        audio = np.nan_to_num(audio.take(wanted, 0, mode="clip"), posinf=0, neginf=0)
        if self._overlap is not None:
            turn = np.pi / 2 * (np.arange(self._fade_samples)[:, None] + 0.5) / self._fade_samples
            power = 2 if synthesiser.coherent else 1  # unrelated phases add in power, not in amplitude
            audio[: self._fade_samples] *= np.sin(turn) ** power
            audio[: self._fade_samples] += self._overlap * np.cos(turn) ** power
        self._overlap = audio[count:]
        return audio[:count]
