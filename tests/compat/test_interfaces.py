"""A program written against a release keeps working: its names, flags, variables, keys, topics and routes."""

import inspect

import numpy as np
import pytest
import soundfile

import melwire
from melwire import stream
from melwire.cli.main import main
from melwire.models import open_graph, plugins

from ..conftest import snr_db
from ..stream.helpers import running
from ..stream.rig import RATE, voice
from . import fleet, stored, surface
from .conftest import since_0_2


def test_every_python_name_takes_the_same_arguments(release):
    for name, old in release.surface["python"].items():
        found = surface.resolve(name)
        if old:
            positional = surface.parameters(found)["positional"]
            assert positional[: len(old["positional"])] == old["positional"], name
            for names in old["named"], old["required"]:
                inspect.signature(found).bind(**dict.fromkeys(names))


def test_every_flag_is_still_taken(release):
    assert sorted(set(release.surface["flags"]) - set(surface.flags())) == []


def test_the_file_commands_keep_their_exit_statuses_and_json_keys(release, tmp_path):
    found = surface.file_commands(tmp_path, release.folder)
    for line, old in release.surface["file_commands"].items():
        assert found[line]["status"] == old["status"], line
        assert sorted(set(old["keys"]) - set(found[line]["keys"])) == [], line


@since_0_2
def test_export_keeps_its_json_keys(release, tmp_path):
    assert sorted(set(release.surface["export"]) - set(surface.export_keys(tmp_path, release.folder))) == []


@pytest.mark.parametrize("way", ["flags", "variables", "config"])
def test_a_fleet_runs_under_the_releases_access_rules(release, need, tmp_path, way):
    need("mosquitto")
    need("mosquitto_passwd")
    if watched := way == "variables":
        pytest.importorskip("aiohttp", reason="it comes with the `monitor` extra")
    seen = fleet.run(tmp_path, release.folder, way, watched)
    for part, found in seen.surface.items():
        assert sorted(set(release.surface["fleet"][part]) - set(found)) == [], part
    steered = [
        (status["bitrate_kbps"], status["layers"], status["muted"]) for status in (seen.before, seen.after)
    ]
    assert steered == [(9, "all", False), (6, "base", True)]
    assert seen.before["tags"] == {"room": "Küche"}
    assert (tmp_path / "state/kitchen.muted").exists()
    assert (tmp_path / "spool/kitchen").is_dir()
    assert len(seen.heard) == len(seen.sent)
    assert snr_db(seen.sent[:RATE], seen.heard[:RATE]) > 6
    (archived,) = stored.decode_stream_files(tmp_path / "archive")
    assert snr_db(seen.heard, archived) > 50


@pytest.mark.parametrize(
    ("command", "keys"),
    [
        ("send - --node n", "pace base_only home_assistant_remove hold_ms pre_roll_ms spool_mb spool_sync_s"),
        ("send - --node n", "max_delay_s status_s quiet_below_db preset keepalive_s mqtt_version precision"),
        ("receive - --node n", "follow max_delay_s"),
        ("record archive", "sync_s shard max_age_days max_size_mb"),
    ],
)
def test_a_variable_whose_effect_the_fleet_does_not_show_is_read(
    mosquitto, monkeypatch, capsys, command, keys
):
    for variable in (f"MELWIRE_{key.upper()}" for key in keys.split()):
        with monkeypatch.context() as patch:
            patch.setenv(variable, "nonsense")
            assert main([*command.split(), "--broker", mosquitto.url]) == 1
        assert variable in capsys.readouterr().err


def test_the_codecs_functions_and_classes_behave_as_documented():
    audio, model = voice(1.1)[:, 0], melwire.load_model("melwire-1", device="CPU", precision="f32")
    data = melwire.encode(audio, RATE, bitrate=12, tags={"title": "Talk"}, model=model)
    decoded, rate_hz = melwire.decode(data)
    assert (decoded.shape, decoded.dtype, rate_hz) == ((len(audio), 1), np.float32, RATE)
    assert melwire.decode_frames(data).shape == (56, 1, len(model.band_centres_hz))
    latents = melwire.decode_latents(data)
    assert (latents.shape, latents.dtype) == ((56, 1, 100), np.int16)
    assert (
        len(melwire.load_model().band_centres_hz)
        == melwire.decode_frames(melwire.encode(audio, RATE)).shape[2]
    )

    encoder = melwire.Encoder(RATE, channels=1, quality=5, packet_ms=20, independent=True, tags={"a": "b"})
    decoder = melwire.Decoder(output="audio", wait_for_checksum=True)
    assert decoder.sample_rate is None
    pieces = [decoder.push(encoder.push(block)) for block in np.array_split(np.int16(32767 * audio), 7)]
    pieces += [decoder.push(encoder.flush()), decoder.flush()]
    assert snr_db(audio, np.concatenate(pieces)) > 6
    assert (decoder.sample_rate, decoder.channels, decoder.tags) == (RATE, 1, {"a": "b"})


def test_errors_and_warnings_keep_their_classes():
    mistakes = {
        melwire.InputError: lambda: melwire.encode(voice(0.1), RATE, bitrate=1),
        melwire.BitstreamError: lambda: melwire.decode(b"not a stream"),
        melwire.ModelError: lambda: melwire.load_model("absent"),
    }
    for error, mistake in mistakes.items():
        assert issubclass(error, melwire.MelwireError)
        with pytest.raises(error):
            mistake()
    with pytest.warns(melwire.DamageWarning):
        data = melwire.encode(np.append(voice(2.5), np.nan), RATE)
    with pytest.warns(melwire.DamageWarning):
        assert len(melwire.decode(data[:200] + data[201:])[0]) == 2.5 * RATE + 1


async def test_the_pipelines_parts_keep_their_attributes(local, tmp_path):
    seen, queue = [], stream.Queue(100, "block")

    async def watch(blocks):
        async for block in blocks:
            seen.append(block)
            yield block

    soundfile.write(tmp_path / "in.wav", voice(1), RATE)
    receiver, sender = stream.Receiver("n", local, output="audio"), stream.Sender("n", local, bitrate=12)
    async with running(
        stream.Pipeline(receiver, queue, watch, stream.FileSink(tmp_path / "out.wav")).run()
    ) as jobs:
        await receiver.listening.wait()
        await stream.Pipeline(stream.read_audio(tmp_path / "in.wav", pace=False, block_ms=100), sender).run()
        await jobs[0]
    assert snr_db(voice(1), soundfile.read(tmp_path / "out.wav")[0]) > 6
    block, counters = seen[1], receiver.counters["n"]
    assert (block.node, block.sample_rate, block.start_sample, block.concealed) == (
        "n",
        RATE,
        len(seen[0].audio),
        False,
    )
    assert block.frames.shape[1:] == (1, len(block.band_centres_hz))
    assert len(block.latents) == len(block.frames)
    assert block.captured_s > seen[0].captured_s
    assert (queue.passed, queue.dropped, queue.peak > 0) == (len(seen), 0, True)
    assert (counters.gaps, counters.duplicates, counters.malformed) == (0, 0, 0)
    assert (sender.status.bitrate_kbps, sender.status.gaps) == (12, 0)
    settings = stream.BrokerSettings(
        broker="mqtts://example.org", username="u", password="p", mqtt_version="5"
    )
    assert (settings.broker, settings.username) == ("mqtts://example.org", "u")


def test_graphs_and_plugins_keep_their_contracts():
    graph, rows = open_graph(stored.BUNDLED / "mel-vae/decoder.xml"), np.ones((1, 8, 5, 16), np.float32)
    for decoder in graph, plugins.open_plugin("mel-vae"):
        contract, streamed = decoder.contract, decoder.stream()
        assert (contract.layout, contract.stride, contract.exact, contract.length(5)) == (
            "BCTF",
            0.25,
            True,
            17,
        )
        assert (contract.context_rows, contract.lookahead_rows) == (13, 0)
        whole = np.concatenate([streamed.push(rows), streamed.flush()], axis=2)
        np.testing.assert_allclose(whole, graph.run(rows), atol=1e-4)
    assert {"mdct-frames", "mel-vae", "graph"} <= set(plugins.plugin_names())


def test_the_frames_plugin_decodes_the_default_models_latents():
    data, streamed = melwire.encode(voice(0.5), RATE), plugins.open_plugin("mdct-frames").stream()
    np.testing.assert_allclose(
        streamed.push(melwire.decode_latents(data)), melwire.decode_frames(data), atol=0.01
    )
