"""The settings of `melwire monitor`."""

# ruff: noqa: RUF009 - `setting` returns a dataclass field

from dataclasses import dataclass
from pathlib import Path

from .options import Settings, setting
from .time_syntax import parse_zone


@dataclass(frozen=True)
class MonitorSettings(Settings):
    host: str = setting("127.0.0.1", str, "to listen on; any but loopback needs a token", "ADDRESS")
    port: int = setting(8750, int, "to listen on; 0 takes a free one", "PORT", limits=(0, 65_535))
    token: str | None = setting(None, str, "what a browser must show", secret=True)
    token_file: Path | None = setting(None, Path, "holds the token, if MELWIRE_TOKEN does not", "FILE")
    public_host: str | None = setting(None, str, "the name by which browsers reach this server", "NAME")
    steer: bool = setting(False, bool, "let the page mute nodes and change their bitrate")
    archive: Path | None = setting(None, Path, "also browse this archive", "DIR")
    archive_only: bool = setting(False, bool, "use no broker, and serve no live page")
    timezone: str | None = setting(
        None, str, "of a tree's times that state none (default: local)", "ZONE", check=parse_zone
    )
    name_pattern: str | None = setting(
        None, str, "where a tree's names have their time, such as %d%m%y_%H%M%S", "PATTERN"
    )
    cache_dir: Path | None = setting(
        None, Path, "for its summaries (default: MELWIRE_CACHE_DIR)", "DIR", variable=False
    )
