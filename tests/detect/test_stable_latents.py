import numpy as np
import pytest

import melwire
from melwire.stream import Block


def test_they_keep_their_values_and_scale_at_any_bitrate(signals):
    audio = signals.voice(4)
    low, high = (
        melwire.stable_latents(melwire.decode_frames(melwire.encode(audio, 16_000, bitrate=kbps)))[2:-2, 0]
        for kbps in (3, 48)
    )
    assert low.shape[1] == 19 and low.dtype == np.float32
    assert np.sum((low - high) ** 2) < 0.15 * np.sum((high - high.mean(axis=0)) ** 2)
    np.testing.assert_allclose(low.std(axis=0), high.std(axis=0), rtol=0.25)


def test_only_the_first_follows_the_volume_and_a_block_gives_the_same(signals, model):
    frames = melwire.decode_frames(
        melwire.encode(np.c_[signals.voice(1), signals.tone(1) + signals.voice(1)], 16_000)
    )
    latents = melwire.stable_latents(frames)
    np.testing.assert_allclose(
        melwire.stable_latents(frames + 40) - melwire.stable_latents(frames + 30),
        0 * latents + np.eye(19)[0],
        atol=0.02,
    )
    fields = {"frames": frames, "band_centres_hz": model.band_centres_hz, "frame_samples": 320}
    np.testing.assert_array_equal(
        Block(np.empty((0, 2), np.float32), 16_000, 0, 0.0, **fields).stable_latents, latents
    )
    assert melwire.stable_latents(frames[:0]).shape == (0, 2, 19)


def test_coded_latents_are_refused(signals):
    with pytest.raises(melwire.InputError, match="decode_frames"):
        melwire.stable_latents(melwire.decode_latents(melwire.encode(signals.voice(0.2), 16_000)))
