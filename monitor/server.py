"""The monitor's web server."""

import asyncio
import os
from collections.abc import Awaitable, Callable

from ..codec.errors import InputError, MelwireError
from ..config.monitor import MonitorSettings
from ..config.wording import as_flags
from ..models import ModelChoice
from ..stream.archive.read.archive import Archive
from ..stream.transport.link import BrokerChoice
from .access import Access
from .feeds import Feeds
from .history.routes import HistoryRoutes
from .live import LiveRoutes
from .web import asset_routes, web

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # under "no-referrer" the token's form would be sent with no Origin
    "Cache-Control": "no-store",
}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Monitor:
    """Without `live` it uses no broker, and serves only the archive."""

    def __init__(
        self,
        broker: BrokerChoice,
        settings: MonitorSettings,
        model: ModelChoice | None = None,
        *,
        live: bool = True,
    ) -> None:
        self._settings, self._access = settings, Access(settings)
        model = model or ModelChoice(strict=False)
        self._feeds = Feeds(broker, model, has_archive=bool(settings.archive)) if live else None
        self._history = None
        if settings.archive:
            archive = Archive(settings.archive, model=model)
            self._history = HistoryRoutes(archive, settings.cache_dir, has_live_page=live)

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
            await (self._feeds.run() if self._feeds else asyncio.Event().wait())
        finally:
            await runner.cleanup()

    def _app(self) -> web.Application:
        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            try:
                answer = await self._access.intercept(request)
                return await handler(request) if answer is None else answer
            except MelwireError as error:
                return web.Response(status=400, text=f"{as_flags(str(error))}\n")

        async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
            response.headers.update(_HEADERS)

        app = web.Application(middlewares=[guard])
        app.on_response_prepare.append(add_headers)
        app.add_routes(asset_routes())
        if self._feeds:
            app.add_routes(LiveRoutes(self._feeds).routes)
        if self._history:
            app.add_routes(self._history.routes)
            app.on_cleanup.append(self._history.close)
        return app
