"""A second parser, in plain Python from docs/format.md, must read what the compiled kernel reads."""

import numpy as np
import pytest

from melwire.codec.mdct import _kernel, symbols
from melwire.codec.mdct import geometry as g
from melwire.codec.packets import EncoderSettings
from melwire.models import find_pack

from .integers import library_model, parse, with_extreme_weights
from .reference_parser import Parser, RangeReader, impact_columns


@pytest.fixture(params=["fastest", "baseline", "portable"])
def kernel_version(request):
    return request.param


@pytest.mark.parametrize(("rate_hz", "channels", "quality"), [(16000, 1, 2), (8000, 3, 10), (44100, 2, 6)])
def test_the_kernel_parses_as_the_specification_says(
    each_model, signals, kernel_version, rate_hz, channels, quality
):
    audio = (
        np.stack([signals.voice(0.3, rate_hz, seed) for seed in range(channels)], 1)
        + signals.tone(0.3, rate_hz)[:, None]
    )
    audio[rate_hz // 10 : rate_hz // 6] = 0
    audio[rate_hz // 5 :] *= 3
    encoder = each_model.packet_encoder(rate_hz, channels, EncoderSettings(quality=quality, packet_ms=100))
    bins = min(encoder.info.frame_samples, 800)
    parser, coder = (
        Parser(channels, bins, find_pack(each_model.name)),
        _kernel.Coder(library_model(find_pack(each_model.name), kernel_version), channels, bins, 5),
    )
    voiced = predicted = 0
    for packet in encoder.push(audio):
        records, found, *_ = parse(coder, packet.payload, 5)
        base, values = parser.packet(packet.payload, 5)
        assert np.array_equal(base, np.delete(records, [g.GAIN, g.ANGLE, g.BINS], 1))
        assert np.array_equal(values.ravel(), found.ravel())
        assert values.any()
        voiced += base[:, g.PITCH - 3].any()
        predicted += any(detail[3].any() for detail in parser.details)
    assert voiced or not each_model.sizes.pitch
    assert bool(predicted) == each_model.sizes.tones


@pytest.mark.parametrize("channels", [1, 2, 7])
def test_extreme_weights_wrap_and_saturate_as_specified(each_model, tmp_path, kernel_version, channels):
    random = np.random.default_rng(channels)
    pack = with_extreme_weights(each_model.name, tmp_path / "pack", random)
    coder = _kernel.Coder(library_model(pack, kernel_version), channels, 163, 2)
    records = random.integers(-2047, 2048, (2 * channels, g.RECORD)).astype(np.int16)
    records[:, :4] = 70, -100, 16, 163
    records[:, 4 + each_model.sizes.coded_latents :] = 9
    if each_model.sizes.impacts:
        for record in records:
            count = random.integers(1, 5)
            crests = random.integers(16) - np.cumsum([0, *random.integers(7, size=count - 1)])
            hits = list(zip(crests.tolist(), random.integers(64, size=count).tolist(), strict=True))
            record[g.IMPACTS : g.PEAK] = impact_columns(
                *random.integers([14, 0, 0], [16, 4, 32]).tolist(), hits
            )
        heights, places = random.integers([62, 767], [64, 769], (len(records), 2)).T
        records[:, g.PEAK] = (heights << 10 | places).astype(np.int16)
    payload = coder.encode(records.tobytes())
    coder.reset()
    parsed = parse(coder, payload, 2).records
    base, _ = Parser(channels, 163, pack).packet(payload, 2)
    stated = slice(4, g.PITCH if each_model.sizes.pitch else None)  # a decoder derives the rest
    assert np.array_equal(np.array(base)[:, 1:], parsed[:, 4:])
    assert np.array_equal(parsed[:, stated], records[:, stated])


@pytest.mark.parametrize("seed", range(20))
def test_the_range_coder_is_exact_and_within_two_bytes_of_the_entropy(seed):
    random = np.random.default_rng(seed)
    tables = symbols.make_tables(random.random((6, 25)) ** random.integers(1, 60, (6, 1)))
    shares = np.diff(tables.astype(float)) / 65536
    indices = random.integers(6, size=random.integers(400))
    values = np.array([random.choice(25, p=shares[index]) for index in indices], np.int32)
    ideal_bits = -np.log2(shares[indices, values]).sum() + np.sum(values == 24)
    assert len(symbols.encode_values(values, indices, tables)) <= ideal_bits / 8 + 2
    values[::37] = random.integers(1 << 24, size=len(values[::37]))
    data = symbols.encode_values(values, indices, tables)
    reader = RangeReader(data)
    assert [reader.number(tables[index], 0) for index in indices] == values.tolist()
    assert np.array_equal(symbols.decode_values(data, indices, tables), values)
