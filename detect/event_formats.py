"""Events as a table, CSV, JSON lines, a Raven selection table or Audacity labels."""

import csv
import io
import os
from collections.abc import Iterable
from pathlib import Path

from ..codec.errors import BitstreamError, InputError
from ..config.detect import EVENT_FORMATS
from .events import FIELDS, Event

_BY_ENDING = {
    "-": "csv",
    ".csv": "csv",
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "jsonl"),
    **dict.fromkeys((".selections.txt", ".selection.table.txt", ".raven.txt", ".raven", ".tsv"), "raven"),
    ".txt": "audacity",
}
_RAVEN_COLUMNS = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"),
    *("Annotation", "Score", "Detector", "Begin Path", "File Offset (s)", "Node", "Time"),
)
_HIGHEST_HZ = 20_000


def event_format(out: str | os.PathLike[str], given: str | None = None) -> str:
    if given is not None and given not in EVENT_FORMATS:
        raise InputError(f"{given!r} is not a format of events; choose one of {', '.join(EVENT_FORMATS)}")
    name = os.fspath(out).lower()
    if found := given or next((kind for end, kind in _BY_ENDING.items() if name.endswith(end)), None):
        return found
    raise InputError(
        f"{os.fspath(out)} does not name a format of events; end it in .csv, .jsonl, "
        ".selections.txt for Raven or .txt for Audacity, or give `format=`"
    )


def _one_line(text: str) -> str:
    return "".join(
        letter if letter.isprintable() or letter == "\xa0" else ascii(letter)[1:-1] for letter in text
    )


def _cell(text: str) -> str:
    """Keep a spreadsheet from taking text for a formula."""
    return "'" * text.lstrip().startswith(("=", "+", "-", "@")) + _one_line(text)


def _clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(100 * seconds), 6000)
    return f"{minutes // 60}:{minutes % 60:02}:{hundredths / 100:05.2f}"


def read_event_file(path: Path) -> list[Event]:
    """Read CSV or JSON lines as `EventFormatter` writes them, perhaps with fewer rows or more columns."""
    if (file_format := event_format(path)) not in ("csv", "jsonl"):
        raise InputError(f"{path} cannot be read back; give events as .csv or .jsonl")
    events: list[Event] = []
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            if file_format == "jsonl":
                events.extend(Event.from_json(line) for line in file if line.strip())
            for row in csv.DictReader(file):
                if cells := {name: _text_of(cell) for name in FIELDS if (cell := row.get(name))}:
                    events.append(Event.from_dict(cells))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (BitstreamError, csv.Error):
        raise InputError(
            f"event {len(events) + 1} of {path} cannot be read; it needs {', '.join(FIELDS[:4])}, "
            "with commas between them, and any time in ISO 8601"
        ) from None
    return events


def _text_of(cell: str) -> str:
    return cell[1:] if _cell(cell[1:]) == cell else cell


class EventFormatter:
    """Makes the text of one file of events, a part at a time."""

    def __init__(self, file_format: str) -> None:
        self._format, self.count = file_format, 0

    def header(self) -> str:
        """A table's comes with its first row."""
        return {"csv": ",".join(FIELDS) + "\n", "raven": "\t".join(_RAVEN_COLUMNS) + "\n"}.get(
            self._format, ""
        )

    def rows(self, events: Iterable[Event], offset_s: float = 0, sample_rate: int | None = None) -> str:
        """Raven lays a list of files end to end, and `offset_s` is the length of those before this one."""
        lines = []
        for event in events:
            self.count += 1
            lines.append(self._row(event, offset_s, sample_rate // 2 if sample_rate else _HIGHEST_HZ))
        return "".join(f"{line}\n" for line in lines)

    def _row(self, event: Event, offset_s: float, high_hz: int) -> str:
        start, end, score = f"{event.start_s:.3f}", f"{event.end_s:.3f}", f"{event.score:.4f}"
        if self._format == "jsonl":
            return event.to_json()
        if self._format == "audacity":
            return f"{start}\t{end}\t{_one_line(event.label)}"
        if self._format == "csv":
            texts = map(_cell, (event.detector, event.file, event.node, event.stream, event.time))
            csv.writer(line := io.StringIO(), lineterminator="").writerow(
                [start, end, _cell(event.label), score, *texts]
            )
            return line.getvalue()
        if self._format == "raven":
            span = f"{offset_s + event.start_s:.3f}", f"{offset_s + event.end_s:.3f}"
            path = event.file and os.path.abspath(event.file)  # noqa: PTH100 (links stay as the user knows them)
            texts = map(_cell, (event.label, score, event.detector, path, start, event.node, event.time))
            return "\t".join([str(self.count), "Spectrogram 1", "1", *span, "0", str(high_hz), *texts])
        place = "  ".join(filter(None, [event.file or event.node, event.time]))
        times = f"{_clock(event.start_s):>11} {_clock(event.end_s):>11}"
        row = f"{times}  {event.score:5.2f}  {event.label:<12}  {place}"
        return f"{'start':>11} {'end':>11}  score  {'label':<12}  where\n" * (self.count == 1) + _one_line(
            row.rstrip()
        )
