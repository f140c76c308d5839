"""Finds a day's unusual moments for a page that asks, a little in each request. Nothing is stored on disk."""

import contextlib
import itertools
import time
from collections import defaultdict
from collections.abc import Iterator

from ...codec.errors import InputError, MelwireError
from ...detect.events import Event, merged
from ...detect.scan_jobs import scan
from ...detect.scanner import DetectorSet, Scanner
from ...detect.unusual import Unusual
from ...stream.archive.read.event_search import overlaps
from ...stream.archive.spans import Span
from .survey import SurveyedArchive
from .tiles import Subject, Tile, tiles_of, whole_tiles

MAX_SPAN_S = 25 * 3600
_WORK_S = 0.7
_MAX_TILES_KEPT = 20_000
_SPEC = Unusual.spec


class MomentFinder:
    """`search` is for one thread; `found` is for any."""

    def __init__(self, archive: SurveyedArchive) -> None:
        self._archive = archive
        self._found: dict[tuple[Subject, int], tuple[bytes, list[Event]]] = {}  # with the fingerprint

    def search(self, subject: Subject, span: Span) -> float:
        """Work for a moment, and return the share of the span's audio that is done."""
        if span.duration_s > MAX_SPAN_S:
            raise InputError("unusual moments are found in a day at most; for more, use melwire detect")
        until_s, tiles = time.monotonic() + _WORK_S, self._tiles(subject, span)
        pending = [tile for tile in tiles if self._events_of(subject, tile) is None]
        while pending:
            tile = pending.pop(0)
            if len(self._found) >= _MAX_TILES_KEPT:
                del self._found[next(iter(self._found))]
            self._found[subject, tile.number] = tile.fingerprint, list(self._scan(subject, tile.span))
            if time.monotonic() > until_s:
                break
        return 1 - len(pending) / max(1, len(tiles))

    def found(self, subject: Subject, span: Span) -> list[Event]:
        streams: dict[str, list[Event]] = defaultdict(list)
        for tile in self._tiles(subject, span) if self._found else ():
            for piece in self._events_of(subject, tile) or ():
                streams[piece.stream].append(piece)
        events = (one for pieces in streams.values() for one in merged(pieces, {_SPEC.name: _SPEC.join_s}))
        return [event for event in events if overlaps(event, span)]

    def _tiles(self, subject: Subject, span: Span) -> list[Tile]:
        return tiles_of(self._archive.survey(subject.node, whole_tiles(span), subject.stream))

    def _events_of(self, subject: Subject, tile: Tile) -> list[Event] | None:
        known = self._found.get((subject, tile.number))
        return known[1] if known and known[0] == tile.fingerprint else None

    def _scan(self, subject: Subject, span: Span) -> Iterator[Event]:
        """The audio around the span is read too, so that its windows score as in one pass over it all."""
        wider = Span(span.start_s - _SPEC.memory_s - 2, span.end_s + _SPEC.lookahead_s + 2)
        blocks = self._archive.select(subject.node, wider, subject.stream).blocks("frames")
        with contextlib.suppress(MelwireError):  # the picture says what cannot be read
            for stream, run in itertools.groupby(blocks, lambda block: block.stream):
                first = next(run)
                origin_s = first.captured_s - first.start_sample / first.sample_rate
                scanner = Scanner(
                    DetectorSet([Unusual()]),
                    Event(0, 0, "", 0, node=subject.node, stream=stream),
                    (span.start_s - origin_s, span.end_s - origin_s),
                )
                yield from scan(scanner, itertools.chain([first], run), lambda _: None)  # noqa: B031
