import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

RELEASES = sorted(Path(__file__).with_name("releases").iterdir())
# 0.1 had no raw packets and sent no cards.
since_0_2 = pytest.mark.parametrize("release", RELEASES[1:], ids=lambda folder: folder.name, indirect=True)


@pytest.fixture(scope="session", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """A release's `folder`, its public `surface`, and what it `decoded` from each thing that it stored."""
    decoded = {}
    with np.load(request.param / "decoded.npz") as arrays:
        for key, value in arrays.items():
            name, _, part = key.partition(":")
            decoded.setdefault(name, {})[part] = value
    surface = json.loads((request.param / "surface.json").read_text())
    return SimpleNamespace(folder=request.param, decoded=decoded, surface=surface)
