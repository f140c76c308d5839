"""The decoder plugins that come with Melwire."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..codec.errors import InputError, ModelError
from ..codec.mdct import _kernel
from ..codec.mdct.streams import records_to_frames
from ..codec.packets import MIN_RATE_HZ, StreamInfo
from ..codec.types import Floats
from . import load_model
from .graphs import open_graph
from .mdct_model import MdctModel
from .plugins import Contract, DecoderPlugin, LengthRule, SourceNeededError, Stream
from .vae import VaeModel


def _name_or_folder(source: Path | None) -> str | Path | None:
    """A source arrives as a path, even when it is a bundled model's name."""
    return source if source is None or source.is_dir() else str(source)


class MdctFrames:
    """A codec's frame decoder: that model's `Decoded.latents`, from a sync point on, to frames in dB."""

    contract = Contract("TCF", Fraction(1), context_rows=7, lookahead_rows=0, length=LengthRule())

    def __init__(self, source: Path | None, device: str, precision: str | None) -> None:
        model = load_model(_name_or_folder(source), device=device, precision=precision)
        if not isinstance(model, MdctModel):
            raise ModelError(
                f"{model.name} is not a pack of Melwire's own codec; "
                "give the source as a bundled codec's name, or a pack that `melwire train` made"
            )
        self._model = model

    def stream(self) -> Stream:
        return _FrameStream(self._model)


class _FrameStream:
    """Learns the number of channels from its first rows."""

    def __init__(self, model: MdctModel) -> None:
        self._model, self._channels = model, 0
        self._decoder: _kernel.Decoder | None = None

    def push(self, rows: NDArray[Any], /) -> Floats:
        if rows.ndim != 3 or self._channels not in (0, rows.shape[1]):
            raise InputError(f"latents must be [T, {self._channels or 'C'}, F], not {list(rows.shape)}")
        if rows.shape[2] != _kernel.RECORD:
            raise InputError(
                f"latents of shape {rows.shape} do not fit; give (frames, channels, {_kernel.RECORD})"
            )
        if self._decoder is None:
            model, self._channels = self._model, rows.shape[1]
            info = StreamInfo(MIN_RATE_HZ, self._channels, 1, model.model_id)  # the records state their bins
            self._decoder = _kernel.Decoder(model.library, info, model.networks(prefers_built_in=True))
        return records_to_frames(self._decoder, rows)

    def flush(self) -> Floats:
        return np.zeros((0, self._channels, len(self._model.band_centres_hz)), np.float32)


def mel_vae(source: Path | None, device: str, precision: str | None) -> DecoderPlugin:
    """The decoder of the bundled mel-vae, or of the VAE pack in the folder `source`."""
    model = load_model(_name_or_folder(source) or "mel-vae", device=device, precision=precision)
    if not isinstance(model, VaeModel):
        raise ModelError(f"{source} is not a VAE pack; give one that `melwire models import` made")
    return model.decoder_plugin


def graph(source: Path | None, device: str, precision: str | None) -> DecoderPlugin:
    if source is None:
        raise SourceNeededError(
            "runs any OpenVINO graph, and reads its contract from the .xml that it is given"
        )
    return open_graph(source, device=device, precision=precision)
