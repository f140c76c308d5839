import numpy as np
import pytest
import soundfile

from melwire.audio.open_audio import open_audio

COMMENT = "Recorded at 10:00:00 28/05/2024 (UTC) by AudioMoth 0000000000000000. Amplitude threshold was 512."


def code(blocks):
    return np.concatenate([[1 if blocks >> bit & 1 else -1 for bit in range(32)], np.zeros(224)])


def write(path, parts, comment=COMMENT):
    with soundfile.SoundFile(path, "w", 48_000, 1, "PCM_16") as file:
        file.comment = comment
        file.write(np.concatenate(parts).astype(np.int16))
    return path


@pytest.mark.parametrize("block_samples", [1, 255, 256, 257, 100_000])
@pytest.mark.parametrize("extension", ["wav", "flac"])
def test_silences_get_their_length_however_the_file_is_read(tmp_path, block_samples, extension):
    sound = np.random.default_rng(0).integers(-3, 4, 268)
    path = write(tmp_path / f"a.{extension}", [code(1), sound, code(6), code(2), sound, code(9)])
    expected = np.concatenate([np.zeros(256), sound, np.zeros(8 * 256), sound, np.zeros(9 * 256)])
    with open_audio(path) as reader:
        assert reader.stated_samples == len(expected)
        assert np.array_equal(np.concatenate(list(reader.blocks(block_samples)))[:, 0] * 32768, expected)


def test_a_pipe_is_expanded_too(tmp_path, piped, read_all):
    path = write(tmp_path / "a.wav", [np.full(100, 5), code(64), np.full(100, 5)])
    assert len(read_all(piped(path.read_bytes()))[0]) == 200 + 64 * 256


@pytest.mark.parametrize("comment", ["A tone", COMMENT])
def test_a_fading_tone_is_no_code(tmp_path, read_all, comment):
    time = np.arange(88_200) / 44_100
    tone = np.round(9000 * np.sin(2 * np.pi * 60 * time) * np.exp(-6 * time))
    assert np.array_equal(read_all(write(tmp_path / "a.wav", [tone], comment))[0][:, 0] * 32768, tone)
