"""The settings of `melwire encode` and `melwire decode`."""

from dataclasses import dataclass

from .common import BITRATE, CHANNELS, PACKET_MS, RATE, RAW
from .options import Settings, setting, use
from .time_syntax import parse_zone

_ANY_RATE_HZ = (1, 10_000_000)  # the codec and the writers know their own limits


@dataclass(frozen=True)
class EncodeSettings(Settings):
    bitrate: float | None = use(BITRATE, help=f"{BITRATE.help} (default: to suit the audio)")
    quality: float | None = setting(None, float, "0 to 10; the bitrate then moves", "Q", limits=(0, 10))
    packet_ms: int = use(PACKET_MS, 1000)
    independent: bool = setting(False, bool, "packets parse alone, for lossy links")
    full_band: bool | None = setting(
        None, bool, "also code what is above 20 kHz (default: if there is more than hiss there)"
    )
    raw: str | None = use(RAW, variable=False)
    rate: int | None = use(RATE, help="of raw PCM", limits=_ANY_RATE_HZ, variable=False)
    channels: int | None = use(CHANNELS, help="of raw PCM (default: 1)", variable=False)
    timezone: str | None = setting(
        None,
        str,
        "store this zone with start times that state none: UTC, +02:00, Europe/Berlin",
        "ZONE",
        check=parse_zone,
        variable=False,
    )
    name_pattern: str | None = setting(
        None, str, "where names have their start time, such as %d%m%y_%H%M%S", "PATTERN", variable=False
    )


@dataclass(frozen=True)
class DecodeSettings(Settings):
    raw: str | None = use(RAW, variable=False)
    rate: int | None = use(RATE, help="resample to this rate", limits=_ANY_RATE_HZ, variable=False)
    channels: int | None = use(
        CHANNELS, help="1 or 2 to mix down; more to repeat a mono file", variable=False
    )
    bitrate: float | None = use(BITRATE, help="of Opus, Ogg or MP3, over all channels", variable=False)
    max_peak: float | None = setting(
        None,
        float,
        "the highest sample allowed (default: 8, and no limit in a WAV file)",
        "X",
        limits=(1, 1e38),
    )
