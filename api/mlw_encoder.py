"""Arrays to .mlw bytes."""

import warnings
from collections.abc import Mapping
from typing import NoReturn

from numpy.typing import ArrayLike

from .codec.arguments import as_number, as_samples, as_whole
from .codec.errors import DamageWarning, InputError
from .codec.file_encoder import FileEncoder
from .codec.packets import MAX_PEAK, EncoderSettings
from .files.band_encoder import BandChoosingEncoder
from .files.ultrasound import describe_loss, needs_full_band, with_full_band
from .models import AnyModel, ModelChoice

_FIXED_SETTINGS = frozenset(
    {"sample_rate", "channels", "quality", "packet_ms", "independent", "full_band", "tags", "model"}
    | {"dtx", "cbr"}
)
NOT_FINITE = "NaN or infinite samples were coded as 0"


class EncoderBase:
    """What both public encoders do: refuse what would have no effect, and warn of each loss once."""

    def __init__(self) -> None:
        self._warned: set[str] = set()
        self._flushed = False

    def __setattr__(self, name: str, value: object) -> None:
        if name in _FIXED_SETTINGS:
            raise InputError(f"{name} cannot change in mid-stream, as bitrate can; make a new encoder")
        super().__setattr__(name, value)

    def __reduce__(self) -> NoReturn:
        raise InputError("an encoder cannot be pickled; pickle its model, and make it in the other process")

    def _check_open(self) -> None:
        if self._flushed:
            raise InputError("this stream was flushed, which ends it; make a new encoder for more audio")

    def _warn_of_losses(self, losses: Mapping[str, bool]) -> None:
        for message, has_happened in losses.items():
            if has_happened and message not in self._warned:
                self._warned.add(message)
                warnings.warn(message, DamageWarning, stacklevel=4)


class Encoder(EncoderBase):
    """One stream. The bytes that `push` and `flush` return, joined, are a .mlw file.

    It cannot hear ahead, so by default it codes the full band at any rate over 48 kHz, and at 44.1 and 48 kHz
    if the first packet has ultrasound.
    """

    def __init__(
        self,
        sample_rate: int,
        channels: int = 1,
        *,
        bitrate: float | None = None,
        quality: float | None = None,
        packet_ms: int = 1000,
        independent: bool = False,
        full_band: bool | None = None,
        tags: Mapping[str, str] | None = None,
        model: AnyModel = None,
    ) -> None:
        super().__init__()
        settings = EncoderSettings(
            bitrate, quality, packet_ms, independent, full_band=False if full_band is None else full_band
        )
        shape = as_whole(sample_rate, "sample_rate"), as_whole(channels, "channels")
        loaded, self._reports_ultrasound = ModelChoice(model).load(), full_band is None

        def make(is_wanted: bool) -> FileEncoder:
            chosen = with_full_band(settings, loaded, *shape) if is_wanted and not full_band else settings
            return FileEncoder(loaded, *shape, chosen, tags)

        self._band = BandChoosingEncoder(make, *shape, full_band)

    @property
    def _file(self) -> FileEncoder:
        return self._band.file

    @property
    def bitrate(self) -> float | None:
        """In kbps, or None while a quality is held. A new value applies from the next packet."""
        return self._file.stream.bitrate

    @bitrate.setter
    def bitrate(self, kbps: float) -> None:
        self._file.stream.set_bitrate(as_number(kbps, "bitrate"))

    def push(self, audio: ArrayLike) -> bytes:
        """Take (samples, channels), or (samples,) if mono, of any length."""
        self._check_open()
        return self._checked(self._band.push(as_samples(audio, self._file.info.channels)))

    def flush(self) -> bytes:
        """End the stream."""
        self._check_open()
        self._flushed = True
        data = self._band.flush()
        share = self._band.lost_share() if self._reports_ultrasound else 0.0
        remedy = "give `full_band=True`, with the default model and bitrate"
        return self._checked(data, {describe_loss(share, remedy): share > 0})

    def _checked(self, data: bytes, losses: Mapping[str, bool] | None = None) -> bytes:
        too_loud = (
            f"the audio goes beyond ±{MAX_PEAK:g}, where decoding clips it unless max_peak is raised; "
            "full scale is ±1"
        )
        self._warn_of_losses(
            {
                NOT_FINITE: self._file.stream.replaced_samples > 0,
                too_loud: self._file.peak > MAX_PEAK,
                **(losses or {}),
            }
        )
        return data


def encode(
    audio: ArrayLike,
    sample_rate: int,
    *,
    bitrate: float | None = None,
    quality: float | None = None,
    packet_ms: int = 1000,
    independent: bool = False,
    full_band: bool | None = None,
    tags: Mapping[str, str] | None = None,
    model: AnyModel = None,
) -> bytes:
    """Return a .mlw file of (samples,) or (samples, channels). `bitrate` is in kbps; `quality` is 0 to 10."""
    samples = as_samples(audio)
    encoder = Encoder(
        sample_rate,
        samples.shape[1],
        bitrate=bitrate,
        quality=quality,
        packet_ms=packet_ms,
        independent=independent,
        full_band=full_band,
        tags=tags,
        model=model,
    )
    if full_band is None:
        encoder._band.settle(needs_full_band([samples], encoder._file.info.sample_rate, samples.shape[1]))
    return encoder.push(samples) + encoder.flush()
