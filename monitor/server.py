"""The monitor's web server."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable

from ..codec.errors import InputError, MelwireError
from ..config.monitor import MonitorSettings
from ..config.wording import as_flags
from ..models import ModelChoice
from ..stream.archive.kept_packs import WithKeptPacks
from ..stream.live_decoder import GetModel
from ..stream.tasks import race
from ..stream.transport.base import RefusedError
from ..stream.transport.link import BrokerChoice
from .access import Access
from .feeds import Feeds
from .history.routes import HistoryRoutes
from .history.survey import SurveyedArchive
from .live import LiveRoutes
from .web import asset_routes, page_file, web
from .weights import weights_route

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; form-action 'self'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # under "no-referrer" the token's form would be sent with no Origin
    "Cache-Control": "no-store",
}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

log = logging.getLogger("melwire")


class Monitor:
    """With `is_broker_optional`, the archive's page comes first if the broker is absent or refuses."""

    def __init__(
        self,
        broker: BrokerChoice,
        settings: MonitorSettings,
        model: ModelChoice | None = None,
        *,
        is_broker_optional: bool = False,
    ) -> None:
        if settings.archive_only and not settings.archive:
            raise InputError("`archive_only=True` leaves nothing to serve; give `archive=DIR` too")
        self._settings, self._access = settings, Access(settings)
        self._is_broker_optional = is_broker_optional
        model = model or ModelChoice(strict=False)
        archive = self._feeds = self._history = None
        get_model: GetModel = model
        if settings.archive:
            archive = SurveyedArchive(
                settings.archive, model=model, timezone=settings.timezone, name_pattern=settings.name_pattern
            )
            self._history = HistoryRoutes(
                archive, settings.cache_dir, has_live_page=not settings.archive_only
            )
            get_model = WithKeptPacks(model, settings.archive)  # it may hold a copy of a node's own pack
        self._weights = weights_route(get_model)
        if not settings.archive_only:
            self._feeds = Feeds(broker, get_model, archive=archive, may_steer=settings.steer)

    async def run(self, on_ready: Callable[[str], None]) -> None:
        """Serve until cancelled; `on_ready` is given the page's URL."""
        runner = web.AppRunner(self._app(), access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        await runner.setup()
        host, port = self._settings.host, self._settings.port
        try:
            try:
                await web.TCPSite(runner, host, port).start()
            except OSError as error:
                reason = (
                    os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
                )
                raise InputError(
                    f"cannot listen on {host}:{port}: {reason}; change `port=` or `host=`"
                ) from None
            on_ready(f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}/")
            await self._follow_nodes()
            await asyncio.Event().wait()
        finally:
            await runner.cleanup()

    async def _follow_nodes(self) -> None:
        if self._feeds:
            await race(self._keep_broker(self._feeds), self._feeds.serve())

    async def _keep_broker(self, feeds: Feeds) -> None:
        try:
            await feeds.fleet.run()
        except RefusedError as error:
            if not self._is_broker_optional:
                raise
            log.warning("%s; only the archive is shown", error)
            await asyncio.Event().wait()

    async def _front_page(self, request: web.Request) -> web.Response:
        link = self._feeds.fleet.link if self._feeds else None
        if link is None or (
            self._is_broker_optional and link.error and not link.connections and "live" not in request.query
        ):
            return web.Response(status=303, headers={"Location": "./archive"})
        return web.Response(text=page_file("index.html"), content_type="text/html")

    def _app(self) -> web.Application:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            try:
                answer = await self._access.intercept(request)
                return await handler(request) if answer is None else answer
            except MelwireError as error:
                return web.Response(status=400, text=f"{as_flags(str(error))}\n")

        async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
            response.headers.update(
                {name: text for name, text in _HEADERS.items() if name not in response.headers}
            )

        app = web.Application(middlewares=[guard])
        app.on_response_prepare.append(add_headers)
        app.add_routes([web.get("/", self._front_page), self._weights, *asset_routes()])
        if self._feeds:
            app.add_routes(LiveRoutes(self._feeds).routes)
        if self._history:
            app.add_routes(self._history.routes)
            app.on_cleanup.append(self._history.close)
        return app
