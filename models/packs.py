"""A model pack: a folder of graphs and tables, and a manifest that names each by its SHA-256."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from ..codec.errors import ModelError
from ..codec.packets import MODEL_ID_BYTES

MANIFEST = "manifest.json"
PACK_VERSION = 1
_MAX_MANIFEST_BYTES = 1 << 20
_BUNDLED = Path(__file__).parent / "bundled"


class Pack(NamedTuple):
    folder: Path
    manifest: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.manifest["name"])

    @property
    def kind(self) -> str:
        return str(self.manifest["kind"])

    @property
    def is_bundled(self) -> bool:
        return self.folder.resolve().parent == _BUNDLED.resolve()

    @property
    def model_id(self) -> bytes:
        """The hash of what decoding needs. A pack that does not list `decoding_files` needs all its files."""
        binding = {key: value for key, value in self.manifest.items() if key not in ("name", "notes")}
        if isinstance(needed := binding.get("decoding_files"), list):
            binding["files"] = {name: digest for name, digest in binding["files"].items() if name in needed}
        return _hash_json(binding)[:MODEL_ID_BYTES]

    @property
    def digest(self) -> str:
        """Changes with any file of the pack, as the id need not."""
        return _hash_json(self.manifest).hex()

    def path(self, file_name: str) -> Path:
        if not isinstance(file_name, str) or file_name not in self.manifest["files"]:
            raise ModelError(
                f"{self.folder / MANIFEST} does not list {file_name!r} under files; make the pack again"
            )
        path = self.folder / file_name
        if (
            any(mark in file_name for mark in "/\\:\0")
            or file_name in ("", ".", "..")
            or (path.is_symlink() and path.resolve().parent != self.folder.resolve())
        ):
            raise ModelError(
                f"{self.folder / MANIFEST} names {file_name!r}, which is outside the pack; "
                "use plain file names"
            )
        return path


def _hash_json(value: dict[str, Any]) -> bytes:
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).digest()


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_manifest(folder: Path) -> Pack:
    """Read a pack's manifest without checking its files."""
    path = folder / MANIFEST
    if not path.is_file():
        raise ModelError(
            f"{folder} is not a model pack: it has no {MANIFEST}; "
            "make one with `melwire train` or `melwire models import`"
        )
    try:
        with path.open("rb") as file:
            manifest = json.loads(file.read(_MAX_MANIFEST_BYTES))
    except (ValueError, RecursionError) as error:
        raise ModelError(
            f"{path} is not valid JSON of at most 1 MiB ({error}); restore or remake the pack"
        ) from error
    for key, kind in ("pack_version", int), ("name", str), ("kind", str), ("files", dict):
        if not isinstance(manifest, dict) or not isinstance(manifest.get(key), kind):
            raise ModelError(f"{path} has no valid {key!r}; restore or remake the pack")
    if manifest["pack_version"] != PACK_VERSION:
        raise ModelError(
            f"{path} is of pack version {manifest['pack_version']}, not {PACK_VERSION}; upgrade Melwire"
        )
    return Pack(folder, manifest)


def read_pack(folder: Path | str) -> Pack:
    pack = read_manifest(Path(folder))
    for file_name, digest in pack.manifest["files"].items():
        path = pack.path(file_name)
        if not path.is_file():
            raise ModelError(f"{path} is missing from its pack; restore or remake the pack")
        if _sha256(path) != digest:
            raise ModelError(f"{path} has changed since its pack was made; restore or remake the pack")
    return pack


def write_manifest(folder: Path, name: str, kind: str, fields: dict[str, Any], files: list[str]) -> None:
    digests = {file_name: _sha256(folder / file_name) for file_name in sorted(files)}
    manifest = {"pack_version": PACK_VERSION, "name": name, "kind": kind, **fields, "files": digests}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def bundled_packs() -> list[Path]:
    return sorted(path.parent for path in _BUNDLED.glob(f"*/{MANIFEST}"))
