"""The routes of the live page and of Prometheus."""

import contextlib
from collections.abc import AsyncIterable, Callable

from ..stream.tasks import race
from .feeds import Feeds, Update
from .metrics import CONTENT_TYPE, render_metrics
from .web import web

_MAX_SOCKETS = {"viewers": 64, "listeners": 16}
_HEARTBEAT_S = 20
_MAX_TEXT_BYTES = 1 << 17


class LiveRoutes:
    def __init__(self, feeds: Feeds) -> None:
        self._feeds = feeds
        self._sockets = dict.fromkeys(_MAX_SOCKETS, 0)
        self.routes = [
            web.get("/metrics", self._metrics),
            web.get("/feed", self._feed),
            web.get("/listen/{node}", self._listen),
            web.post("/steer/{node}", self._steer),
        ]

    async def _metrics(self, _: web.Request) -> web.Response:
        fleet = self._feeds.fleet
        text = render_metrics(fleet.link.connected, fleet.figures())
        return web.Response(body=text.encode(), headers={"Content-Type": CONTENT_TYPE})

    async def _feed(self, request: web.Request) -> web.StreamResponse:
        """A page sends the names of the nodes that it shows, with spaces between, whenever they change."""
        with self._feeds.view(set() if "choosing" in request.query else None) as viewer:

            def choose(names: str) -> None:
                self._feeds.choose(viewer, set(names.split()))

            return await self._relay(request, "viewers", viewer.updates, choose)

    async def _steer(self, request: web.Request) -> web.Response:
        if not self._feeds.may_steer:
            return web.Response(status=403, text="Start the monitor with --steer to allow that.\n")
        if request.content_type != "application/json":  # which no form on another site can send
            return web.Response(status=415, text="Send the command as application/json.\n")
        payload = await request.read()
        if (node := request.match_info["node"]) not in self._feeds.fleet.watches:
            return web.Response(status=404, text="There is no such node.\n")
        await self._feeds.fleet.steer(node, payload)
        return web.Response(status=202)

    async def _listen(self, request: web.Request) -> web.StreamResponse:
        if (node := request.match_info["node"]) not in self._feeds.fleet.watches:
            return web.Response(status=404, text="There is no such node.\n")
        async with contextlib.aclosing(self._feeds.listen(node)) as sound:
            return await self._relay(request, "listeners", sound)

    async def _relay(
        self,
        request: web.Request,
        kind: str,
        updates: AsyncIterable[Update],
        on_text: Callable[[str], None] | None = None,
    ) -> web.StreamResponse:
        if self._sockets[kind] >= _MAX_SOCKETS[kind]:
            return web.Response(
                status=503, text=f"This monitor serves at most {_MAX_SOCKETS[kind]} {kind}.\n"
            )
        socket = web.WebSocketResponse(heartbeat=_HEARTBEAT_S, compress=False, max_msg_size=_MAX_TEXT_BYTES)
        if not socket.can_prepare(request):  # a page asks plainly to learn why its socket was refused
            return web.Response(status=426, headers={"Upgrade": "websocket"}, text="Open a WebSocket.\n")

        async def send() -> None:
            async for update in updates:
                await (socket.send_str(update) if isinstance(update, str) else socket.send_bytes(update))

        async def receive() -> None:
            async for message in socket:
                if on_text and isinstance(message.data, str):
                    on_text(message.data)

        self._sockets[kind] += 1
        try:
            await socket.prepare(request)
            with contextlib.suppress(ConnectionError):
                await race(send(), receive())
        finally:
            self._sockets[kind] -= 1
        return socket
