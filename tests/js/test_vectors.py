"""The conformance vectors, in each JavaScript engine."""

import numpy as np
import pytest

from ..libmelwire import vectors
from .engines import audio_of, chromium_page, run_in_page

DECODE_ALL = """
const files = [], calls = [];
for (const bytes of input.files) files.push(await melwire.decode(bytes));
for (const [config, packets] of input.calls) {
  const decoder = await melwire.PacketDecoder.create(config);
  calls.push(packets.map((packet, at) =>
    packet ? decoder.decode(packet) : decoder.conceal(packets.slice(at).find(Boolean))));
}
return { files, calls };
"""


def inputs():
    return {
        "files": [path.read_bytes() for path in vectors.FILES],
        "calls": [vectors.read_packets(path) for path in vectors.PACKETS],
    }


def assert_all_conform(result):
    assert vectors.FILES and vectors.PACKETS
    for path, decoded in zip(vectors.FILES, result["files"], strict=True):
        vectors.assert_conforms(path, audio_of(decoded), decoded["sampleRate"])
        assert len(decoded["errors"]) == (path.stem == "damaged")
    for path, blocks in zip(vectors.PACKETS, result["calls"], strict=True):
        vectors.assert_conforms(path, np.concatenate(list(map(audio_of, blocks))), blocks[0]["sampleRate"])


def test_node_decodes_the_vectors(node):
    assert_all_conform(node(DECODE_ALL, **inputs()))


async def test_chromium_decodes_the_vectors(project, chromium):
    async with chromium_page(chromium) as page:
        assert_all_conform(await run_in_page(page, project, DECODE_ALL, **inputs()))


async def test_firefox_decodes_the_vectors(project, need, tmp_path):
    pytest.importorskip("aiohttp")
    from ..monitor.firefox import firefox_page

    async with firefox_page(need("firefox-esr", "firefox"), tmp_path / "profile", {}, "") as page:
        assert_all_conform(await run_in_page(page, project, DECODE_ALL, **inputs()))
