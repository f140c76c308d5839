"""What a VAE pack's manifest says. It is outside data: numbers and file names, each one checked."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ...codec.errors import ModelError
from ...codec.types import Floats
from .mel import FrontEnd

MAX_FEATURES = 8192  # latent values in a row


class Fields:
    """One table of a JSON document, read with its types and ranges checked."""

    def __init__(self, table: object, place: str) -> None:
        if not isinstance(table, Mapping):
            raise ModelError(f"{place} must be a table; import the model again")
        self._table, self._place = table, place

    def refuse(self, key: str, wanted: str) -> ModelError:
        return ModelError(f"{self._place}: {key} must be {wanted}, not {str(self._table.get(key))[:40]}")

    def table(self, key: str) -> "Fields":
        return Fields(self._table.get(key), f"{self._place}: {key}")

    def text(self, key: str, default: str | None = None) -> str:
        value = self._table.get(key, default)
        if not isinstance(value, str):
            raise self.refuse(key, "text")
        return value

    def integer(self, key: str, low: int, high: int) -> int:
        value = self._table.get(key)
        if type(value) is not int or not low <= value <= high:
            raise self.refuse(key, f"a whole number from {low} to {high}")
        return value

    def number(self, key: str, low: float, high: float) -> float:
        value = self._table.get(key)
        if not isinstance(value, int | float) or not low <= value <= high:
            raise self.refuse(key, f"a number from {low:g} to {high:g}")
        return float(value)

    def numbers(self, key: str, counts: range | tuple[int, ...], low: float, high: float) -> tuple[Any, ...]:
        """Read a list whose length is among `counts`; of whole numbers if the limits are."""
        values, kinds = self._table.get(key), (int,) if isinstance(low, int) else (int, float)
        if not (
            isinstance(values, list | tuple)
            and len(values) in counts
            and all(type(value) in kinds and low <= value <= high for value in values)
        ):
            sizes = " or ".join(map(str, counts)) if isinstance(counts, tuple) else f"up to {counts[-1]}"
            raise self.refuse(key, f"a list of {sizes} numbers from {low:g} to {high:g}")
        return tuple(values)


def read_front_end(fields: Fields) -> FrontEnd:
    rate_hz, fft_samples = (
        fields.integer("sample_rate", 8000, 96_000),
        fields.integer("fft_samples", 32, 8192),
    )
    if fft_samples % 2:
        raise fields.refuse("fft_samples", "even")
    low_hz = fields.number("low_hz", 0, rate_hz / 2 - 100)
    return FrontEnd(
        rate_hz,
        fft_samples,
        fields.integer("hop_samples", max(16, fft_samples // 32), fft_samples // 2),
        fields.integer("bands", 1, 1024),
        low_hz,
        fields.number("high_hz", low_hz + 100, rate_hz / 2),
        fields.number("floor", 1e-20, 1),
    )


@dataclass(frozen=True)
class Image:
    """How spectrograms become a VAE's input: image channel c is audio channel `channel_map[c]` of a group."""

    channel_map: tuple[int, ...]
    centre: float = 0.0  # the VAE sees (log-mel - centre) / spread
    spread: float = 1.0

    @classmethod
    def read(cls, fields: Fields) -> "Image":
        channel_map = fields.numbers("channel_map", range(1, 17), 0, 7)
        if set(channel_map) != set(range(max(channel_map) + 1)):
            raise fields.refuse("channel_map", "a list that uses every audio channel from 0 up")
        return cls(channel_map, fields.number("centre", -1e3, 1e3), fields.number("spread", 1e-3, 1e3))

    @property
    def group_size(self) -> int:
        return max(self.channel_map) + 1

    def groups(self, channels: int) -> int:
        return math.ceil(channels / self.group_size)

    def _sources(self, channels: int) -> Any:
        """Return the audio channel of each (group, image channel); a short last group repeats its last."""
        starts = np.arange(self.groups(channels))[:, None] * self.group_size
        return np.minimum(starts + self.channel_map, channels - 1)

    def from_mel(self, mel: Floats) -> Floats:
        """(channels, rows, bands) to (groups, image channels, rows, bands)."""
        images: Floats = (mel[self._sources(len(mel))] - self.centre) / self.spread
        return images

    def to_mel(self, images: Floats, channels: int) -> Floats:
        sources = self._sources(channels)
        scaled = np.stack([images[sources == channel].mean(0) for channel in range(channels)])
        mel: Floats = scaled * self.spread + self.centre
        return mel


@dataclass(frozen=True)
class Latents:
    """Feature `columns * channel + column` is quantised as (latent - mean) / std, in steps of `step`."""

    channels: int
    columns: int
    time_stride: int  # mel rows for each latent row
    mean: tuple[float, ...]  # one value, or one for each feature
    std: tuple[float, ...]
    step: float

    @classmethod
    def read(cls, fields: Fields) -> "Latents":
        channels = fields.integer("channels", 1, MAX_FEATURES)
        columns = fields.integer("columns", 1, MAX_FEATURES // channels)
        counts = (1, channels * columns)
        return cls(
            channels,
            columns,
            fields.integer("time_stride", 1, 64),
            fields.numbers("mean", counts, -1e6, 1e6),
            fields.numbers("std", counts, 1e-9, 1e6),
            fields.number("step", 1e-12, 1e6),
        )

    @property
    def features(self) -> int:
        return self.channels * self.columns

    def to_steps(self, latents: Floats) -> Floats:
        """(groups, channels, rows, columns) to (rows, groups, features); a log-variance is left behind."""
        rows = latents[:, : self.channels].transpose(2, 0, 1, 3).reshape(-1, len(latents), self.features)
        steps: Floats = ((rows - np.array(self.mean)) / np.array(self.std) / self.step).astype(np.float32)
        return steps

    def from_steps(self, steps: Any) -> Floats:
        rows = (steps * self.step * np.array(self.std) + np.array(self.mean)).astype(np.float32)
        latents: Floats = rows.reshape(*steps.shape[:2], self.channels, self.columns).transpose(1, 2, 0, 3)
        return latents


@dataclass(frozen=True)
class VaeDecoding:
    """The decoder's plugin, and how far ahead of its sound a packet's latents must run."""

    plugin: str
    file: str  # empty for a plugin that needs none
    vocoder: str  # empty for Griffin-Lim
    lookahead_rows: int  # latent rows
    margin_rows: int  # mel rows each side of a segment that is turned into audio

    @classmethod
    def read(cls, fields: Fields) -> "VaeDecoding":
        return cls(
            fields.text("plugin"),
            fields.text("file", ""),
            fields.text("vocoder", ""),
            fields.integer("lookahead_rows", 0, 4096),
            fields.integer("margin_rows", 2, 4096),
        )


@dataclass(frozen=True)
class Spec:
    front_end: FrontEnd
    image: Image
    latents: Latents
    decoding: VaeDecoding

    @classmethod
    def read(cls, manifest: object, place: str) -> "Spec":
        fields = Fields(manifest, place)
        return cls(
            read_front_end(fields.table("front_end")),
            Image.read(fields.table("image")),
            Latents.read(fields.table("latents")),
            VaeDecoding.read(fields.table("decoding")),
        )

    @property
    def latent_rows_per_s(self) -> float:
        return self.front_end.sample_rate / self.front_end.hop_samples / self.latents.time_stride

    def fields(self) -> dict[str, Any]:
        return asdict(self)
