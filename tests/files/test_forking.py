"""An open file goes on working in forked processes, as PyTorch's data loaders need."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")

# The file is left with work in flight. An alarm ends any process that hangs.
OPENING = """
import os, signal, sys, warnings
import numpy as np
import melwire

signal.alarm(100)
os.register_at_fork(after_in_child=lambda: signal.alarm(60))
warnings.simplefilter("error", melwire.DamageWarning)
audio = np.random.default_rng(0).normal(0, 0.1, 30 * 8000)
with open("a.mlw", "wb") as out:
    out.write(melwire.encode(audio, 8000, bitrate=32))
whole, file = melwire.decode("a.mlw")[0], melwire.open("a.mlw", threads=2)
next(file.blocks(8000))
"""

FORKING = """
children = []
for start in (100, 150_000):
    if not (child := os.fork()):
        assert np.array_equal(file.read(), whole[8000:])
        file.seek(start)
        assert np.array_equal(file.read(9000), whole[start : start + 9000])
        melwire.decode(melwire.encode(audio[:999], 16_000, packet_ms=40))  # needs new graphs
        sys.exit()  # which, unlike os._exit, also takes OpenVINO down
    children.append(child)
assert np.array_equal(file.read(), whole[8000:])
assert [os.waitpid(child, 0)[1] for child in children] == [0, 0]
"""

LOADING = """
from torch.utils.data import DataLoader

class Seconds:
    def __len__(self):
        return 12

    def __getitem__(self, second):
        file.seek(8000 * (11 - second))
        return file.read(8000)

for epoch in range(2):
    seconds = list(DataLoader(Seconds(), batch_size=None, num_workers=2, multiprocessing_context="fork"))
    assert np.array_equal(np.concatenate(seconds[::-1]), whole[: 12 * 8000])
"""


def run(program, folder):
    result = subprocess.run(
        [sys.executable, "-c", OPENING + program], cwd=folder, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr


def test_parent_and_children_read_one_open_file_and_all_exit(tmp_path):
    run(FORKING, tmp_path)


def test_a_data_loaders_workers_share_an_open_file(tmp_path):
    pytest.importorskip("torch")
    run(LOADING, tmp_path)
