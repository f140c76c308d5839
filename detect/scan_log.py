"""What a scan has done so far, kept beside its output so that the next run resumes it.

It is a file of JSON lines: the scan's settings, the result of each part, and a hash of each state that the
output was left in. An output in any other state is somebody else's work, and is never replaced unasked.
"""

import contextlib
import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..codec.errors import InputError
from ..storage.atomic import create_file
from .events import Event
from .scan_jobs import ScanResult


@dataclass
class Scanned:
    """All that was found in one file, or in one stream of an archive."""

    version: str = ""  # of a file, which is scanned afresh if that changes
    spans: list[list[int]] = field(default_factory=list)  # of a stream, in samples
    result: ScanResult = field(default_factory=ScanResult)

    def add(self, more: "Scanned") -> None:
        for start, end in more.spans:
            if self.spans and self.spans[-1][1] == start:
                start = self.spans.pop()[0]
            self.spans.append([start, end])
        self.result.events += more.result.events
        self.result.warnings += more.result.warnings
        self.result.duration_s += more.result.duration_s
        self.result.is_damaged |= more.result.is_damaged
        self.result.sample_rate = more.result.sample_rate


class ScanLog:
    """`earlier` holds what was done before, by the source's key. With no `out`, nothing is kept."""

    def __init__(self, out: Path | None, settings: object, force: bool) -> None:
        self.earlier: dict[str, Scanned] = {}
        self._file = None
        if out is None:
            return
        self._path, self._outputs = out.with_name(f".{out.name[-200:]}.scan"), set[str]()
        fingerprint = hashlib.sha256(ascii(settings).encode()).hexdigest()
        is_same_scan = not force and self._load(fingerprint)
        known = []
        if out.is_file():
            with out.open("rb") as file:
                known = [hashlib.file_digest(file, "sha256").hexdigest()]
            if not (force or (is_same_scan and known[0] in self._outputs)):
                why = (
                    "has changed since this scan wrote it"
                    if is_same_scan
                    else "exists, and is not of this scan"
                )
                raise InputError(f"{out} {why}; name another file, or add `force=True` to replace it")
        with create_file(self._path, force=True) as file:
            records = [_record(key, scanned) for key, scanned in self.earlier.items()]
            for record in {"settings": fingerprint}, *records, *({"output": digest} for digest in known):
                file.write(_line(record))
        self._file, self._is_empty = self._path.open("ab"), not (records or is_same_scan)

    def add(self, key: str, scanned: Scanned) -> None:
        self._append(_record(key, scanned))

    def expect_output(self, sha256: str) -> None:
        """Call it before the output takes that state."""
        self._append({"output": sha256})

    def close(self, *, is_wanted: bool = True) -> None:
        if self._file:
            self._file.close()
            if not is_wanted or self._is_empty:
                self._path.unlink(missing_ok=True)

    def _append(self, record: dict[str, Any]) -> None:
        if self._file:
            self._file.write(_line(record))
            self._file.flush()
            self._is_empty = False

    def _load(self, fingerprint: str) -> bool:
        """A line that a crash has torn is left out, and its part is scanned again."""
        with contextlib.suppress(FileNotFoundError), self._path.open("rb") as file:
            if file.readline() != _line({"settings": fingerprint}):
                return False
            for line in file:
                with contextlib.suppress(ValueError, KeyError, TypeError):
                    self._take(json.loads(line))
            return True
        return False

    def _take(self, record: dict[str, Any]) -> None:
        if "output" in record:
            self._outputs.add(record["output"])
            return
        result = replace(
            ScanResult(**record["result"]), events=list(map(Event.from_dict, record["result"]["events"]))
        )
        scanned, before = Scanned(record["version"], record["spans"], result), self.earlier.get(record["key"])
        if before and scanned.spans:
            before.add(scanned)
        else:
            self.earlier[record["key"]] = scanned


def _record(key: str, scanned: Scanned) -> dict[str, Any]:
    result = vars(scanned.result) | {"events": [event.to_dict() for event in scanned.result.events]}
    return {"key": key, "version": scanned.version, "spans": scanned.spans, "result": result}


def _line(record: dict[str, Any]) -> bytes:
    return json.dumps(record).encode() + b"\n"
