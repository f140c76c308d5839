"""An archive's copies of the packs that its streams need, but for bundled ones: .packs/MODEL_ID/."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...codec.errors import BitstreamError, ModelError
from ...codec.packets import CodecModel, StreamInfo
from ...models import ModelChoice, load_model
from ...models.packs import MANIFEST, Pack, bundled_packs, read_manifest, read_pack
from ...storage import disk
from ...storage.atomic import make_folder, sync_folder

PACKS_FOLDER = ".packs"


def is_bundled(model_id: bytes) -> bool:
    return any(read_manifest(folder).model_id == model_id for folder in bundled_packs())


def is_kept(archive: Path, model_id: bytes) -> bool:
    """Check its files too, so that a damaged copy is made again."""
    try:
        return read_pack(archive / PACKS_FOLDER / model_id.hex()).model_id == model_id
    except ModelError:
        return False


def keep_copy(archive: Path, pack: Pack) -> None:
    if is_bundled(pack.model_id) or is_kept(archive, pack.model_id):
        return
    make_folder(draft := archive / PACKS_FOLDER / f".{pack.model_id.hex()}")
    for name in pack.manifest["files"]:
        shutil.copyfile(pack.path(name), draft / name)
    shutil.copyfile(pack.folder / MANIFEST, draft / MANIFEST)
    put_in_place(read_pack(draft))


def put_in_place(draft: Pack) -> None:
    """Give a checked draft, which is within the folder of packs, its name, durably."""
    for path in draft.folder.iterdir():
        disk.sync_file(path)
    sync_folder(draft.folder)
    place = draft.folder.with_name(draft.model_id.hex())
    shutil.rmtree(place, ignore_errors=True)
    draft.folder.rename(place)
    sync_folder(place.parent)


@dataclass(frozen=True)
class WithKeptPacks:
    """Finds a stream's model by `choice`, or else in an archive, in its shards, or above a node's folder."""

    choice: Callable[[StreamInfo], CodecModel]
    folder: Path

    def __call__(self, info: StreamInfo) -> CodecModel:
        try:
            return self.choice(info)
        except BitstreamError:
            hardware = self.choice if isinstance(self.choice, ModelChoice) else ModelChoice()
            for pack in self._copies(f"{PACKS_FOLDER}/{info.model_id.hex()}*"):
                with contextlib.suppress(ModelError):  # another shard's copy may be sound
                    model = load_model(pack, device=hardware.device, precision=hardware.precision)
                    if model.model_id.startswith(info.model_id):
                        return model
            raise

    def _copies(self, pattern: str) -> Iterator[Path]:
        folder = self.folder.absolute()
        for home, depth in (folder, 0), (folder, 1), (folder, 2), (folder.parent, 0):
            yield from sorted(home.glob("*/" * depth + pattern))
