"""Ways into the library's integer path, and packs with changed files."""

import json
import shutil
from typing import NamedTuple

import numpy as np
import pytest

from melwire.codec.mdct import _kernel
from melwire.codec.mdct import geometry as g
from melwire.models import find_pack
from melwire.models.flat import INTEGER_FILES, flat_weights
from melwire.models.packs import read_manifest, write_manifest

VERSIONS = {"avx-512": 0, "avx-vnni": 1, "avx2": 2, "baseline": 3, "portable": 4, "fastest": -1}


class Parsed(NamedTuple):
    records: np.ndarray
    bins: np.ndarray
    scales: np.ndarray
    decoder_inputs: np.ndarray


def parse(coder, payload, frames):
    failed, _, records, bins, scales, inputs = coder.parse(payload, frames)
    assert not failed
    rows = np.frombuffer(records, np.int16).reshape(-1, g.RECORD)
    others = zip((bins, scales, inputs), (np.int32, np.int32, np.float32), strict=True)
    return Parsed(rows, *(np.frombuffer(data, kind).reshape(len(rows), -1) for data, kind in others))


def library_model(folder, version):
    try:
        return _kernel.Model(flat_weights(read_manifest(folder)), VERSIONS[version])
    except NotImplementedError:
        pytest.skip("this processor lacks those instructions")


def with_extreme_weights(name, folder, random):
    pack = shutil.copytree(find_pack(name), folder)
    weights, steps = (np.fromfile(pack / file, INTEGER_FILES[file]) for file in ("weights.bin", "steps.bin"))
    weights[:] = random.choice([-128, -127, -1, 0, 1, 127], len(weights))
    steps[:] = 2 ** random.uniform(0, 14, len(steps)) * random.choice([-1, 1], len(steps))
    weights.tofile(pack / "weights.bin"), steps.tofile(pack / "steps.bin")
    return pack


def with_concealer(name, folder, change):
    """`change` takes the 16-bit values of gaps.bin, and returns new ones or None for no network."""
    pack = shutil.copytree(find_pack(name), folder)
    manifest = json.loads((pack / "manifest.json").read_text())
    files = [file for file in manifest["files"] if not file.startswith("gaps.")]
    if (values := change(np.fromfile(pack / "gaps.bin", "<f2"))) is not None:
        values.astype("<f2").tofile(pack / "gaps.bin")
        files = manifest["files"]
    fields = {key: value for key, value in manifest.items() if key not in ("name", "kind", "files")}
    write_manifest(pack, name, "mdct", fields, list(files))
    return pack
