"""The route from which a page gets a model, to decode with."""

import asyncio
from typing import TypeGuard

from ..codec.errors import InputError
from ..codec.packets import MIN_RATE_HZ, CodecModel, StreamInfo
from ..models.flat import flat_weights
from ..models.mdct_model import MdctModel
from ..stream.live_decoder import GetModel
from .web import web

_FOR_GOOD = "private, max-age=31536000, immutable"  # a model's id is a hash of what decoding reads


def runs_in_page(model: CodecModel) -> TypeGuard[MdctModel]:
    """The monitor decodes the sound of any other, such as a VAE pack."""
    return isinstance(model, MdctModel)


def weights_route(get_model: GetModel) -> web.RouteDef:
    def read(model_id: bytes) -> bytes:
        model = get_model(StreamInfo(MIN_RATE_HZ, 1, 1, model_id))
        if not runs_in_page(model):
            raise InputError(f"a browser cannot run the model {model.name}")
        return flat_weights(model.pack)

    async def serve(request: web.Request) -> web.Response:
        weights = await asyncio.to_thread(read, bytes.fromhex(request.match_info["id"]))
        return web.Response(body=weights, headers={"Cache-Control": _FOR_GOOD})

    return web.get("/models/{id:(?:[0-9a-f][0-9a-f]){2,8}}", serve)
