"""`decode --bitrate`, and mixing down."""

from pathlib import Path

import numpy as np
import pytest
import soundfile

from .judges import ffmpeg, levels_db, require_judges  # noqa: F401


@pytest.mark.parametrize(
    ("extension", "rate", "choices"),
    [
        ("opus", 48_000, (24, 160)),
        ("ogg", 44_100, (80, 192)),
        ("mp3", 44_100, (32, 112, 320)),
        ("mp3", 22_050, (8, 144)),
        ("mp3", 8000, (8, 56, 64)),
    ],
)
def test_the_output_has_the_bitrate_that_is_asked_for(cli, extension, rate, choices):
    noise = np.random.default_rng(0).normal(0, 0.02, (6 * rate, 2))
    soundfile.write("a.wav", noise + np.roll(noise, 1, axis=0), rate)
    cli("encode", "a.wav", "a.mlw")
    for kbps in choices:
        cli("decode", "a.mlw", name := f"{kbps}.{extension}", "--bitrate", kbps)
        tolerance = 0.06 if extension == "mp3" else 0.25  # the others follow the sound
        assert Path(name).stat().st_size / 125 / 6 == pytest.approx(kbps, rel=tolerance)


@pytest.mark.parametrize(
    ("name", "kbps", "message"),
    [
        ("b.wav", 64, "no bitrate"),
        ("b.flac", 64, "no bitrate"),
        ("b.npy", 64, "holds frames"),
        ("b.mp3", 100, "choose one of 8, 16"),
        ("b.opus", 300, "choose 6 to 256"),
        ("b.ogg", 300, "out of range for Vorbis"),
    ],
)
def test_a_bitrate_that_the_format_lacks_is_refused(cli, coded, name, kbps, message):
    assert message in cli("decode", coded, name, "--bitrate", kbps, expect=1).err
    assert not Path(name).exists()


@pytest.mark.parametrize("layout", ["2.1", "3.0", "quad", "4.0", "5.1", "5.1(side)", "6.1", "7.1"])
def test_surround_is_mixed_to_stereo_as_ffmpeg_mixes_it(cli, record, layout):
    channels = {"quad": 4}.get(layout) or int(layout[0]) + int(layout[2])
    ffmpeg("-channel_layout", layout, "-i", record(seconds=0.3, channels=channels), "b.wav")
    cli("encode", "b.wav", "a.mlw")
    cli("decode", "a.mlw", "whole.wav")
    cli("decode", "a.mlw", "mixed.wav", "--channels", 2)
    ffmpeg("-i", "whole.wav", "-ac", 2, "expected.wav")
    np.testing.assert_allclose(soundfile.read("mixed.wav")[0], soundfile.read("expected.wav")[0], atol=2e-3)


def test_mp3_gets_surround_mixed_down_and_says_so(cli, record):
    cli("encode", record(seconds=0.5, channels=6), "a.mlw")
    assert "surround" in cli("decode", "a.mlw", "b.mp3").err
    cli("decode", "a.mlw", "b.wav", "--channels", 2)
    np.testing.assert_allclose(*(levels_db(soundfile.read(name)[0]) for name in ("b.mp3", "b.wav")), atol=1)
