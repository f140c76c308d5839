"""Divides an archive into jobs for detectors, so that each window is scored once, however late it arrives.

A job owns the windows whose centres lie in its span of one stream, and reads enough around that span to
score them as one pass over the whole stream would. The pieces of an event that crosses spans are joined.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ....codec.errors import InputError
from ....codec.packets import Output
from ....detect.events import Event, merged
from ....detect.scan_jobs import OnProgress, ScanResult, scan
from ....detect.scan_log import Scanned
from ....detect.scanner import DetectorSet, Scanner, Stretch
from ....files.dating import Dating
from ....models import ModelChoice
from ...blocks import Block
from ...wire.ranges import Ranges
from ..kept_packs import WithKeptPacks
from ..names import SET_ASIDE, parse_name
from ..recordings import Recording
from ..spans import EARLIEST_S, LATEST_S
from .catalog import Catalog, Unreadable
from .tracks import Track

JOB_S = 3600
_MARGIN_S = 1  # for a resampler, and the frames at a run's edge
_SETTLED_S = 20  # without a write, after which a recording is not waited for
_BYTES_PER_S = 4000


@dataclass(frozen=True)
class StreamJob:
    node: str
    span: tuple[int, int]  # in samples
    read: tuple[int, int]
    is_at_end: bool
    recordings: tuple[Recording, ...]
    get_model: WithKeptPacks

    @property
    def name(self) -> str:
        return f"{self.node}/{self.recordings[0].stream}"

    @property
    def size_bytes(self) -> int:
        return _BYTES_PER_S * (self.span[1] - self.span[0]) // self.recordings[0].info.sample_rate + 1

    def run(self, detectors: DetectorSet, on_progress: OnProgress) -> ScanResult:
        rate, (start, end) = self.recordings[0].info.sample_rate, self.span
        tracks: list[Track] = []
        for recording in self.recordings:
            if not (tracks and tracks[-1].adopt(recording)):
                tracks.append(Track(self.node, recording))

        def tell_progress(stretch: Stretch) -> None:
            on_progress((stretch.start_sample - self.read[0]) / (self.read[1] - self.read[0]))

        place = Event(0, 0, "", 0, node=self.node, stream=self.recordings[0].stream)
        scanner = Scanner(detectors, place, (start / rate, math.inf if self.is_at_end else end / rate))
        result = ScanResult(scan(scanner, self._blocks(tracks, detectors), tell_progress), sample_rate=rate)
        heard = Ranges(span for track in tracks for span in track.findings.heard)
        result.duration_s = sum(high - low for low, high in heard.within(start, end)) / rate
        for track in tracks:
            for path, reason, (low, high) in track.findings.damage:
                if holes := heard.holes(max(low, start), min(high, end)):
                    result.warnings.append(
                        f"{path} lacks {sum(b - a for a, b in holes) / rate:.2f} s: {reason}"
                    )
                    result.is_damaged = True
        return result

    def _blocks(self, tracks: list[Track], detectors: DetectorSet) -> Iterator[Block]:
        output: Output = "audio" if detectors.needs_audio else "frames"
        reached = self.read[0]
        for track in tracks:
            start = max(reached, track.recordings[0].start_sample)
            end = min(self.read[1], max(one.end_sample for one in track.recordings))
            if start < end:
                model = self.get_model(track.info)
                yield from track.blocks(model, output, start, end, with_frames=detectors.needs_frames)
                reached = end


@dataclass
class _StreamScan:
    scanned: Ranges = field(default_factory=Ranges)
    pieces: list[Event] = field(default_factory=list)  # not yet given out
    frontiers_s: list[float] = field(default_factory=list)  # where the scan will go on
    sample_rate: int = 0


class ArchiveScan:
    """Call `jobs`, `add` each one's result, and `take` the events. To follow an archive, do so again."""

    def __init__(self, folder: Path, nodes: Sequence[str], model: ModelChoice, dating: Dating) -> None:
        self._folder, self._nodes, self._model = folder, nodes, WithKeptPacks(model, folder.absolute())
        self._catalog = Catalog(folder.absolute(), dating)
        self._streams: dict[str, _StreamScan] = defaultdict(_StreamScan)
        self.unreadable: set[Unreadable] = set()

    def recorded_nodes(self) -> list[str]:
        nodes = self._catalog.nodes()
        return [node for node, homes in nodes.items() if any(is_recorded for _, is_recorded in homes)]

    def check_nodes(self) -> None:
        known = self.recorded_nodes()
        for node in set(self._nodes) - set(known):
            advice = (
                f"it has {', '.join(known[:20])}" if known else "give a folder that `melwire record` wrote"
            )
            raise InputError(f"{self._folder} has no recording of {node}; {advice}")

    def others(self, paths: list[Path]) -> list[Path]:
        """Return those that are no recorder's segments."""
        homes = {
            home.path
            for found in self._catalog.nodes().values()
            for home, is_recorded in found
            if is_recorded
        }
        return [
            path
            for path in paths
            if not (parse_name(path.name.split(SET_ASIDE)[0]) and path.absolute().parent.parent in homes)
        ]

    def jobs(self, detectors: DetectorSet, *, will_follow: bool) -> list[StreamJob]:
        """Return what is not yet scanned. A follower leaves a growing stream's last windows for later."""
        specs = [detector.spec for detector in detectors.detectors]
        before_s = max(spec.memory_s + spec.window_s for spec in specs) + _MARGIN_S
        after_s = max(spec.lookahead_s + spec.window_s for spec in specs) + _MARGIN_S
        jobs = []
        for (node, stream), recordings in self._recordings().items():
            state, rate = self._streams[f"{node}/{stream}"], recordings[0].info.sample_rate
            held = Ranges((one.start_sample, one.end_sample) for one in recordings)
            by_end = {one.end_sample: one for one in recordings}
            state.frontiers_s = []
            for start, end in held:
                if will_follow and state.scanned.holes(start, end) and _may_grow(by_end[end]):
                    end -= round(after_s * rate)
                    state.frontiers_s.append(end / rate)
                for span in _in_hours(state.scanned.holes(start, end), JOB_S * rate):
                    read = max(0, span[0] - round(before_s * rate)), span[1] + round(after_s * rate)
                    near = tuple(
                        one for one in recordings if one.start_sample < read[1] and one.end_sample > read[0]
                    )
                    jobs.append(StreamJob(node, span, read, span[1] == held.end, near, self._model))
        return jobs

    def add(self, key: str, scanned: Scanned) -> None:
        state = self._streams[key]
        for start, end in scanned.spans:
            state.scanned.add(start, end)
        state.pieces += scanned.result.events
        state.sample_rate = scanned.result.sample_rate

    def take(self, detectors: DetectorSet) -> Iterator[ScanResult]:
        """Yield each stream's new events, but for those that may yet grow."""
        specs = {detector.spec.name: detector.spec for detector in detectors.detectors}
        busy = [(key.partition("/")[0], state) for key, state in self._streams.items() if state.pieces]
        for _, state in sorted(busy, key=lambda pair: (pair[0], pair[1].pieces[0].captured_s or 0)):
            events, state.pieces = merged(state.pieces, {name: one.join_s for name, one in specs.items()}), []
            result = ScanResult(sample_rate=state.sample_rate)
            result.duration_s = state.scanned.end / state.sample_rate
            for event in events:
                spec = specs[event.detector]
                reach_s = event.end_s + spec.join_s + spec.window_s
                may_grow = any(event.start_s <= at_s <= reach_s for at_s in state.frontiers_s)
                (state.pieces if may_grow else result.events).append(event)
            yield result

    def _recordings(self) -> dict[tuple[str, str], list[Recording]]:
        streams: dict[tuple[str, str], list[Recording]] = defaultdict(list)
        for node, homes in self._catalog.nodes().items():
            recorded = [home for home in homes if home[1]]
            if recorded and (node in self._nodes or not self._nodes):
                for contents in self._catalog.contents(recorded, EARLIEST_S, LATEST_S).values():
                    self.unreadable.update(contents.unreadable)
                    for recording in contents.recordings:
                        streams[node, recording.stream].append(recording)
        return {key: sorted(found, key=lambda one: one.start) for key, found in streams.items()}


def _may_grow(recording: Recording) -> bool:
    if recording.end_sample != recording.info.start_sample(recording.end):  # a short packet ends its stream
        return False
    try:
        return abs(time.time() - recording.path.stat().st_mtime) < _SETTLED_S
    except OSError:
        return False


def _in_hours(spans: list[tuple[int, int]], step: int) -> Iterator[tuple[int, int]]:
    for start, end in spans:
        for at in range(start - start % step, end, step):
            yield max(start, at), min(end, at + step)
