"""The settings of `melwire detect`, and those that choose a detector for a node."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .common import NODE
from .options import Option, Settings, setting, use

DEFAULT_DETECTOR = "unusual"
EVENT_FORMATS = ("table", "csv", "jsonl", "raven", "audacity")
_NAMED = re.compile(r"([A-Za-z][\w-]+)(?::(.*))?", re.DOTALL)  # a single letter is a drive


def split_detector(text: str, folder: Path = Path()) -> tuple[str, Path | None]:
    """Read NAME, NAME:FILE or FILE. A bare word is a name, unless it is a file in `folder`."""
    found = _NAMED.fullmatch(text)
    if not found or (text != DEFAULT_DETECTOR and (folder / text[:255]).is_file()):
        return "", _at_home(text)
    return found[1], _at_home(found[2]) if found[2] else None


def _at_home(text: str) -> Path:
    """A shell leaves the ~ in birdnet:~/model.tflite."""
    return Path(text).expanduser() if text.startswith("~/") else Path(text)


def detectors_seen_from(texts: Iterable[str], folder: Path) -> tuple[str, ...]:
    parts = [split_detector(text, folder) for text in texts]
    return tuple(":".join(filter(None, [name, str(folder / path) if path else ""])) for name, path in parts)


DETECTOR = Option(
    tuple,
    "unusual, birdnet:MODEL.tflite, silero:MODEL.onnx, MODEL.toml, or a learnt one; may be repeated",
    "D",
    commas_separate=False,
    seen_from=detectors_seen_from,
)
THRESHOLD = Option(float, "the lowest score that counts (default: each detector's own)", "T", limits=(0, 1))


@dataclass(frozen=True)
class DetectSettings(Settings):
    detector: tuple[str, ...] = use(DETECTOR, (), help=f"{DETECTOR.help} (default: {DEFAULT_DETECTOR})")
    threshold: float | None = use(THRESHOLD)
    events: str | None = setting(
        None,
        str,
        "write the events here: .csv, .jsonl, .selections.txt for Raven, .txt for Audacity, or - for stdout",
        "OUT",
        variable=False,
        names_file=lambda name, _: name != "-",
    )
    format: str | None = setting(
        None,
        str,
        f"{', '.join(EVENT_FORMATS)} (default: by OUT's name)",
        "F",
        choices=EVENT_FORMATS,
        variable=False,
    )
    node: tuple[str, ...] = use(
        NODE, (), kind=tuple, help="listen to this node, or scan only its part of an archive", variable=False
    )
    follow: bool = setting(False, bool, "go on with what an archive gains, or with a node's next stream")
    force: bool = setting(False, bool, "replace OUT, and scan everything afresh", variable=False)
    timezone: str | None = setting(None, str, "of files' times that state none (default: local)", "ZONE")
