"""What the routes share: aiohttp, which is optional, and the files of the pages."""

from pathlib import Path

from ..codec.errors import InputError
from ..files.javascript import JS_FOLDER

try:
    from aiohttp import web
except ImportError:
    raise InputError(
        "the monitor needs aiohttp; in Melwire's checkout, run: pip install '.[monitor]'"
    ) from None

__all__ = ["asset_routes", "file_route", "page_file", "web"]

_PAGE = Path(__file__).with_name("page")
_KINDS = {".html": "text/html", ".css": "text/css", ".svg": "image/svg+xml", ".js": "text/javascript"}


def page_file(name: str) -> str:
    return (_PAGE / name).read_text("utf-8")


def file_route(path: str, name: str) -> web.RouteDef:
    async def serve(_: web.Request) -> web.Response:
        return web.Response(text=page_file(name), content_type=_KINDS[Path(name).suffix])

    return web.get(path, serve)


def asset_routes() -> list[web.RouteDef]:
    assets = [path.name for path in _PAGE.iterdir() if path.suffix in _KINDS.keys() - {".html"}]
    codec = [path for path in JS_FOLDER.iterdir() if path.suffix in (".js", ".wasm")]
    return [*(file_route(f"/{name}", name) for name in assets), *map(_codec_route, codec)]


def _codec_route(path: Path) -> web.RouteDef:
    """A browser keeps its copy, and asks only whether that is still current."""

    async def serve(_: web.Request) -> web.FileResponse:
        kind = _KINDS.get(path.suffix, "application/wasm")
        return web.FileResponse(path, headers={"Content-Type": kind, "Cache-Control": "private, no-cache"})

    return web.get(f"/melwire/{path.name}", serve)
