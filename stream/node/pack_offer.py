"""Gives a recorder the pack that this node codes with, unless it is bundled. No audio decodes without it."""

import asyncio
import contextlib
import logging
import time
from pathlib import Path

from ...codec.errors import BitstreamError, ModelError
from ...codec.packets import CodecModel
from ...models import pack_folder
from ...models.packs import MANIFEST, read_manifest
from ..archive.kept_packs import is_bundled
from ..tasks import wait
from ..transport.base import Connection, Message, RefusedError, TooLargeError
from ..wire.pack_messages import MAX_PIECE_BYTES, PackMessage, unpack_pack_message
from ..wire.topics import topic

_LEAST_PIECE_BYTES, _HEADER_BYTES = 256, 200
_BRIEF_S = 0.2  # for which a piece may hold up live audio on a narrow link
_FIRST_TIMEOUT_S, _LONGEST_TIMEOUT_S = 3.0, 60.0
_STALLED_S = 15

log = logging.getLogger("melwire")


class PackOffer:
    def __init__(self, node: str, model: CodecModel) -> None:
        self._node, self._id, folder = node, model.model_id.hex(), pack_folder(model)
        self._pack = read_manifest(folder) if folder and not is_bundled(model.model_id) else None
        self._request: PackMessage | None = None
        self._news, self._answered = asyncio.Event(), asyncio.Event()
        self._piece_bytes, self._most_bytes = 4 * _LEAST_PIECE_BYTES, MAX_PIECE_BYTES
        self._is_settled = self._pack is None
        self.is_under_way = False  # a recorder has asked for the pack, and lacks some of it

    def on_answer(self, payload: bytes) -> None:
        with contextlib.suppress(BitstreamError):
            if (answer := unpack_pack_message(payload)).model == self._id:
                self._request = answer if answer.file else None
                self.is_under_way, self._is_settled = bool(answer.file), not answer.file
                if answer.refusal:
                    log.warning("the recorder does not keep this model, so keep its pack: %r", answer.refusal)
                self._news.set()
                self._answered.set()

    async def finish(self, *, expects_recorder: bool) -> None:
        """Return when a recorder has the pack, or none is fetching it."""
        self._answered.clear()
        if not self.is_under_way:  # offer it again now
            self._news.set()
        while not self._is_settled:
            try:
                async with asyncio.timeout(_STALLED_S if self.is_under_way or expects_recorder else 1):
                    await wait(self._answered, None)
            except TimeoutError:
                if expects_recorder or self.is_under_way:
                    log.warning("no recorder has taken a copy of the model; keep its pack, or run again")
                return

    async def run(self, connection: Connection) -> None:
        """Runs while connected. A broker that will not have the pack stops no audio."""
        try:
            if not self._is_settled:
                await connection.subscribe([topic(self._node, "packack")])
                await self._serve(connection)
        except (RefusedError, ModelError, OSError) as error:
            log.warning("no archive gets a copy of the model, so keep its pack: %s", error)
            self._is_settled, self.is_under_way = True, False
            self._answered.set()
        await asyncio.Event().wait()

    async def _serve(self, connection: Connection) -> None:
        timeout_s = _FIRST_TIMEOUT_S
        while not self._is_settled:
            request, self._request = self._request, None
            size = max(1, min(self._piece_bytes, connection.limits.max_payload_bytes - _HEADER_BYTES))
            message = (
                await asyncio.to_thread(self._piece, request, size) if request else PackMessage(self._id)
            )
            began_s = time.monotonic()
            self._news.clear()
            with contextlib.suppress(TooLargeError):
                await connection.publish(Message(topic(self._node, "pack"), message.pack()), confirm=True)
            is_brief = time.monotonic() - began_s < _BRIEF_S
            await wait(self._news, timeout_s)
            is_answered = self._request is not None or self._is_settled
            timeout_s = _FIRST_TIMEOUT_S if is_answered else min(2 * timeout_s, _LONGEST_TIMEOUT_S)
            if request and not is_answered:  # a broker may drop large messages unsaid
                self._most_bytes = max(_LEAST_PIECE_BYTES, size // 2)
            if request:
                self._piece_bytes = min(
                    max(_LEAST_PIECE_BYTES, 2 * size if is_brief else size // 2), self._most_bytes
                )

    def _piece(self, request: PackMessage, size: int) -> PackMessage:
        assert self._pack
        path: Path = (
            self._pack.folder / MANIFEST if request.file == MANIFEST else self._pack.path(request.file)
        )
        with path.open("rb") as file:
            is_last = request.offset + size >= path.stat().st_size
            file.seek(min(request.offset, path.stat().st_size))
            return PackMessage(self._id, request.file, request.offset, is_last, data=file.read(size))
