"""The route from which a page gets a model, to decode with."""

import asyncio

from ..codec.errors import InputError
from ..codec.packets import MIN_RATE_HZ, StreamInfo
from ..models.flat import flat_weights
from ..models.mdct_model import MdctModel
from ..stream.live_decoder import GetModel
from .web import web

_FOR_GOOD = "private, max-age=31536000, immutable"  # a model's id is a hash of what decoding reads


def weights_route(get_model: GetModel) -> web.RouteDef:
    def read(model_id: bytes) -> bytes:
        model = get_model(StreamInfo(MIN_RATE_HZ, 1, 1, model_id))
        if not isinstance(model, MdctModel):
            raise InputError(
                f"a browser cannot run the model {model.name}; hear it with melwire receive, or download it "
                "from the archive's page"
            )
        return flat_weights(model.pack)

    async def serve(request: web.Request) -> web.Response:
        weights = await asyncio.to_thread(read, bytes.fromhex(request.match_info["id"]))
        return web.Response(body=weights, headers={"Cache-Control": _FOR_GOOD})

    return web.get("/models/{id:(?:[0-9a-f][0-9a-f]){2,8}}", serve)
