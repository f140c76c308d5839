"""The routes of the archive's page. A node's name can be any text, so it is given in the query."""

import asyncio
import base64
import heapq
import logging
import math
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from ...audio.pcm import to_bytes
from ...audio.retiming import SLOWED_TAG
from ...codec.errors import InputError
from ...codec.packets import Packet
from ...config.options import Option
from ...config.wording import as_flags
from ...detect.event_formats import EventFormatter
from ...detect.events import Event
from ...files.cutting import cut_stream
from ...stream.archive.read.export import export
from ...stream.archive.read.selection import Selection
from ...stream.archive.read.tracks import Track
from ...stream.archive.spans import EARLIEST_S, LATEST_S, Span, iso_time
from ..web import file_route, web
from ..weights import runs_in_page
from .cache import SummaryCache
from .columns import LEVEL_STEP_DB, rows_hz
from .drawing import Drawing, Painter
from .moments import MAX_SPAN_S, MomentFinder
from .survey import SurveyedArchive
from .tiles import Subject

Result = TypeVar("Result")

_MAX_VIEW_S = 32 * 86_400  # a month in which the clocks go back is longer than 31 days
_MAX_DOWNLOAD_S, _MAX_DOWNLOAD_BYTES = 3600, 10**9
_CHUNK_S = 10  # of sound in one answer
_SLIVER_S = 0.001  # what rounding leaves of the chunk before
_READ_BYTES = 1 << 18
_MAX_EVENTS = 1000  # in one answer
_HARMLESS_TAGS = ("node", "captured", SLOWED_TAG)  # any other may hold a position
_SCORE = Option(float, "the least that an event should have", limits=(0, 1))
_TIME = Option(float, "Unix seconds", limits=(EARLIEST_S, LATEST_S))
_COLUMNS = Option(int, "the most that a picture should have", limits=(1, 2000))

log = logging.getLogger("melwire")


class HistoryRoutes:
    def __init__(self, archive: SurveyedArchive, cache_dir: Path | None, *, has_live_page: bool) -> None:
        self._archive, self._has_live_page = archive, has_live_page
        self._cache = SummaryCache(cache_dir, archive.folder)
        self._painter = Painter(archive, self._cache)
        self._moments = MomentFinder(archive)
        # Long jobs have threads of their own, so that listening never waits behind them.
        self._threads = {
            name: ThreadPoolExecutor(count, f"melwire-{name}")
            for name, count in (("looking", 2), ("listening", 2), ("summaries", 1), ("downloads", 1))
        }
        self.routes = [
            file_route("/archive", "archive.html"),
            web.get("/archive/nodes", self._nodes),
            web.get("/archive/coverage", self._coverage),
            web.get("/archive/survey", self._survey),
            web.get("/archive/events", self._events),
            web.get("/archive/picture", self._picture),
            web.get("/archive/sound", self._sound),
            web.get("/archive/download", self._download),
        ]

    async def close(self, _: web.Application) -> None:
        for threads in self._threads.values():
            await asyncio.to_thread(threads.shutdown, cancel_futures=True)
        self._cache.close()

    async def _in(self, threads: str, job: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._threads[threads].submit(job))

    async def _nodes(self, _: web.Request) -> web.Response:
        nodes = await self._in("looking", self._archive.nodes)
        limits = {"max_download_s": _MAX_DOWNLOAD_S, "max_search_s": MAX_SPAN_S}
        return web.json_response({"nodes": nodes, "has_live_page": self._has_live_page, **limits})

    async def _coverage(self, request: web.Request) -> web.Response:
        (node, stream), span = _asked(request)
        return web.json_response(
            await self._in("looking", lambda: self._archive.recorded(node, span, stream))
        )

    async def _survey(self, request: web.Request) -> web.Response:
        subject, span = _asked(request, _MAX_VIEW_S)
        survey, faults = await self._in("looking", lambda: self._painter.known_faults(subject, span))
        overlaps = [(one.start_s, one.end_s) for one in survey.overlaps]
        return web.json_response(
            {"recorded": survey.recorded, "damaged": [one[:2] for one in faults], "overlaps": overlaps}
        )

    async def _picture(self, request: web.Request) -> web.Response:
        """With `summarise` it works before it answers. A page asks again until nothing is pending.

        With the `version` of an earlier picture, the answer is empty unless the files have changed.
        """
        subject, span = _asked(request, _MAX_VIEW_S)
        columns = _COLUMNS.accept(request.query.get("columns", 1000), "columns")
        known = request.query.get("version")
        if known and known == await self._in("looking", lambda: self._painter.version(subject, span)):
            return web.Response(status=204)
        if "summarise" in request.query:
            picture = await self._in("summaries", lambda: self._painter.summarise(subject, span, columns))
        else:
            picture = await self._in("looking", lambda: self._painter.draw(subject, span, columns))
        return web.json_response(_document(picture))

    async def _events(self, request: web.Request) -> web.Response:
        """With `search` it first looks for unusual moments a while. With `csv` it gives a file."""
        (subject, span), query = _asked(request, _MAX_VIEW_S), request.query
        least = _SCORE.accept(query.get("min_score", 0), "min_score")
        searched = None
        if "search" in query:
            searched = await self._in("summaries", lambda: self._moments.search(subject, span))
        events, problem = await self._in("looking", lambda: self._read_events(subject, span))
        label = query.get("label")
        chosen = [one for one in events if one.score >= least and label in (None, one.label)]
        if "csv" in query:
            formatter = EventFormatter("csv")
            text, headers = formatter.header() + formatter.rows(chosen), _as_file(subject, span, "csv")
            return web.Response(text=text, content_type="text/csv", headers=headers)
        best = sorted(heapq.nlargest(_MAX_EVENTS, chosen, key=lambda one: one.score), key=_start_s)
        return web.json_response(
            {
                "events": [
                    {"from_s": _start_s(one), "to_s": _start_s(one) + one.duration_s} | one.to_dict()
                    for one in best
                ],
                "count": len(chosen),
                "labels": sorted(Counter(one.label for one in events).items()),
                "searched": searched,
                "problem": problem,
            }
        )

    def _read_events(self, subject: Subject, span: Span) -> tuple[list[Event], str | None]:
        """Return them, and the first reason that some may be missing."""
        found, unsearched = self._moments.found(subject, span)
        problems = [f"some audio could not be searched: {as_flags(part.reason)}" for part in unsearched[:1]]
        found += self._archive.events(subject.node, *span, on_damage=problems.append)
        return sorted({one.id: one for one in found}.values(), key=_start_s), next(iter(problems), None)

    async def _sound(self, request: web.Request) -> web.Response:
        """Give the span's first few seconds of audio, passing over a gap, as a .mlw file of one stream.

        If the page cannot decode that, they are 16-bit samples, and `X-Channels` stands for `X-Model`.
        """
        subject, span = _asked(request)
        return await self._in("listening", lambda: self._read_sound(subject, span))

    def _read_sound(self, subject: Subject, span: Span) -> web.Response:
        node, stream = subject
        near = Span(span.start_s, min(span.end_s, span.start_s + 2 * _CHUNK_S))
        recorded = self._archive.recorded(node, near, stream) or self._archive.recorded(node, span, stream)
        if not recorded:
            return web.Response(status=204)
        chunk = Span(recorded[0].start_s, min(recorded[0].end_s, recorded[0].start_s + _CHUNK_S))
        for track, start, end in self._archive.select(node, chunk, stream).stretches():
            if (end - start) / track.clock_hz > _SLIVER_S:
                if runs_in_page(self._archive.model_of(track.info)):
                    return _coded(track, start, end)
                return _decoded(self._archive.select(node, Span(*map(track.time_s, (start, end))), stream))
        # Coverage bridges a clock's slip, in which there is nothing to hear.
        rest = Span(chunk.end_s, span.end_s)
        return self._read_sound(subject, rest) if rest.duration_s > 0 else web.Response(status=204)

    async def _download(self, request: web.Request) -> web.StreamResponse:
        """With `check` it only refuses what it must, since a browser does not show why a download failed."""
        subject, span = _asked(request)
        cut = await self._in("looking", lambda: self._cut_to_download(subject, span, "tags" in request.query))
        if "check" in request.query:
            return web.Response(status=204)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "selection.wav")
            for warning in await self._in("downloads", lambda: export(cut, path)):
                log.warning("a download of %s: %s", subject.node, warning)
            response = web.StreamResponse(headers=_as_file(subject, span, "wav"))
            response.content_type, response.content_length = "audio/wav", path.stat().st_size
            await response.prepare(request)
            with path.open("rb") as file:
                while chunk := file.read(_READ_BYTES):
                    await response.write(chunk)
        return response

    def _cut_to_download(self, subject: Subject, span: Span, with_tags: bool) -> Selection:
        if round(span.duration_s, 3) <= _MAX_DOWNLOAD_S:
            if (cut := self._archive.select(subject.node, span, subject.stream)).is_empty:
                raise InputError("there is no audio in the selection")
            next(cut.blocks("latents"), None)  # raises if its model is not here
            if not with_tags:
                cut.tags = {name: value for name, value in cut.tags.items() if name in _HARMLESS_TAGS}
            if 2 * cut.samples * cut.channels <= _MAX_DOWNLOAD_BYTES:
                return cut
        raise InputError("a download holds an hour and 1 GB at most; select less, or use melwire export")


def _asked(request: web.Request, most_s: float = math.inf) -> tuple[Subject, Span]:
    query = request.query
    span = Span(_TIME.accept(query.get("from", 0), "from"), _TIME.accept(query.get("to", LATEST_S), "to"))
    if span.duration_s <= 0:
        raise InputError("a span must end after it starts")
    if span.duration_s > most_s:
        raise InputError("the page shows a month at most")
    return Subject(query.get("node", ""), query.get("stream") or None), span


def _coded(track: Track, start: int, end: int) -> web.Response:
    """A packet of silence at the end keeps the length, should the last ones be damaged."""
    info = track.info
    last = (end - 1 + info.frame_samples) // info.packet_samples
    packets = list(track.packets(start, end))
    packets += [Packet(last, b"", True)] * (not packets or packets[-1].index < last)
    # The rate is not the file's, for a bat recording that was slowed down.
    headers = _placing(track.time_s(start), track.time_s(end), track.clock_hz)
    headers["X-Model"] = info.model_id.hex()
    return web.Response(body=b"".join(cut_stream(info, packets, start, end - start, {})), headers=headers)


def _decoded(cut: Selection) -> web.Response:
    headers = _placing(cut.start_s, cut.end_s, cut.sample_rate) | {"X-Channels": str(cut.channels)}
    return web.Response(body=b"".join(to_bytes(audio, "s16") for audio in cut.audio()), headers=headers)


def _placing(start_s: float, end_s: float, rate_hz: int) -> dict[str, str]:
    return {"X-Start": repr(start_s), "X-End": repr(end_s), "X-Rate": str(rate_hz)}


def _start_s(event: Event) -> float:
    return event.captured_s or 0


def _as_file(subject: Subject, span: Span, suffix: str) -> dict[str, str]:
    """Return the header that has a browser save the answer."""
    stamp = re.sub("[-:]", "", iso_time(1000 * span.start_s)[:19])
    name = re.sub(r"[^\w-]", "_", subject.node) + f"_{stamp}Z.{suffix}"
    return {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}


def _document(picture: Drawing) -> dict[str, object]:
    return {
        "levels": base64.b64encode(picture.levels.tobytes()).decode(),
        "level_step_db": LEVEL_STEP_DB,
        "rows_hz": rows_hz(picture.levels.shape[1]),
        "states": picture.states.tolist(),
        "recorded_s": picture.recorded_s,
        "pending_s": picture.pending_s,
        "problem": as_flags(picture.faults[0].reason) if picture.faults else "",
        "overlaps": [astuple(one) for one in picture.overlaps],
        "undated": {"count": len(picture.undated), "first": as_flags("".join(picture.undated[:1]))},
        "version": picture.version,
    }
