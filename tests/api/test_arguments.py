"""Honest mistakes raise a MelwireError that names the argument, or just work."""

import io
import multiprocessing
import pickle
import shutil

import numpy as np
import pytest

import melwire
from melwire.models import ModelChoice, find_pack

AUDIO = np.sin(np.arange(8000) * 0.2).astype(np.float32) / 4


def raw_encoder(**options):
    return melwire.PacketEncoder(16000, **{"bitrate": 12, **options})


MISTAKES = {
    "bitrate is '6'": lambda: melwire.encode(AUDIO, 16000, bitrate="6"),
    "quality is True": lambda: melwire.encode(AUDIO, 16000, quality=True),
    "packet_ms is None": lambda: melwire.encode(AUDIO, 16000, packet_ms=None),
    "independent is 'no'": lambda: melwire.encode(AUDIO, 16000, independent="no"),
    "sample_rate is '16k'": lambda: melwire.encode(AUDIO, "16k"),
    "sample_rate is array": lambda: melwire.encode(AUDIO, AUDIO),
    "channels is 1.5": lambda: melwire.Encoder(16000, 1.5),
    "rows of one length": lambda: melwire.encode([[0.1, 0.2], [0.3]], 16000),
    "frombuffer": lambda: melwire.encode(bytes(640), 16000),
    "cannot be pickled": lambda: pickle.dumps(raw_encoder()),
    "audio is of type NoneType": lambda: melwire.encode(None, 16000),
    "tags must": lambda: melwire.encode(AUDIO, 16000, tags=["a=b"]),
    "tags must map": lambda: melwire.encode(AUDIO, 16000, tags={"year": 2020}),
    "model is 3": lambda: melwire.encode(AUDIO, 16000, model=3),
    "device is 0": lambda: melwire.load_model(device=0),
    "full_band=True": lambda: melwire.encode(AUDIO, 384_000, full_band=False),
    "data is of type ndarray": lambda: melwire.decode(AUDIO),
    "data is of type str": lambda: melwire.Decoder().push("talk.mlw"),
    "no-such-file": lambda: melwire.decode("no-such-file.mlw"),
    "start is -1": lambda: melwire.decode(b"", start=-1),
    "duration is '2'": lambda: melwire.decode(b"", duration="2"),
    "max_peak is 0": lambda: melwire.Decoder(max_peak=0),
    "bitrate is None": lambda: setattr(melwire.Encoder(16000), "bitrate", None),
    "quality cannot change": lambda: setattr(melwire.Encoder(16000), "quality", 3),
    "dtx cannot change": lambda: setattr(raw_encoder(), "dtx", True),
    "redundancy is -1": lambda: raw_encoder(redundancy=-1),
    "max_bytes is 0": lambda: raw_encoder(max_bytes=0),
    "choose 4.8 to": lambda: raw_encoder(bitrate=4, redundancy=1),
    "cannot make raw packets": lambda: raw_encoder(model="mel-vae"),
    "config is not": lambda: melwire.PacketDecoder(raw_encoder().push(AUDIO)[0]),
    "config is of type": lambda: melwire.PacketDecoder(raw_encoder()),
    "call conceal": lambda: melwire.PacketDecoder(raw_encoder().config).decode(None),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_names_its_argument(message):
    with pytest.raises(melwire.MelwireError, match=message) as caught:
        MISTAKES[message]()
    assert "--" not in str(caught.value)


def test_numpy_numbers_are_numbers():
    plain = melwire.encode(AUDIO, 16000, bitrate=200, packet_ms=100, independent=True)
    options = {"bitrate": np.uint8(200), "packet_ms": np.int8(100), "independent": np.True_}
    assert melwire.encode(AUDIO, np.int16(16000), **options) == plain


def test_a_flushed_decoder_refuses_more_bytes():
    decoder, data = melwire.Decoder(), melwire.encode(AUDIO, 16000)
    assert len(decoder.push(data)) + len(decoder.flush()) + len(decoder.flush()) == len(AUDIO)
    with pytest.raises(melwire.InputError, match="new decoder"):
        decoder.push(data)


def test_a_path_and_a_slice_decode_as_the_bytes_do(tmp_path):
    data = melwire.encode(np.tile(AUDIO, 6), 16000)
    (path := tmp_path / "a.mlw").write_bytes(data)
    whole = melwire.decode(data)[0]
    assert np.array_equal(melwire.decode(str(path))[0], whole)
    assert np.array_equal(melwire.decode(path, 1.25, 0.5)[0], whole[20_000:28_000])
    assert np.array_equal(melwire.decode(io.BytesIO(data))[0], whole)
    with melwire.open(path) as file:
        assert np.array_equal(file.read(file.frames), whole)
    assert melwire.decode(path, start=9)[0].shape == (0, 1)


def test_a_model_travels_to_another_process():
    model = melwire.load_model()  # the fixture's may be too old for the loader to remember
    assert pickle.loads(pickle.dumps(model)) is model
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        found = pool.apply(melwire.encode, (AUDIO, 16000), {"model": model})
    assert found == melwire.encode(AUDIO, 16000)


def test_the_variable_chooses_the_model_but_does_not_stop_others_decoding(monkeypatch, tmp_path):
    usual = melwire.encode(AUDIO, 16000)
    monkeypatch.chdir(shutil.copytree(find_pack("mel-vae"), tmp_path / "pack").parent)
    monkeypatch.setenv("MELWIRE_MODEL", "pack")
    assert melwire.encode(AUDIO, 16000) == melwire.encode(AUDIO, 16000, model="mel-vae") != usual
    assert len(melwire.decode(usual)[0]) == len(AUDIO)
    travelling = pickle.dumps(ModelChoice().from_anywhere())
    monkeypatch.chdir("/")
    with pytest.raises(melwire.ModelError, match="MELWIRE_MODEL"):
        melwire.encode(AUDIO, 16000)
    assert pickle.loads(travelling).load().name == "mel-vae"


def test_a_model_that_was_asked_for_is_not_quietly_replaced():
    with pytest.raises(melwire.BitstreamError, match="mel-vae"):
        melwire.decode(melwire.encode(AUDIO, 16000), model="mel-vae")
