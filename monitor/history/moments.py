"""Finds a day's unusual moments for a page that asks, a little in each request. Nothing is stored on disk."""

import itertools
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...codec.errors import InputError, MelwireError
from ...detect.events import Event, merged
from ...detect.scan_jobs import scan
from ...detect.scanner import DetectorSet, Scanner
from ...detect.unusual import Unusual
from ...stream.archive.read.event_search import overlaps
from ...stream.archive.spans import Span
from ...stream.blocks import Block
from .survey import SurveyedArchive, Unheard, reaches_into
from .tiles import Subject, Tile, tiles_of, whole_tiles

MAX_SPAN_S = 25 * 3600
_WORK_S = 0.7
_MAX_TILES_KEPT = 20_000
_SPEC = Unusual.spec


class _Findings(NamedTuple):
    fingerprint: bytes  # of the tile
    events: list[Event]
    unsearched: list[Unheard]


class MomentFinder:
    """`search` is for one thread; `found` is for any."""

    def __init__(self, archive: SurveyedArchive) -> None:
        self._archive = archive
        self._found: dict[tuple[Subject, int], _Findings] = {}

    def search(self, subject: Subject, span: Span) -> float:
        """Work for a moment, and return the share of the span's audio that is done."""
        if span.duration_s > MAX_SPAN_S:
            raise InputError("unusual moments are found in a day at most; for more, use melwire detect")
        until_s, tiles = time.monotonic() + _WORK_S, self._tiles(subject, span)
        pending = [tile for tile in tiles if not self._findings_of(subject, tile)]
        while pending:
            tile = pending.pop(0)
            if len(self._found) >= _MAX_TILES_KEPT:
                del self._found[next(iter(self._found))]
            self._found[subject, tile.number] = self._scan(subject, tile)
            if time.monotonic() > until_s:
                break
        return 1 - len(pending) / max(1, len(tiles))

    def found(self, subject: Subject, span: Span) -> tuple[list[Event], list[Unheard]]:
        """Return the moments, and the audio that could not be searched."""
        streams: dict[str, list[Event]] = defaultdict(list)
        unsearched = []
        for tile in self._tiles(subject, span) if self._found else ():
            if findings := self._findings_of(subject, tile):
                unsearched += [part for part in findings.unsearched if reaches_into(part, span)]
                for piece in findings.events:
                    streams[piece.stream].append(piece)
        events = (one for pieces in streams.values() for one in merged(pieces, {_SPEC.name: _SPEC.join_s}))
        return [event for event in events if overlaps(event, span)], unsearched

    def _tiles(self, subject: Subject, span: Span) -> list[Tile]:
        return tiles_of(self._archive.survey(subject.node, whole_tiles(span), subject.stream))

    def _findings_of(self, subject: Subject, tile: Tile) -> _Findings | None:
        known = self._found.get((subject, tile.number))
        return known if known and known.fingerprint == tile.fingerprint else None

    def _scan(self, subject: Subject, tile: Tile) -> _Findings:
        """The audio around the tile is read too, so that its windows score as in one pass over it all."""
        span, findings = tile.span, _Findings(tile.fingerprint, [], [])
        wider = Span(span.start_s - _SPEC.memory_s - 2, span.end_s + _SPEC.lookahead_s + 2)
        cut = self._archive.select(subject.node, wider, subject.stream)
        try:
            for _, run in itertools.groupby(cut.blocks("frames"), lambda block: block.stream):
                try:
                    findings.events.extend(_moments_in(run, subject.node, span))
                except MelwireError as error:  # which is no reason to pass over the next stream
                    findings.unsearched.append(Unheard(*span, str(error)))
        except MelwireError as error:
            if not cut.undecoded:
                findings.unsearched.append(Unheard(*span, str(error)))
        findings.unsearched.extend(Unheard(one.start_s, one.end_s, one.reason) for one in cut.undecoded)
        findings.unsearched.extend(
            Unheard(one.start_s, one.end_s, f"{one.path.name}: {one.reason}")
            for one in cut.damage
            if one.start_s < one.end_s and not one.mended
        )
        return findings


def _moments_in(blocks: Iterator[Block], node: str, span: Span) -> Iterator[Event]:
    """`blocks` are of one stream."""
    first = next(blocks)
    origin_s = first.captured_s - first.start_sample / first.sample_rate
    scanner = Scanner(
        DetectorSet([Unusual()]),
        Event(0, 0, "", 0, node=node, stream=first.stream),
        (span.start_s - origin_s, span.end_s - origin_s),
    )
    yield from scan(scanner, itertools.chain([first], blocks), lambda _: None)
