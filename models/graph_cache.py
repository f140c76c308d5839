"""Compiled graphs on disk, in the folder that MELWIRE_CACHE_DIR names. It may be absent, damaged or deleted.

Unlike OpenVINO's own cache, it is bounded and checksummed: a power cut must not change how audio sounds.
"""

import contextlib
import hashlib
import io
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .runtime import compile_options, core, ov

MAX_GRAPHS = 16  # of under 2 MB each
_VERSION = 3  # raise it when a release prepares a graph differently
_CHECKSUM_BYTES = 4


def cached(what: str, device: str, precision: str | None, compile_: Callable[[], Any]) -> Any:
    """Return what `compile_` would. `what` names all that decides the graph."""
    folder = os.environ.get("MELWIRE_CACHE_DIR")
    if not folder or device != "CPU":
        return compile_()
    options = compile_options(device, precision)
    processor = [
        core().get_property(device, name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
    ]
    key = repr([_VERSION, what, options, ov.get_version(), processor, os.environ.get("ONEDNN_MAX_CPU_ISA")])
    path = Path(folder, f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.graph")
    with contextlib.suppress(OSError, RuntimeError), path.open("rb", buffering=0) as file:
        checksum, blob = file.read(_CHECKSUM_BYTES), file.read()
        if blob and checksum == _checksum(blob):
            return core().import_model(io.BytesIO(blob), device, options)
    compiled = compile_()
    with contextlib.suppress(OSError, RuntimeError):
        _store(path, compiled.export_model().getvalue())
    return compiled


def _checksum(blob: bytes) -> bytes:
    return zlib.crc32(blob).to_bytes(_CHECKSUM_BYTES)


def _store(path: Path, blob: bytes) -> None:
    """A reader that meets half a file finds its checksum wrong, and compiles."""
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    others = sorted(
        set(path.parent.glob("?" * 32 + ".graph")) - {path}, key=lambda one: -one.stat().st_mtime_ns
    )
    for old in others[MAX_GRAPHS - 1 :]:
        old.unlink()
    path.write_bytes(_checksum(blob) + blob)
