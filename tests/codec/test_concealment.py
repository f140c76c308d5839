"""The concealment model earns its place, on real speech."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

import melwire
from melwire.codec.packets import EncoderSettings
from melwire.codec.timeline import Timeline
from melwire.models.packs import bundled_packs, read_manifest

from .integers import with_concealer

CLIP = Path(__file__).parents[2] / "cli/demo_clip/speech.flac"
MDCT_MODELS = [folder.name for folder in bundled_packs() if read_manifest(folder).kind == "mdct"]
ROUNDS = 4  # each loses every fourth packet, so that all are lost once


def band_loudness(audio, rate_hz):
    """Return (frames, octaves): the power of each 20 ms, compressed as hearing does."""
    frames = audio.reshape(-1, rate_hz // 50)
    power = np.abs(np.fft.rfft(frames * np.hanning(frames.shape[1]))) ** 2
    return np.add.reduceat(power, [0, 5, 10, 20, 40, 80], axis=1) ** 0.23


@pytest.mark.parametrize("name", MDCT_MODELS)
def test_the_model_guesses_lost_speech_better_than_an_even_fade(name, tmp_path):
    model, (speech, rate_hz) = melwire.load_model(name), soundfile.read(CLIP, dtype="float32", always_2d=True)
    encoder = model.packet_encoder(rate_hz, 1, EncoderSettings(12, packet_ms=100, independent=True))
    packets = encoder.push(speech)

    def error(model):
        total = 0
        for round_ in range(ROUNDS):
            timeline = Timeline(model, replace(encoder.info, model_id=model.model_id))
            for packet in (one for one in packets if one.index % ROUNDS != round_):
                for part in timeline.push(packet):
                    if part.concealed:
                        lost = speech[part.start_sample :][: len(part.audio)]
                        difference = band_loudness(part.audio, rate_hz) - band_loudness(lost, rate_hz)
                        total += np.sum(difference**2)
        return total

    even_fade = melwire.load_model(with_concealer(name, tmp_path / "pack", lambda _: None))
    assert error(model) < 0.95 * error(even_fade)
