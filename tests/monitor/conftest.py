from dataclasses import replace

import numpy as np
import pytest

from melwire.cli.demo_archive import write_stream
from melwire.codec.packets import EncoderSettings


@pytest.fixture
def chromium(need):
    return need("chromium", "chromium-browser", "google-chrome")


@pytest.fixture
def record(model, signals, tmp_path):
    """Put a tone, over faint noise, into the archive at `tmp_path / "archive"`."""

    def record(node, start_s, seconds, hz, rate_hz=16_000, **changes):
        encoder = model.packet_encoder(rate_hz, 1, EncoderSettings(24))
        tone = signals.tone(seconds, rate_hz, hz, 0.1)
        packets = encoder.push(np.random.default_rng(0).normal(tone, 0.002).astype(np.float32)[:, None])
        return write_stream(tmp_path / "archive" / node, replace(encoder.info, **changes), start_s, packets)

    record.settings = {"archive": tmp_path / "archive", "cache_dir": tmp_path / "cache"}
    (tmp_path / "archive").mkdir()
    return record
