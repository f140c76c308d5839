import numpy as np
import pytest

from melwire.models import load_model
from melwire.training.vae.importing import ImportOptions, import_model


@pytest.fixture(scope="module")
def make_pack(build):
    """Import a pair of small graphs with 16 bands. The pack has a vocoder by default."""
    pairs = {
        "causal": lambda: (build.causal_encoder(latents=8), build.causal_decoder()),
        "tiny": lambda: (build.tiny_encoder(), build.tiny_decoder()),
        "kl": lambda: (build.kl_encoder("sample"), build.kl_decoder()),
        "fixed": lambda: (build.kl_encoder("moments", (1, 3, 128, 32)), build.kl_decoder((1, 4, 16, 4))),
    }

    def make(family, vocoder=True):
        encoder, decoder = pairs[family]()
        options = ImportOptions(
            decoder=decoder, vocoder=build.vocoder() if vocoder else None, front_end={"bands": 16}
        )
        import_model(str(encoder), encoder.with_suffix(""), options)
        return encoder.with_suffix("")

    return make


@pytest.fixture(scope="module")
def causal(make_pack):
    return load_model(make_pack("causal"))


@pytest.fixture(scope="session")
def sound():
    def make(samples, channels=1, rate_hz=16_000):
        time_s = np.arange(samples)[:, None] / rate_hz
        tones = np.sin(2 * np.pi * time_s * (300 + 200 * np.arange(channels))) * np.sin(5 * time_s + 1) ** 2
        return (0.1 * tones + 0.003 * np.random.default_rng(0).standard_normal(tones.shape)).astype(
            np.float32
        )

    return make


@pytest.fixture(scope="session")
def tool():
    return pytest.importorskip
