import numpy as np
import pytest

from melwire.codec.mdct import _kernel
from melwire.codec.mdct import geometry as g
from melwire.models import find_pack

from .integers import library_model, parse, with_extreme_weights


@pytest.mark.parametrize("version", ["baseline", "avx2", "avx-vnni", "avx-512"])
@pytest.mark.parametrize("extreme", [False, True])
@pytest.mark.parametrize(("frames", "channels"), [(1, 1), (4, 2), (2, 7)])
def test_vector_code_gives_the_bits_of_plain_c(each_model, tmp_path, version, extreme, frames, channels):
    random, name = np.random.default_rng(channels), each_model.name
    pack = with_extreme_weights(name, tmp_path / "pack", random) if extreme else find_pack(name)
    limit, shape = 2047 if extreme else 3, (frames * channels, g.RECORD)
    records = (random.integers(-limit, limit + 1, shape) * (random.random(shape) < 0.4)).astype(np.int16)
    records[:, :4] = 70, -100, 16, 163
    records[:, 4 + each_model.sizes.coded_latents :] = 0

    def there_and_back(version):
        coder = _kernel.Coder(library_model(pack, version), channels, 163, frames)
        payload = coder.encode(records.tobytes())
        coder.reset()
        parsed = parse(coder, payload, frames)
        assert np.array_equal(parsed.records[:, 4:], records[:, 4:])
        return payload, [part.tobytes() for part in parsed]

    assert there_and_back(version) == there_and_back("portable")
