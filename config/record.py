"""The settings of `melwire record`."""

# ruff: noqa: RUF009 - `setting` returns a dataclass field

from dataclasses import dataclass
from pathlib import Path

from ..codec.errors import InputError
from .options import Settings, setting


def split_shard(shard: str) -> tuple[int, int]:
    part, _, count = shard.partition("/")
    if not (part.isdecimal() and count.isdecimal() and len(shard) < 10 and 1 <= int(part) <= int(count)):
        raise InputError(f"{shard!r} is not a shard; give I/N with I from 1 to N, such as 2/3")
    return int(part), int(count)


def _packs_seen_from(names: tuple[str, ...], folder: Path) -> tuple[str, ...]:
    return tuple(str(folder / name) if (folder / name).is_dir() else name for name in names)


@dataclass(frozen=True)
class RecordSettings(Settings):
    dir: Path | None = setting(None, Path, "the archive's folder")
    rotate_s: float = setting(600, float, "the length of a segment", "S", limits=(1, 43_200))
    sync_s: float = setting(5, float, "between syncs to disk, which nodes wait for", "S", limits=(0.1, 10))
    shard: str = setting("1/1", str, "take the I-th of N shares of the nodes", "I/N", check=split_shard)
    model: tuple[str, ...] = setting(
        (),
        tuple,
        "keep a copy of this pack, which a node of 0.3 or later sends by itself; may be repeated",
        "PACK_DIR",
        commas_separate=False,
        seen_from=_packs_seen_from,
    )
    max_age_days: float | None = setting(None, float, "delete older files", "DAYS", limits=(0.001, 36_500))
    max_size_mb: float | None = setting(None, float, "delete the oldest over this", "MB", limits=(0.01, 1e9))
