"""One worker's share of a scan, and what came of it. Both travel between processes."""

import contextlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from ..audio import recorders
from ..audio.source import ByteSource
from ..files.dating import Dating
from ..models import ModelChoice
from ..storage.paths import is_dash
from .events import Event, in_order
from .scanner import DetectorSet, Scanner, Stretch
from .sound_files import SoundFile

OnProgress = Callable[[float], None]  # is told the share of a job that is done
_VALUES_AT_ONCE = 1 << 20  # of audio and frames


@dataclass
class ScanResult:
    events: list[Event] = field(default_factory=list)
    duration_s: float = 0.0
    sample_rate: int = 0
    warnings: list[str] = field(default_factory=list)
    is_damaged: bool = False
    error: str = ""


class ScanJob(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def size_bytes(self) -> int:
        """Roughly, of what it reads."""

    def run(self, detectors: DetectorSet, on_progress: OnProgress) -> ScanResult: ...


def scan(
    scanner: Scanner, stretches: Iterable[Stretch], after_each: Callable[[Stretch], None]
) -> list[Event]:
    """Return the events of a whole source, which is taken in batches of a bounded size."""
    events, batch, values = [], [], 0
    for stretch in stretches:
        batch.append(stretch)
        values += stretch.audio.size + stretch.frames.size + 1
        if values >= _VALUES_AT_ONCE:
            events += scanner.push(batch)
            after_each(stretch)
            batch, values = [], 0
    return in_order([*events, *scanner.push(batch), *scanner.close()])


@dataclass(frozen=True)
class FileJob:
    name: str  # as the user gave it
    path: Path | str  # absolute, or "-" for stdin
    size_bytes: int
    model: ModelChoice
    dating: Dating

    def run(self, detectors: DetectorSet, on_progress: OnProgress) -> ScanResult:
        wanted = {"audio": detectors.needs_audio, "frames": detectors.needs_frames}
        with (
            ByteSource.open(self.path) as source,
            contextlib.closing(SoundFile(source, self.model, **wanted)) as file,
        ):
            place = Event(0, 0, "", 0, file=self.name, node=file.tags.get("node", ""))

            def tell_progress(_: Stretch) -> None:
                if source.size:
                    on_progress(max(source.position, source.descriptor_position()) / source.size)

            events = scan(Scanner(detectors, place), file, tell_progress)
            warnings, is_damaged = file.findings()
        rate = file.sample_rate
        (began,) = self.dating.date(
            [self.dating.read("" if is_dash(self.path) else self.path, file.tags, rate)]
        )
        if began.problem and began.start_s is not None:
            warnings.append(f"its events' times are in doubt, since {began.problem.partition(';')[0]}")
        first_s, slowdown = (file.first_sample or 0) / rate, recorders.slowdown(file.tags)

        def placed(event: Event) -> Event:
            start_s, end_s = (max(0.0, round(at_s - first_s, 3)) for at_s in (event.start_s, event.end_s))
            captured_s = None if began.start_s is None else round(began.start_s + start_s / slowdown, 3)
            return replace(event, start_s=start_s, end_s=end_s, captured_s=captured_s)

        return ScanResult(list(map(placed, events)), file.samples / rate, rate, warnings, is_damaged)
