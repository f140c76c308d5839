"""Files in JavaScript, against Python and mlwdec."""

import io
import re
import subprocess
import warnings

import numpy as np
import pytest
import soundfile

import melwire
from melwire.codec.container.writer import FileWriter
from melwire.codec.file_decoder import FileDecoder
from melwire.codec.packets import EncoderSettings, Packet
from melwire.files.findings import damage_findings
from melwire.models import ModelChoice, find_pack
from melwire.models.flat import flat_weights
from melwire.models.packs import read_pack

from ..conftest import snr_db, voice
from .engines import audio_of

RATE_HZ, TAGS = 16_000, {"title": 'Grüße "日本" \U0001f3b5', "__proto__": "text"}
TALK = np.stack([voice(3.3), voice(3.3, seed=1)], axis=1)


@pytest.fixture(scope="module")
def mlw():
    return melwire.encode(TALK, RATE_HZ, bitrate=32, packet_ms=100, tags=TAGS)


def test_every_kind_of_source_gives_what_python_does(node, mlw):
    script = """
    const { mlw } = input;
    async function* inSevens() {
      for (let at = 0; at < mlw.length; at += 7) yield* [mlw.subarray(at, at + 7), new Uint8Array()];
    }
    const inLarger = new Uint8Array([1, 2, ...mlw, 3]).subarray(2, -1), blob = new Blob([mlw]);
    const sources = [mlw.buffer, inLarger, blob, blob.stream(), inSevens(), (at) => mlw.slice(at, at + 100)];
    return Promise.all(sources.map((source) => melwire.decode(source)));
    """
    first, *others = node(script, mlw=mlw)
    assert snr_db(melwire.decode(mlw)[0], audio_of(first)) > 60
    assert (first["sampleRate"], first["tags"], first["errors"]) == (RATE_HZ, TAGS, [])
    for decoded in others:
        np.testing.assert_array_equal(audio_of(decoded), audio_of(first))


def test_a_seek_equals_a_full_decode_even_when_calls_overlap(node, mlw):
    script = """
    const decoder = await melwire.Decoder.open(new Blob([input.mlw]));
    const reads = input.places.map((place) => (decoder.seek(place), decoder.read(300)));
    return [await melwire.decode(input.mlw), await decoder.length(), await Promise.all(reads)];
    """
    places = [40_000, 0, 16_000, 15_679, len(TALK) - 1, 1, len(TALK)]
    whole, length, (*blocks, at_the_end) = node(script, mlw=mlw, places=places)
    assert (length, at_the_end) == (len(TALK), None)
    for place, block in zip(places, blocks, strict=False):
        audio = audio_of(block)
        assert block["startSample"] == place and 0 < len(audio) <= 300
        np.testing.assert_array_equal(audio, audio_of(whole)[place : place + len(audio)])


def damaged_copies(mlw):
    random = np.random.default_rng(0)
    for at in 2, 30, len(mlw) - 20, len(mlw) - 3, *random.integers(100, len(mlw) - 400, 3):
        yield mlw[:at] + bytes([mlw[at] ^ 0x55]) + mlw[at + 1 :]
        yield mlw[:at] + mlw[at + 300 :] if at > 30 else mlw[at:]
    yield from (mlw[: len(mlw) // 2], mlw + b"more", mlw[:5000] + random.bytes(999) + mlw[5000:], mlw * 2)


def decoded_in_python(data):
    decoder = FileDecoder(ModelChoice(None))
    audio = np.concatenate([part.audio for part in (*decoder.push(data), *decoder.flush())])
    findings = damage_findings(decoder.damage, decoder.header.info, decoder.first_sample)
    return audio, [
        (one.offset, one.size, one.reason, round(RATE_HZ * ((one.end_s or 0) - (one.start_s or 0))))
        for one in findings
    ]


@pytest.fixture
def damaged(node, mlw):
    files = list(damaged_copies(mlw))
    results = node("return Promise.all(input.files.map((file) => melwire.decode(file)));", files=files)
    return zip(files, results, strict=True)


def test_damage_gives_the_same_audio_and_report_as_in_python(damaged):
    for data, decoded in damaged:
        audio, report = decoded_in_python(data)
        assert report
        assert [(e["offset"], e["size"], e["message"], e["samples"]) for e in decoded["errors"]] == report
        assert audio_of(decoded).shape == audio.shape and snr_db(audio, audio_of(decoded)) > 60


def test_damage_gives_the_same_audio_and_report_as_mlwdec(installed_library, damaged):
    for data, decoded in damaged:
        done = subprocess.run([installed_library / "bin/mlwdec", "-", "-"], input=data, capture_output=True)
        said = re.findall(
            r"at byte (\d+), (.*?)(?:; ([\d.]+) to [\d.]+ s is concealed)?\n", done.stderr.decode()
        )
        assert said == [
            (str(e["offset"]), e["message"], f"{e['startSample'] / RATE_HZ:.3f}" * bool(e["samples"]))
            for e in decoded["errors"]
        ]
        assert snr_db(soundfile.read(io.BytesIO(done.stdout))[0], audio_of(decoded)) > 60


def test_a_file_from_javascript_is_as_good_as_one_from_python(node, mlw):
    script = """
    const options = { sampleRate: 16000, bitrate: 32, packetMs: 100, tags: input.tags };
    const encoder = await melwire.Encoder.create({ ...options, channels: 2 }), pieces = [];
    for (let at = 0; at < input.audio[0].length; at += 777) {
      pieces.push(encoder.push(input.audio.map((data) => data.subarray(at, at + 777))));
    }
    return [await melwire.encode(input.audio, options), [...pieces, encoder.flush()]];
    """
    whole, pieces = node(script, audio=list(TALK.T), tags=TAGS)
    assert b"".join(pieces) == whole
    assert len(whole) == pytest.approx(len(mlw), rel=0.01)
    with warnings.catch_warnings(action="error"), melwire.open(io.BytesIO(whole)) as file:
        assert file.tags == TAGS
        assert snr_db(TALK, file.read()) == pytest.approx(snr_db(TALK, melwire.decode(mlw)[0]), abs=0.3)


def test_samples_that_are_not_finite_are_reported(node):
    script = """
    const said = [], encoder = await melwire.Encoder.create({ sampleRate: 8000 });
    console.warn = (text) => said.push(text);
    for (const odd of [NaN, Infinity]) encoder.push(new Float32Array(8000).fill(odd, 0, 2));
    encoder.flush();
    return [said.length, encoder.losses.replacedSamples];
    """
    assert node(script) == [1, 4]


def test_the_packed_models_are_the_bundled_ones(node, project):
    names = "melwire-1", "melwire-2"
    packs = [read_pack(find_pack(name)) for name in names]
    script = "return Promise.all(input.names.map(async (name) => (await melwire.loadModel(name)).id));"
    assert node(script, names=names) == [pack.model_id.hex() for pack in packs]
    for name, pack in zip(names, packs, strict=True):
        assert (project / f"node_modules/melwire/src/{name}.mlwm").read_bytes() == flat_weights(pack)


def test_wrong_input_is_refused_with_its_cause(node, mlw, model):
    info = model.packet_encoder(48_000, 2, EncoderSettings()).info
    writer = FileWriter(info, {})
    packets = Packet(0, b"", True), Packet(80_000, b"", True, 960)
    a_day = b"".join([*map(writer.write, packets), writer.close()])
    refusals = {
        "decode(new Uint8Array())": "not a .mlw",
        "decode(new Uint8Array(999).fill(7))": "not a .mlw",
        "decode('talk.mlw')": "open or fetch it first",
        "decode(input.aDay)": "give a larger maxDuration",
        "decode(mlw, { maxDuration: 3 })": "give a larger maxDuration",
        "decode(mlw, { model: 'melwire-1' })": f"needs model {model.model_id.hex()}",
        "decode(mlw, { model: mlw })": "model is missing or damaged",
        "decode(mlw, { max_peak: 1 })": "no option max_peak",
        "Decoder.open(mlw).then((file) => file.seek(1e6))": "past the end",
        "Decoder.open(mlw).then((file) => file.seek(0.5))": "whole number",
        "Decoder.open(mlw).then((file) => (file.free(), file.read()))": "has been freed",
        "Decoder.open(new Blob([mlw]).stream()).then((file) => file.seek(0))": "read only once",
        "encode(audio)": "sampleRate is undefined",
        "encode(audio, { sampleRate: 100 })": "sample rate is not supported",
        "encode(audio, { sampleRate: 2 ** 32 + 8000 })": "sampleRate is",
        "encode(audio, { sampleRate: 8000, bitrate: 0 })": "bitrate is 0",
        "encode(audio, { sampleRate: 8000, bitrate: 12000 })": "bitrate is out of range",
        "encode(audio, { sampleRate: 8000, bitrate: 8, quality: 5 })": "comes with a bitrate",
        "encode(audio, { sampleRate: 8000, tags: { year: 2001 } })": "tag year is 2001",
        "encode(new Int16Array(9), { sampleRate: 8000 })": "Int16Array",
        "encode([audio, audio.subarray(1)], { sampleRate: 8000 })": "differ in length",
        "PacketEncoder.create({ sampleRate: 8000 })": "bitrate is undefined",
        "PacketEncoder.create({ sampleRate: 8000, bitrate: 8, maxBytes: 2 })": "maxBytes leaves too little",
        "PacketDecoder.create(mlw)": "config is not",
    }
    calls = ", ".join(f"melwire.{call}" for call in refusals)
    script = f"""
    const mlw = input.mlw, audio = new Float32Array(99);
    return (await Promise.allSettled([{calls}])).map((outcome) => String(outcome.reason));
    """
    said = node(script, mlw=mlw, aDay=a_day)
    wrong = {
        call: text
        for (call, cause), text in zip(refusals.items(), said, strict=True)
        if not re.match(f"MelwireError: .*{re.escape(cause)}", text)
    }
    assert wrong == {}


def test_freed_memory_is_used_again(node):
    """Without that, these would need over the 2 GiB that there are."""
    script = """
    const mlw = await melwire.encode(new Float32Array(9), { sampleRate: 8000 });
    const other = new Uint8Array(9);
    for (let count = 0; count < 1200; count++) await melwire.decode(count % 2 ? mlw : other).catch(String);
    const held = await Promise.all(Array.from({ length: 200 }, () => melwire.Decoder.open(mlw)));
    return (await held[0].read()).channelData[0].length;
    """
    assert node(script) == 9
