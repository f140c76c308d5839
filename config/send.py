"""The settings of `melwire send`."""

# ruff: noqa: RUF009 - `setting` and `use` return dataclass fields

import re
from dataclasses import dataclass
from pathlib import Path

from ..codec.errors import InputError
from .common import BITRATE, CHANNELS, NODE, PACKET_MS, RATE, RAW, SOURCE
from .detect import DETECTOR, THRESHOLD
from .options import Settings, setting, use
from .time_syntax import (
    parse_duration,
    parse_duty_cycle,
    parse_moment,
    parse_position,
    parse_window,
    parse_zone,
)

PRESETS = ("sensor", "wildlife", "intercom", "music")
MAX_TAGS, MAX_TAG_CHARACTERS = 8, 80


def _check_tags(tags: dict[str, str]) -> None:
    if len(tags) > MAX_TAGS or any(len(key + value) > MAX_TAG_CHARACTERS for key, value in tags.items()):
        raise InputError(f"give at most {MAX_TAGS} tags, each of at most {MAX_TAG_CHARACTERS} characters")


def split_band(text: str) -> tuple[float, float]:
    """Read LOW-HIGH in Hz."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?[-:] ?(\d+(?:\.\d+)?)", text)
    if not found or float(found[1]) >= float(found[2]):
        raise InputError(f"{text!r} is not a band; give LOW-HIGH in Hz, such as 2000-8000")
    return float(found[1]), float(found[2])


@dataclass(frozen=True)
class SourceSettings(Settings):
    source: str | None = use(
        SOURCE, help="a file, a folder, - for stdin, mic, mic:NAME, or an rtsp or http(s) URL"
    )
    preset: str | None = setting(None, str, ", ".join(PRESETS), "NAME", choices=PRESETS)
    raw: str | None = use(RAW)
    rate: int | None = use(RATE, help="of raw PCM, a sound card or a URL")
    channels: int | None = use(CHANNELS, help="of raw PCM, a sound card or a URL")
    pace: bool | None = setting(
        None, bool, "send in real time (default: a file is paced; a pipe or folder is not)"
    )
    source_ca: Path | None = setting(None, Path, "trust this authority for an https or rtsps SOURCE", "PEM")
    source_verify: bool = setting(True, bool, "check an https or rtsps SOURCE's certificate")
    start_time: str | None = setting(
        None,
        str,
        "when a file was recorded, as 2024-05-28T10:00:00",
        "TIME",
        check=parse_moment,
        variable=False,
    )
    timezone: str | None = setting(
        None,
        str,
        "of times that state none: UTC, +02:00, Europe/Berlin (default: local)",
        "ZONE",
        check=parse_zone,
    )
    name_pattern: str | None = setting(
        None, str, "where names have their start time, such as %d%m%y_%H%M%S", "PATTERN"
    )
    duration: str | None = setting(
        None, str, "stop after this long: 90, 10m, 1h30m", "TIME", check=parse_duration
    )
    window: tuple[str, ...] = setting(
        (),
        tuple,
        "record only at these times, such as 05:00-09:00 or sunrise-1h..sunrise+3h; may be repeated",
        "FROM-TO",
        check=lambda windows: list(map(parse_window, windows)),
    )
    position: str | None = setting(
        None,
        str,
        "latitude and longitude, for windows that follow the sun: 52.52,13.40",
        "LAT,LON",
        check=parse_position,
    )
    duty_cycle: str | None = setting(
        None, str, "record only the start of each period, such as 1m/10m", "ON/PERIOD", check=parse_duty_cycle
    )
    drain: bool = setting(False, bool, "record nothing; only send what is in the spool")


@dataclass(frozen=True)
class SendSettings(Settings):
    node: str | None = use(NODE, help="this node's name")
    bitrate: float | None = use(BITRATE)
    packet_ms: int = use(PACKET_MS, 100)
    base_only: bool = setting(False, bool, "send the base layer alone: a coarse spectrogram, without detail")
    full_band: bool | None = setting(
        None, bool, "also send what is above 20 kHz (default: when a file has sound there, or over 48 kHz)"
    )
    quiet_below_db: float | None = setting(None, float, "go quiet under this dBFS", "DB", limits=(-120, 0))
    quiet_band: str | None = setting(
        None, str, "measure that level in this band alone, such as 2000-8000", "LOW-HIGH", check=split_band
    )
    pre_roll_ms: int = setting(200, int, "sent before a sound that ends the quiet", "MS", limits=(0, 5000))
    hold_ms: int = setting(1000, int, "sent after a sound, before going quiet", "MS", limits=(0, 600_000))
    detector: tuple[str, ...] = use(DETECTOR, (), help=f"publish the events of {DETECTOR.help}")
    threshold: float | None = use(THRESHOLD)
    send_on: tuple[str, ...] = setting(
        (),
        tuple,
        "send audio only around events of this label; may be repeated",
        "LABEL",
        commas_separate=False,
    )
    lead_in_s: float = setting(3, float, "sent before such an event", "S", limits=(0, 60))
    tail_s: float = setting(3, float, "sent after it", "S", limits=(0, 600))
    max_delay_s: float = setting(2, float, "drop live audio that waits longer", "S", limits=(0.1, 60))
    spool: Path | None = setting(None, Path, "keep packets here until a recorder has them on disk", "DIR")
    spool_mb: float = setting(512, float, "the spool's cap", "MB", limits=(0.01, 1e6))
    spool_sync_s: float = setting(5, float, "what a power cut may lose", "S", limits=(0.1, 600))
    give_up_s: float | None = setting(
        None,
        float,
        "once the source has ended, stop when no recorder has taken audio for this long "
        "(default: 30 with `duration=` or `drain=True`, else never)",
        "S",
        limits=(0, 1e7),
    )
    daily_mb: float | None = setting(
        None, float, "use at most this much data a day; the rest waits in the spool", "MB", limits=(0.05, 1e6)
    )
    status_s: float = setting(5, float, "between status messages", "S", limits=(1, 3600))
    tag: dict[str, str] = setting({}, dict, "a label; may be repeated", "KEY=VALUE", check=_check_tags)
    allow_set: bool = setting(False, bool, "obey commands on melwire/NAME/set")
    state_dir: Path | None = setting(None, Path, "where mute is kept (~/.local/state/melwire)", "DIR")
    home_assistant: bool = setting(False, bool, "announce this node to Home Assistant, and let it mute")
    home_assistant_remove: bool = setting(False, bool, "withdraw the announcement")
    home_assistant_prefix: str = setting(
        "homeassistant",
        str,
        "of discovery",
        "TOPIC",
        pattern=(r"[\w-]+(/[\w-]+)*", "a topic with no wildcard"),
    )

    @property
    def has_detectors(self) -> bool:
        return bool(self.detector or self.send_on)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.quiet_band and self.quiet_below_db is None:
            raise InputError("`quiet_band=` needs a level to compare with; add `quiet_below_db=`")
        if self.threshold is not None and not self.has_detectors:
            raise InputError(
                "`threshold=` is for a detector's scores; add `detector=`, or see `quiet_below_db=`"
            )
        if self.daily_mb and not self.spool:
            raise InputError("`daily_mb=` needs somewhere for audio to wait; add `spool=DIR`")
