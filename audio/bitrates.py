"""A bitrate for Opus, Vorbis or MP3, as libsndfile's compression level, which runs from 0 (largest) to 1."""

import io

import soundfile

from ..codec.errors import InputError
from .mpeg_frames import layer_3_kbps

_OPUS_KBPS = 6, 256  # a channel, at the two ends
_VORBIS_SEARCH_STEPS = 7


def encoder_options(subtype: str, kbps: float, sample_rate: int, channels: int) -> dict[str, object]:
    """Return soundfile's arguments, or raise if the format has no such bitrate."""
    if subtype == "OPUS":
        least, most = (limit * channels for limit in _OPUS_KBPS)
        _check(kbps, least, most, f"Opus with {channels} channel(s)")
        return {"compression_level": (most - kbps) / (most - least)}
    if subtype == "VORBIS":
        return {"compression_level": _vorbis_level(kbps, sample_rate, channels)}
    allowed = layer_3_kbps(sample_rate)
    if kbps not in allowed:
        choices = ", ".join(map(str, allowed))
        raise InputError(f"MP3 at {sample_rate} Hz has no bitrate of {kbps:g} kbps; choose one of {choices}")
    # libsndfile rounds down, and refuses a level of 1.
    level = (allowed[-1] - kbps - 0.5) / (allowed[-1] - allowed[0])
    return {"compression_level": max(0.0, level), "bitrate_mode": "CONSTANT"}


def _check(kbps: float, least: float, most: float, what: str) -> None:
    if not least <= kbps <= most:
        raise InputError(
            f"a bitrate of {kbps:g} kbps is out of range for {what}; choose {least} to {most} kbps"
        )


def _vorbis_level(kbps: float, sample_rate: int, channels: int) -> float:
    """libsndfile sets only Vorbis's quality, so find the one whose header states this nominal bitrate."""

    def nominal_kbps(level: float) -> float:
        file = io.BytesIO()
        soundfile.write(
            file, [[0.0] * channels], sample_rate, "VORBIS", format="OGG", compression_level=level
        )
        header = file.getvalue().partition(b"\1vorbis")[2]
        return int.from_bytes(header[13:17], "little", signed=True) / 1000

    least, most = nominal_kbps(1), nominal_kbps(0)
    if least <= 0:
        raise InputError(
            f"Vorbis has no bitrates at {sample_rate} Hz; add `sample_rate=48000`, or write .opus"
        )
    _check(kbps, int(least), round(most), f"Vorbis with {channels} channel(s) at {sample_rate} Hz")
    low, high = 0.0, 1.0
    for _ in range(_VORBIS_SEARCH_STEPS):
        middle = (low + high) / 2
        low, high = (middle, high) if nominal_kbps(middle) > kbps else (low, middle)
    return (low + high) / 2
