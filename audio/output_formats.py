"""The formats that audio is written in, and the rates, channels and samples that each can hold."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ..codec.errors import InputError
from ..storage.paths import PathOrDash, is_dash
from . import pcm

MIN_OUTPUT_RATE_HZ, MAX_OUTPUT_RATE_HZ = 1_000, 500_000


class Compressed(NamedTuple):
    kind: str  # libsndfile's names
    subtypes: Mapping[str | None, str]  # by sample format
    rates_hz: tuple[int, ...] = ()  # if only some are allowed
    max_channels: int = 8
    max_rate_hz: int = MAX_OUTPUT_RATE_HZ


COMPRESSED = {
    "flac": Compressed("FLAC", {"u8": "PCM_S8", "s16": "PCM_16", "s24": "PCM_24"}),
    "ogg": Compressed("OGG", {None: "VORBIS"}, max_rate_hz=192_000),  # libvorbis crashes past 200 kHz
    "opus": Compressed("OGG", {None: "OPUS"}, (8_000, 12_000, 16_000, 24_000, 48_000)),
    "mp3": Compressed(
        "MP3",
        {None: "MPEG_LAYER_III"},
        (8_000, 11_025, 12_000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000),
        max_channels=2,
    ),
}
AUDIO_FORMATS = ("wav", *COMPRESSED, "raw")
_SYNONYMS = {"pcm": "raw", "oga": "ogg", "wave": "wav", "rf64": "wav"}


def format_of(path: PathOrDash, known: tuple[str, ...] = AUDIO_FORMATS) -> str:
    """Return the format that the extension names. Stdout, pipes and devices get WAV."""
    extension = Path(path).suffix.lower().removeprefix(".")
    extension = _SYNONYMS.get(extension, extension)
    if extension in known:
        return extension
    if is_dash(path) or Path(path).is_fifo() or Path(path).is_char_device():
        return "wav"
    raise InputError(f"the name {path} does not say what to write; end it in .{', .'.join(known)}")


def check_output(
    file_format: str, sample_format: str | None, output_rate: int | None, bitrate: float | None = None
) -> None:
    """Raise if no audio at all could be written with these settings."""
    compressed = COMPRESSED.get(file_format)
    allowed = sample_formats(file_format)
    if sample_format is not None and sample_format not in allowed:
        fix = (
            f"choose {', '.join(allowed[:-1])} or {allowed[-1]}" if allowed else "leave the sample format out"
        )
        raise InputError(f".{file_format} files cannot hold {sample_format} samples; {fix}")
    if bitrate is not None and allowed:
        raise InputError(
            f".{file_format} files have no bitrate to choose; write .opus, .ogg or .mp3, or leave it out"
        )
    if output_rate is None:
        return
    max_rate_hz = compressed.max_rate_hz if compressed else MAX_OUTPUT_RATE_HZ
    if not MIN_OUTPUT_RATE_HZ <= output_rate <= max_rate_hz:
        raise InputError(
            f"a rate of {output_rate} Hz is out of range; choose {MIN_OUTPUT_RATE_HZ} to {max_rate_hz}"
        )
    if compressed and compressed.rates_hz and output_rate not in compressed.rates_hz:
        rates = ", ".join(map(str, compressed.rates_hz))
        raise InputError(f".{file_format} files cannot be at {output_rate} Hz; choose one of {rates}")


def max_channels(file_format: str) -> int:
    return COMPRESSED[file_format].max_channels if file_format in COMPRESSED else 0xFFFF


def nearest_rate(file_format: str, sample_rate: int) -> int:
    """Return the rate, or the format's next above it, or its highest."""
    if (compressed := COMPRESSED.get(file_format)) is None:
        return sample_rate
    rate = min(sample_rate, compressed.max_rate_hz)
    return next((hz for hz in compressed.rates_hz if hz >= rate), max(compressed.rates_hz, default=rate))


def sample_formats(file_format: str) -> tuple[str, ...]:
    """Narrowest first. A lossy format has none."""
    compressed = COMPRESSED.get(file_format)
    return tuple(filter(None, compressed.subtypes)) if compressed else pcm.WRITABLE_FORMATS
