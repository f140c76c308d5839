"""Which versions of a file may replace which."""

import numpy as np
import pytest

from melwire.stream.node.sound_marks import SoundMarker

NOISE = np.random.default_rng(0).uniform(-1, 1, (20_000, 2)).astype(np.float32)
NOISE[:700] = NOISE[5000:9000] = 0
BLANK = np.zeros((3000, 2), np.float32)


def sound(*parts, block_samples=4096):
    marker, audio = SoundMarker(), np.concatenate(parts)
    for start in range(0, len(audio), block_samples):
        marker.push(audio[start : start + block_samples])
    return marker.finish()


@pytest.mark.parametrize("block_samples", [1, 7, 700, 30_000])
def test_the_marks_do_not_depend_on_how_the_file_is_read(block_samples):
    assert sound(NOISE, BLANK, block_samples=block_samples) == sound(NOISE)


@pytest.mark.parametrize("filled_samples", [0, 720, 6000, 15_001, 19_999])
@pytest.mark.parametrize("blank", [BLANK, BLANK - 2**-15], ids=["zeros", "erased flash"])
def test_a_filled_file_includes_its_unfinished_self_and_not_the_reverse(filled_samples, blank):
    whole, part = sound(NOISE), sound(NOISE[:filled_samples], blank)
    assert (whole.includes(part), part.includes(whole)) == (True, False)


@pytest.mark.parametrize("changed", [700, 7000, 13_000])
def test_one_other_sample_makes_another_recording(changed):
    other = NOISE.copy()
    other[changed, 1] = 0.5
    assert not sound(other).includes(sound(NOISE[:15_000]))
    assert not sound(other).includes(sound(NOISE))
