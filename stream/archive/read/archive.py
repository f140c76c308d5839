"""Archives from Python."""

import logging
import os
import time
import warnings
from collections.abc import AsyncIterable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from pathlib import Path
from typing import get_args

import numpy as np

from ....audio.name_times import NamePattern
from ....codec.errors import DamageWarning, InputError
from ....codec.packets import Output
from ....codec.types import Floats
from ....config.time_syntax import parse_zone
from ....detect.events import Event
from ....files.dating import Dating
from ....models import AnyModel, ModelChoice
from ...blocks import Block
from ..event_list import OnDamage
from ..kept_packs import WithKeptPacks
from ..spans import EARLIEST_S, LATEST_S, Span, Time, as_spans, iso_time, microseconds, unix_time
from .catalog import Catalog, NodeRecordings
from .coverage import MAX_SLIP_S, coverage_us
from .event_search import find_events
from .follower import Follower
from .inventory import StreamSummary, summarise
from .selection import DamagedSpan, Overlap, Selection, UndecodedSpan
from .tracks import GetModel

MAX_SPAN_S = 31 * 86_400
_MAX_READ_BYTES = 4 << 30

log = logging.getLogger("melwire")


@dataclass(frozen=True)
class Excerpt:
    """A span of one node's time. Of `audio` and `frames`, the one that was not asked for is empty."""

    node: str
    start_s: float
    end_s: float
    sample_rate: int
    audio: Floats = field(repr=False)  # (samples, channels)
    frames: Floats = field(repr=False)  # (frames, channels, bands) in dB
    frame_s: float  # frame n is centred n times this after the start
    band_centres_hz: Floats = field(repr=False)
    tags: dict[str, str]
    gaps: list[Span]  # no audio was recorded, or it cannot be read
    quiet: list[Span]  # the node sent digital silence
    overlaps: list[Overlap]
    damage: list[DamagedSpan]
    undecoded: list[UndecodedSpan]


class Archive:
    """Reads a recorder's folder, a folder of shards or copies, or a tree made by `melwire encode`.

    It never writes, notices changes by itself, and can be shared by threads. A time is given as Unix
    seconds, a `datetime`, or text such as "2026-03-01T14:30Z" or "now-10m", and is returned as Unix seconds.
    One that states no zone, here or in a file, is in `timezone`, or else in local time. `name_pattern`
    says where the names in a tree have their time, in strftime's fields.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        model: AnyModel | GetModel | Sequence[AnyModel] = None,
        timezone: tzinfo | str | None = None,
        name_pattern: str | None = None,
    ) -> None:
        self.folder = Path(folder)
        if not self.folder.is_dir():
            raise InputError(f"{folder} is not a folder; give the one that `melwire record` writes")
        choice = model if callable(model) else ModelChoice.for_any_stream(model)
        self._get_model = WithKeptPacks(choice, self.folder)
        self._zone = parse_zone(timezone) if isinstance(timezone, str) else timezone
        self._catalog = Catalog(
            self.folder, Dating(self._zone, NamePattern(name_pattern) if name_pattern else None)
        )

    def nodes(self) -> list[str]:
        return list(self._catalog.nodes())

    def coverage(self, node: str, start: Time | None = None, end: Time | None = None) -> list[Span]:
        """Return the spans that were recorded, quiet ones included. It decodes nothing."""
        span = self._span(start, end)
        return as_spans(coverage_us(self._contents(node, span)).within(*map(microseconds, span)))

    def gaps(self, node: str, start: Time | None = None, end: Time | None = None) -> list[Span]:
        """Return the rest of the time, which by default runs from the first recording to the last."""
        span = self._span(start, end)
        holes = coverage_us(self._contents(node, span)).holes(*map(microseconds, span))
        return [
            gap
            for gap in as_spans(holes)
            if (start is not None or gap.start_s > EARLIEST_S) and (end is not None or gap.end_s < LATEST_S)
        ]

    def recordings(
        self, node: str, start: Time | None = None, end: Time | None = None
    ) -> list[StreamSummary]:
        """Describe, whole, each file that was sent and each run of a live node that reaches into a span."""
        span = self._span(start, end)
        streams = summarise(node, self._contents(node, self._span(None, None)))
        return [one for one in streams if min(one.end_s, span.end_s) - max(one.start_s, span.start_s) > 0.002]

    def events(
        self,
        node: str | None = None,
        start: Time | None = None,
        end: Time | None = None,
        *,
        label: str | Iterable[str] = (),
        on_damage: OnDamage | None = None,
    ) -> list[Event]:
        """Return the events that one node or all sent, and that reach into a span, in order of time.

        A list of events with damaged lines gives a DamageWarning, or else its text goes to `on_damage`.
        """
        labels, damage = [label] if isinstance(label, str) else label, list[str]()
        events = find_events(self._catalog, node, self._span(start, end), labels, on_damage or damage.append)
        for text in damage:
            warnings.warn(text, DamageWarning, stacklevel=2)
        return events

    def read(
        self, node: str, start: Time, end: Time, output: Output = "audio", *, stream: str | None = None
    ) -> Excerpt:
        """Return exactly the span as "audio" or "frames", with silence in its gaps."""
        _check_output(output, ("audio", "frames"))
        cut = self.cut(node, start, end, stream=stream)
        if 4 * cut.samples * cut.channels > _MAX_READ_BYTES:
            raise InputError(f"{cut.end_s - cut.start_s:.0f} s are too much to hold; iterate over blocks()")
        audio = np.empty((0, cut.channels), np.float32)
        frames = np.empty((0, cut.channels, len(cut.band_centres_hz)), np.float32)
        return Excerpt(
            node,
            cut.start_s,
            cut.end_s,
            cut.sample_rate,
            np.concatenate([audio, *cut.audio()]) if output == "audio" else audio,
            np.concatenate([frames, *cut.frames()]) if output == "frames" else frames,
            cut.frame_s,
            cut.band_centres_hz,
            cut.tags,
            cut.gaps,
            cut.quiet,
            cut.overlaps,
            _logged(cut),
            cut.undecoded,
        )

    def blocks(
        self, node: str, start: Time, end: Time, output: Output = "audio", *, stream: str | None = None
    ) -> Iterator[Block]:
        """Yield the span in flat memory, each stream in its own format. A gap is a jump in `captured_s`."""
        _check_output(output)
        span = self._span(start, end)
        cut = Selection(node, span, self._contents(node, span), self._get_model, stream)

        def decode() -> Iterator[Block]:
            yield from cut.blocks(output)
            _logged(cut)

        return decode()

    def source(
        self,
        nodes: str | Iterable[str] | None = None,
        start: Time | None = None,
        end: Time | None = None,
        output: Output = "audio",
        *,
        follow: bool = False,
    ) -> AsyncIterable[Block]:
        """Return a pipeline source of one node, several or all, that gives each recorded second once.

        With `follow` it never ends, and gives audio as it reaches the archive, however late that is.
        """
        _check_output(output)
        names = None if nodes is None else [nodes] if isinstance(nodes, str) else list(nodes)
        for name in () if follow else names or ():
            self._catalog.find(name)
        return Follower(self._catalog, names, self._span(start, end), output, self._get_model, follow)

    def cut(self, node: str, start: Time, end: Time, *, stream: str | None = None) -> Selection:
        """Plan a span that has audio, for `read`, `export` and the monitor."""
        span = _checked(self._span(start, end))
        cut = Selection(node, span, self._contents(node, span), self._get_model, stream)
        if cut.is_empty:
            what = f"{node}'s stream {stream}" if stream else node
            raise InputError(
                f"{self.folder} has no audio of {what} from {iso_time(1000 * span.start_s)} to "
                f"{iso_time(1000 * span.end_s)}; {self._explain(cut)}"
            )
        return cut

    def cut_recording(self, one: StreamSummary, span: Span) -> Selection:
        """Plan a span of one of `recordings` alone, for `export`."""
        contents = NodeRecordings(one.segments, sendings={one.stream: one.sending} if one.sending else {})
        cut = Selection(one.node, _checked(span), [contents], self._get_model)
        if cut.is_empty:
            raise InputError(f"{one.node}'s stream {one.stream} has no audio in that span")
        return cut

    def _explain(self, cut: Selection) -> str:
        folders = self._contents(cut.node, self._span(None, None))
        starts_s = [one.start_s for contents in folders for one in contents.recordings]
        unreadable = [] if starts_s else [one for contents in folders for one in contents.unreadable]
        if faults := cut.damage or unreadable:
            return f"{faults[0].path} cannot be used: {faults[0].reason}"
        if not starts_s:
            return "it has no files"
        return f"its files start from {iso_time(1000 * min(starts_s))} to {iso_time(1000 * max(starts_s))}"

    def _contents(self, node: str, span: Span) -> list[NodeRecordings]:
        homes = self._catalog.find(node)
        return list(
            self._catalog.contents(homes, span.start_s - MAX_SLIP_S, span.end_s + MAX_SLIP_S).values()
        )

    def _span(self, start: Time | None, end: Time | None) -> Span:
        now_s = time.time()
        span = Span(
            EARLIEST_S if start is None else unix_time(start, now_s, self._zone),
            LATEST_S if end is None else unix_time(end, now_s, self._zone),
        )
        if span.duration_s <= 0:
            raise InputError(f"a span must end after it starts, and {end!r} is not after {start!r}")
        return span


def _checked(span: Span) -> Span:
    if span.duration_s > MAX_SPAN_S:
        raise InputError(f"a span lasts {MAX_SPAN_S // 86_400} days at most; ask for it in parts")
    return span


def _check_output(output: str, allowed: tuple[str, ...] = get_args(Output)) -> None:
    if output not in allowed:
        raise InputError(f"{output!r} is not an output; choose {' or '.join(allowed)}")


def _logged(cut: Selection) -> list[DamagedSpan]:
    for overlap in cut.overlaps:
        if (hidden_s := overlap.end_s - overlap.start_s) > MAX_SLIP_S:
            log.warning(
                "%.1f s of %s from %s overlap another recording and are left out; `stream=%r` reads them",
                *(hidden_s, cut.node, iso_time(1000 * overlap.start_s), overlap.stream),
            )
    for one in cut.undecoded:
        length_s, start = one.end_s - one.start_s, iso_time(1000 * one.start_s)
        log.warning("%.1f s of %s from %s are left out: %s", length_s, cut.node, start, one.reason)
    for damage in (found := cut.damage):
        log.warning("%s: %s", damage.path, damage.reason)
    return found
