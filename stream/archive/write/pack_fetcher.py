"""Fetches from a node the pack that it codes with. The recorder checks its hashes, and never runs it."""

import logging
import shutil
from pathlib import Path

from ....codec.errors import ModelError
from ....models.packs import MANIFEST, read_manifest, read_pack
from ....storage import disk
from ....storage.atomic import make_folder
from ...wire.pack_messages import PackMessage
from ..kept_packs import PACKS_FOLDER, is_kept, put_in_place

MAX_FETCHED_BYTES = 2 << 30  # in the folder of packs, beyond which no node's is taken
_PART = ".part"  # the file that is coming, which takes its name when it is whole

log = logging.getLogger("melwire")


class PackFetcher:
    """All that it knows is on disk, so a fetch goes on after an outage or a kill."""

    def __init__(self, archive: Path) -> None:
        self._archive = archive
        self._held_bytes: int | None = None

    def answer(self, node: str, message: PackMessage) -> PackMessage:
        if not message.file:
            self._held_bytes = None
        if is_kept(self._archive, bytes.fromhex(message.model)):
            return PackMessage(message.model)
        draft = self._archive / PACKS_FOLDER / f".{message.model}.{node}"
        try:
            return self._fetch(draft, message)
        except (ModelError, ValueError) as error:  # the latter for a name that no file can have
            shutil.rmtree(draft, ignore_errors=True)
            log.warning("%s's model is not kept, so keep its pack to decode its audio: %s", node, error)
            return PackMessage(message.model, refusal=str(error))

    def _fetch(self, draft: Path, message: PackMessage) -> PackMessage:
        wanted = _next_piece(draft, message.model)
        if wanted.file and (message.file, message.offset) == (wanted.file, wanted.offset):
            self._count(len(message.data))
            make_folder(draft)
            disk.append(draft / _PART, message.data)
            if message.is_last:
                (draft / _PART).rename(draft / wanted.file)
            wanted = _next_piece(draft, message.model)
        if not wanted.file:
            put_in_place(read_pack(draft))
        return wanted

    def _count(self, new_bytes: int) -> None:
        if self._held_bytes is None:
            self._held_bytes = sum(path.stat().st_size for path in (self._archive / PACKS_FOLDER).glob("*/*"))
        self._held_bytes += new_bytes
        if self._held_bytes > MAX_FETCHED_BYTES:
            raise ModelError(
                f"the archive's packs would pass {MAX_FETCHED_BYTES >> 30} GiB; record with `model=PACK_DIR`"
            )


def _next_piece(draft: Path, model: str) -> PackMessage:
    name = MANIFEST
    if (draft / MANIFEST).exists():
        if (pack := read_manifest(draft)).model_id.hex() != model or _PART in pack.manifest["files"]:
            raise ModelError("its manifest is not that model's")
        name = next((name for name in pack.manifest["files"] if not pack.path(name).exists()), "")
    return PackMessage(
        model, name, (draft / _PART).stat().st_size if name and (draft / _PART).exists() else 0
    )
