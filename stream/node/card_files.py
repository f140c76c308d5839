"""Finds the recordings on a card, and gives each its time and its fingerprint. Call it from one thread."""

import contextlib
import hashlib
import os
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from ...audio import recorders
from ...audio.open_audio import RawFormat
from ...audio.retiming import in_real_time
from ...codec.errors import InputError, MelwireError
from ...codec.packets import MAX_CHANNELS, MAX_FULL_BAND_RATE_HZ, MIN_RATE_HZ
from ...files.batch.planning import BatchPlan, find_inputs
from ...files.dating import Dating, StatedTime
from ...files.encode_file import Encoding
from ...files.recognising import open_input
from ..wire.bundles import MAX_CAPTURED_MS
from ..wire.source_files import Coding, SourceFile, stream_of
from .file_source import FileSource
from .fingerprints import SETTLING_S, FileState, Fingerprints, former_keys

_WAMD_SERIAL = 0x01
_AUDIOMOTH_SERIAL = re.compile(r"AudioMoth [0-9A-F]{16}")
_COUNTED_SAMPLES = 1 << 17


@dataclass(eq=False)
class CardFile:
    path: Path
    state: FileState
    stated: StatedTime
    start_s: float = 0
    sha256: str = ""

    @property
    def start_ms(self) -> int:
        return round(1000 * self.start_s)

    def stream(self, coding: Coding) -> str:
        return stream_of(self.sha256, self.start_ms, coding)

    def has_changed(self) -> bool:
        if (state := FileState.of(self.path))[:2] != self.state[:2]:
            return True
        if state != self.state:  # which a change of owner or a backup's hard link also does
            with self.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() != self.sha256
        return False


class CardSurvey:
    """A file, or those under a folder in the order of their names. With `start`, each follows the last."""

    def __init__(self, source: Path, raw: RawFormat | None, dating: Dating, start: datetime | None) -> None:
        self.source, self.raw, self._dating, self._start = source, raw, dating, start
        self.paths: list[Path] = []
        self.others: list[Path] = []  # that are not audio
        self.failures: dict[Path, str] = {}
        self.postponed: dict[Path, str] = {}  # which a later run can send

    def find(self) -> list[Path]:
        """Return the paths that were not known yet."""
        plan, known = BatchPlan(), set(self.paths)
        found = [path for path in find_inputs(self.source, Encoding(raw=self.raw), plan) if path not in known]
        self.paths += found
        self.others = [path for path in plan.ignored if not path.name.startswith(".")]
        self.failures |= {outcome.job.source: outcome.error or "" for outcome in plan.settled}
        return found

    def examine(self, fingerprints: Fingerprints) -> list[CardFile]:
        """Return the files that can be sent."""
        self.find()
        files = []
        for path, state in self._settled_states().items():
            with self.noting_failure(path):
                files.append(CardFile(path, state, stated_time(path, self.raw, self._dating)))
        if self._start:
            return self._end_to_end(files, self._start.timestamp(), fingerprints)
        for file, when in zip(files, self._dating.date([file.stated for file in files]), strict=True):
            if when.problem or when.start_s is None:
                self.failures[file.path] = when.problem
            else:
                with self.noting_failure(file.path):
                    file.start_s = _checked(when.start_s)
        return [file for file in files if file.path not in self.failures]

    def fingerprint(self, files: list[CardFile], fingerprints: Fingerprints) -> list[CardFile]:
        """Return those that could be read."""
        for file in files:
            with self.noting_failure(file.path):
                file.sha256 = file.sha256 or fingerprints.sha256(file.path, file.state)
        return [file for file in files if file.sha256]

    def describe(self, file: CardFile, source: FileSource, coding: Coding) -> SourceFile:
        relative = file.path.relative_to(self.source) if file.path != self.source else Path(file.path.name)
        place = hashlib.sha256(
            os.fsencode(file.path.resolve()) + _serial_numbers(source.tags).encode(errors="replace")
        )
        starts_s = {file.start_s}
        if (stated := file.stated.start) and stated.tzinfo and not self._start:  # 0.2 dropped some offsets
            starts_s.add(max(0.0, stated.replace(tzinfo=self._dating.zone).timestamp()))
        return SourceFile(
            os.fsencode(relative.as_posix()).decode(errors="replace"),
            file.state.size_bytes,
            file.sha256,
            file.start_ms,
            coding,
            place.hexdigest()[:16],
            former_keys(file.path, file.state.size_bytes, sorted(starts_s)),
            stated.isoformat() if stated and not self._start else "",
            source.sample_format,
            source.opening,
        )

    @contextlib.contextmanager
    def noting_failure(self, path: Path) -> Iterator[None]:
        try:
            yield
        except (MelwireError, OSError) as error:
            self.failures[path] = (error.strerror if isinstance(error, OSError) else None) or str(error)

    def _settled_states(self) -> dict[Path, FileState]:
        """Leave out the files that are still being written, watching the newest for a moment."""
        states = {}
        for path in self.paths:
            with self.noting_failure(path):
                states[path] = FileState.of(path)
        ages_s = {path: time.time() - state.modified_ns / 1e9 for path, state in states.items()}
        recent = [path for path, age_s in ages_s.items() if 0 <= age_s < SETTLING_S]
        time.sleep(max((SETTLING_S - ages_s[path] for path in recent), default=0))
        for path in recent:
            before = states.pop(path)
            with self.noting_failure(path):
                if (after := FileState.of(path))[:2] == before[:2]:
                    states[path] = after
                else:
                    self.postponed[path] = "it is still being written"
        return {path: states[path] for path in self.paths if path in states}

    def _end_to_end(
        self, files: list[CardFile], start_s: float, fingerprints: Fingerprints
    ) -> list[CardFile]:
        """A file of unknown length leaves those after it without a time."""
        by_path, placed = {file.path: file for file in files}, []
        blocker = next((path for path in self.failures if path not in self.paths), None)  # a folder, perhaps
        for path in self.paths:
            if blocker and path in by_path:
                reasons = self.postponed if blocker in self.postponed else self.failures
                reasons[path] = f"with `start_time=`, its time depends on the length of {blocker}"
            elif file := by_path.get(path):
                with self.noting_failure(path):
                    file = replace(
                        file, start_s=_checked(start_s), sha256=fingerprints.sha256(path, file.state)
                    )
                    start_s += self._duration_s(file, fingerprints) if path != self.paths[-1] else 0
                    placed.append(file)
            if not blocker and (path in self.failures or path in self.postponed):
                blocker = path
        return placed

    def _duration_s(self, file: CardFile, fingerprints: Fingerprints) -> float:
        """Stated lengths can be wrong, so the file is read through once."""
        key = f"{file.sha256} {self.raw}"
        with open_input(file.path, self.raw) as reader:
            if (samples := fingerprints.get(key)) is None:
                samples = sum(map(len, reader.blocks(_COUNTED_SAMPLES)))
                if reader.is_degraded:
                    raise InputError(f"it was not read whole: {'; '.join(reader.warnings)}")
                if not file.has_changed():
                    fingerprints.put(key, samples)
            return int(samples) / in_real_time(reader.tags, reader.sample_rate)[1]


def stated_time(path: Path, raw: RawFormat | None, dating: Dating) -> StatedTime:
    """Raise InputError if no node can send the file."""
    with open_input(path, raw) as reader:
        rate = in_real_time(reader.tags, reader.sample_rate)[1]
        if not (MIN_RATE_HZ <= rate <= MAX_FULL_BAND_RATE_HZ and reader.channels <= MAX_CHANNELS):
            raise InputError(
                f"{path} has {reader.channels} channel(s) at {rate} Hz, but a node sends up to "
                f"{MAX_CHANNELS} at {MIN_RATE_HZ} to {MAX_FULL_BAND_RATE_HZ} Hz; resample it, or mix it down"
            )
        return dating.read(path, reader.tags, reader.sample_rate, reader.stated_samples)


def _checked(start_s: float) -> float:
    if not 0 <= 1000 * start_s <= MAX_CAPTURED_MS:
        raise InputError("an archive holds times from 1970 to 2109; give `start_time=` within them")
    return start_s


def _serial_numbers(tags: Mapping[str, str]) -> str:
    """Two recorders' cards may have the same names, and be mounted in the same place."""
    moth = _AUDIOMOTH_SERIAL.search(" ".join(tags.get(name, "") for name in ("artist", "comment")))
    guano, wamd = recorders.guano_fields(tags).get("Serial", ""), recorders.wamd_text(tags, _WAMD_SERIAL)
    return f"{moth[0] if moth else ''} {guano} {wamd} {tags.get('originator', '')}"
