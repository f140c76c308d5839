"""The routes of the archive's page. A node's name can be any text, so it is given in the query."""

import asyncio
import base64
import logging
import re
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

import numpy as np

from ...audio.pcm import to_bytes
from ...codec.errors import InputError
from ...config.options import Option
from ...config.wording import as_flags
from ...stream.archive.read.archive import Archive
from ...stream.archive.read.export import export
from ...stream.archive.read.selection import Selection
from ...stream.archive.spans import EARLIEST_S, LATEST_S, Span, iso_time
from ...stream.blocks import Block
from ...stream.io.conform import Conformer
from ..web import file_route, web
from .cache import SummaryCache
from .columns import LEVEL_STEP_DB, rows_hz
from .pictures import Painter, Picture

Result = TypeVar("Result")

_MAX_VIEW_S = 32 * 86_400  # a month in which the clocks go back is longer than 31 days
_MAX_DOWNLOAD_S, _MAX_DOWNLOAD_BYTES = 3600, 10**9
_CHUNK_S = 10  # of sound in one answer
_MARGIN_S = 0.2  # resampled with each chunk and then cut off, so that chunks join without a tick
_SOUND_RATE_HZ = 48_000
_READ_BYTES = 1 << 18
_TIME = Option(float, "Unix seconds", limits=(EARLIEST_S, LATEST_S))
_COLUMNS = Option(int, "the most that a picture should have", limits=(1, 2000))

log = logging.getLogger("melwire")


class HistoryRoutes:
    def __init__(self, archive: Archive, cache_dir: Path | None, *, has_live_page: bool) -> None:
        self._archive, self._has_live_page = archive, has_live_page
        self._cache = SummaryCache(cache_dir, archive.folder)
        self._painter = Painter(archive, self._cache)
        # Long jobs have threads of their own, so that listening never waits behind them.
        self._threads = {
            name: ThreadPoolExecutor(count, f"melwire-{name}")
            for name, count in (("looking", 2), ("listening", 2), ("summaries", 1), ("downloads", 1))
        }
        self.routes = [
            file_route("/archive", "archive.html"),
            web.get("/archive/nodes", self._nodes),
            web.get("/archive/coverage", self._coverage),
            web.get("/archive/picture", self._picture),
            web.get("/archive/sound", self._sound),
            web.get("/archive/download", self._download),
        ]
        if not has_live_page:
            self.routes.append(web.get("/", _to_archive))

    async def close(self, _: web.Application) -> None:
        for threads in self._threads.values():
            await asyncio.to_thread(threads.shutdown, cancel_futures=True)
        self._cache.close()

    async def _in(self, threads: str, job: Callable[[], Result]) -> Result:
        return await asyncio.wrap_future(self._threads[threads].submit(job))

    async def _nodes(self, _: web.Request) -> web.Response:
        nodes = await self._in("looking", self._archive.nodes)
        return web.json_response({"nodes": nodes, "has_live_page": self._has_live_page})

    async def _coverage(self, request: web.Request) -> web.Response:
        node, span = _asked(request)
        return web.json_response(await self._in("looking", lambda: self._archive.coverage(node, *span)))

    async def _picture(self, request: web.Request) -> web.Response:
        """With `summarise` it works before it answers. A page asks again until nothing is pending."""
        node, span = _asked(request)
        if span.duration_s > _MAX_VIEW_S:
            raise InputError("a picture shows a month at most")
        columns = _COLUMNS.accept(request.query.get("columns", 1000), "columns")
        if "summarise" in request.query:
            picture = await self._in("summaries", lambda: self._painter.summarise(node, span, columns))
        else:
            picture = await self._in("looking", lambda: self._painter.draw(node, span, columns))
        return web.json_response(_document(picture))

    async def _sound(self, request: web.Request) -> web.Response:
        """Give the first few seconds of audio in the span as 16-bit mono at 48 kHz, passing over a gap."""
        node, span = _asked(request)
        return await self._in("listening", lambda: self._read_sound(node, span))

    def _read_sound(self, node: str, span: Span) -> web.Response:
        near = Span(span.start_s, min(span.end_s, span.start_s + 2 * _CHUNK_S))
        if not (recorded := self._archive.coverage(node, *near) or self._archive.coverage(node, *span)):
            return web.Response(status=204)
        chunk = Span(recorded[0].start_s, min(recorded[0].end_s, recorded[0].start_s + _CHUNK_S))
        cut = self._archive.cut(node, chunk.start_s - _MARGIN_S, chunk.end_s + _MARGIN_S)
        conformer = Conformer(_SOUND_RATE_HZ, 1)
        parts = [conformer.convert(Block(audio, cut.sample_rate, 0, 0)) for audio in cut.audio()]
        audio = np.concatenate([*parts, conformer.flush()])[round(_MARGIN_S * _SOUND_RATE_HZ) :]
        return web.Response(
            body=to_bytes(audio[: round(chunk.duration_s * _SOUND_RATE_HZ)], "s16"),
            headers={"X-Start": repr(chunk.start_s), "X-End": repr(chunk.end_s)},
        )

    async def _download(self, request: web.Request) -> web.StreamResponse:
        """With `check` it only refuses what it must, since a browser does not show why a download failed."""
        node, span = _asked(request)
        cut = await self._in("looking", lambda: self._cut_to_download(node, span))
        if "check" in request.query:
            return web.Response(status=204)
        name = re.sub(r"[^\w-]", "_", node) + re.sub(
            "[-:]", "", f"_{iso_time(1000 * span.start_s)[:19]}Z.wav"
        )
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "selection.wav")
            for warning in await self._in("downloads", lambda: export(cut, path)):
                log.warning("%s: %s", name, warning)
            disposition = f"attachment; filename*=UTF-8''{quote(name)}"
            response = web.StreamResponse(headers={"Content-Disposition": disposition})
            response.content_type, response.content_length = "audio/wav", path.stat().st_size
            await response.prepare(request)
            with path.open("rb") as file:
                while chunk := file.read(_READ_BYTES):
                    await response.write(chunk)
        return response

    def _cut_to_download(self, node: str, span: Span) -> Selection:
        if span.duration_s <= _MAX_DOWNLOAD_S:
            if not self._archive.coverage(node, *span):
                raise InputError("there is no audio in the selection")
            cut = self._archive.cut(node, *span)
            next(cut.blocks("latents"), None)  # raises if its model is not here
            if 2 * cut.samples * cut.channels <= _MAX_DOWNLOAD_BYTES:
                return cut
        raise InputError("a download holds an hour and 1 GB at most; select less, or use melwire export")


async def _to_archive(_: web.Request) -> web.Response:
    return web.Response(status=303, headers={"Location": "./archive"})


def _asked(request: web.Request) -> tuple[str, Span]:
    query = request.query
    span = Span(_TIME.accept(query.get("from", 0), "from"), _TIME.accept(query.get("to", LATEST_S), "to"))
    if span.duration_s <= 0:
        raise InputError("a span must end after it starts")
    return query.get("node", ""), span


def _document(picture: Picture) -> dict[str, object]:
    return {
        "levels": base64.b64encode(picture.levels.tobytes()).decode(),
        "level_step_db": LEVEL_STEP_DB,
        "rows_hz": rows_hz(picture.levels.shape[1]),
        "states": picture.states.tolist(),
        "recorded_s": picture.recorded_s,
        "pending_s": picture.pending_s,
        "problem": as_flags(picture.problem),
    }
