import re
from pathlib import Path

import numpy as np
import pytest
import soundfile

from melwire.cli.main import main
from melwire.codec.errors import InputError
from melwire.config.broker import BrokerSettings, split_broker_url
from melwire.config.loading import from_arguments, gather, pick
from melwire.config.record import RecordSettings
from melwire.config.send import PRESETS, SendSettings
from melwire.config.text import read_secret
from melwire.config.wording import as_flags

from ..stream.rig import free_port

ROOT = Path(__file__).parents[2]


@pytest.fixture
def toml(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "m.toml").write_bytes(text.encode(encoding))
        return {"config": tmp_path / "m.toml"}

    return write


def test_flags_beat_the_environment_which_beats_the_file_which_beats_the_preset(toml):
    file = toml('[send]\npreset = "sensor"\nbitrate = 5\nhold-ms = 5\npre_roll_ms = 5')
    values = gather("send", {**file, "bitrate": "7"}, {"MELWIRE_BITRATE": "6", "MELWIRE_HOLD_MS": "6"})
    settings = pick(SendSettings, values)
    assert (settings.bitrate, settings.hold_ms, settings.pre_roll_ms, settings.packet_ms) == (7, 6, 5, 1000)


def test_a_password_from_a_higher_layer_replaces_a_password_file(toml):
    values = gather("send", toml('password_file = "x"'), {"MELWIRE_PASSWORD": "hunter22"})
    assert values == {"password": "hunter22"}
    assert "hunter22" not in repr(pick(BrokerSettings, values))


def test_paths_in_a_file_are_relative_to_it(toml, tmp_path):
    assert gather("record", toml('[record]\ndir = "archive"'), {})["dir"] == tmp_path / "archive"


@pytest.mark.parametrize(
    ("command", "key", "written", "is_path"),
    [
        ("send", "source", "talk.wav", True),
        ("send", "source", "./mic", True),
        *[("send", "source", place, False) for place in ("-", "mic", "mic:USB", "rtsp://camera/a")],
        ("receive", "out", "heard/a.wav", True),
        ("receive", "out", "speaker:USB", False),
        ("decode", "model", "packs/mine", True),
        ("decode", "model", "beside", True),
        ("decode", "model", "melwire-1", False),
    ],
)
def test_text_that_names_a_file_is_relative_to_the_file_too(
    toml, tmp_path, monkeypatch, command, key, written, is_path
):
    (tmp_path / "beside").mkdir()
    toml(f'[{command}]\n{key} = "{written}"')
    monkeypatch.chdir(tmp_path / "beside")
    found = gather(command, {"config": "../m.toml"}, {})[key]
    assert Path(found).resolve() == tmp_path / written if is_path else found == written


def test_a_home_folder_is_expanded_or_named_as_missing(toml, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert gather("send", toml('[send]\nspool = "~/x"'), {})["spool"] == tmp_path / "home/x"
    with pytest.raises(InputError, match=r"send\.spool: ~no-such-user has no home folder"):
        gather("send", toml('[send]\nspool = "~no-such-user/x"'), {})


@pytest.mark.parametrize("command", ["encode", "decode", "send", "receive"])
def test_both_spellings_of_raw_mean_the_same(command):
    apart = gather(command, {"raw": "f32le", "rate": "48000", "channels": "2"}, {})
    assert (
        gather(command, {"raw": "48000:2:f32"}, {}) == apart == {"raw": "f32", "rate": 48000, "channels": 2}
    )
    assert gather(command, {"raw": "16000"}, {}) == {"raw": "s16", "rate": 16000, "channels": 1}
    with pytest.raises(InputError, match="--raw says 16000, but --rate says 8000"):
        gather(command, {"raw": "16000", "rate": "8000"}, {})
    for wrong in ("s16be", "16000:two", "16000:1:s17", "16000:0"):
        with pytest.raises(InputError, match="--raw"):
            gather(command, {"raw": wrong}, {})


def test_a_nodes_variables_cannot_make_encode_misread_a_file():
    environment = {
        "MELWIRE_RAW": "s16le",
        "MELWIRE_RATE": "8000",
        "MELWIRE_BROKER": "?",
        "MELWIRE_BITRATE": "6",
    }
    assert gather("encode", {}, environment) == {"bitrate": 6}
    assert gather("encode", {"quality": "5"}, environment) == {"quality": 5}


def test_python_takes_a_preset_and_numpys_numbers_and_names_its_own_arguments():
    arguments = {"preset": "sensor", "bitrate": np.int64(6), "status_s": None}
    settings = pick(SendSettings, from_arguments(SendSettings, arguments, preset_of="send"))
    assert (settings.bitrate, settings.packet_ms, settings.status_s) == (6, 1000, 30)
    with pytest.raises(InputError, match=r"^packet_ms: 30 is not allowed"):
        from_arguments(SendSettings, {"packet_ms": 30})
    with pytest.raises(InputError, match=r"^bitrat is not an option; did you mean bitrate"):
        from_arguments(SendSettings, {"bitrat": 3})


def test_a_command_shows_the_arguments_in_a_message_as_flags():
    message = "give `ca_file=`, `model=DIR`, `force=True`, `pace=False` or `sample_rate=`; see `melwire send`"
    assert (
        as_flags(message) == "give --ca-file, --model DIR, --force, --no-pace or --rate; see `melwire send`"
    )


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("mqtt://[::1]", ("::1", 1883, False, None)),
        ("mqtts://h/", ("h", 8883, True, None)),
        ("ws://h", ("h", 80, False, "/mqtt")),
        ("ws://h:9001/", ("h", 9001, False, "/")),
        ("wss://h/a/b?key=me@x", ("h", 443, True, "/a/b?key=me@x")),
    ],
)
def test_a_brokers_url_gives_its_address(url, address):
    assert split_broker_url(url) == address


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_editors_are_read(toml, encoding):
    file = toml('[send]\r\ntag = { room = "Küche" }\r\n', encoding)
    assert gather("send", file, {})["tag"] == {"room": "Küche"}
    assert read_secret(None, toml("pass word\r\n", encoding)["config"]) == "pass word"


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("[send]\nbitrat = 3", "send.bitrat is not a setting; did you mean bitrate? allowed here: source, "),
        ("bitrate = 3", "it belongs under [encode] or [decode] or [send]"),
        ("[sned]", "did you mean [send]?"),
        ("[send]\nbitrate = true", "give a number from 2 to 2048"),
        ("[send]\nbitrate = nan", "give a number from 2 to 2048"),
        ("[send]\npacket_ms = 30", "give a multiple of 20"),
        ("[send]\npreset = 'loud'", "give one of sensor, "),
        ("[send]\nnode = '../x'", "give 1 to 64 of A-Z"),
        ("[record]\nshard = '0/2'", "give I/N with I from 1 to N"),
        ("broker = 'localhost'", "give mqtt://HOST:PORT or mqtts://HOST:PORT"),
        ("broker = 'mqtt://h:99999'", "is not a broker's URL"),
        ("mqtt_version = 4", "give one of 3.1.1, 5"),
        ('username = ""', "username is empty"),
        (r'ca_file = "C:\Users\ca.pem"', "a path with backslashes in single quotes"),
        (r'ca_file = "C:\temp\new.pem"', "a path with backslashes in single quotes"),
        ("[send", "is not valid TOML"),
    ],
)
def test_a_wrong_key_or_value_is_named_with_what_is_allowed(toml, text, advice):
    with pytest.raises(InputError, match=f"m.toml.*{re.escape(advice)}"):
        gather("send", toml(text), {})


def test_a_wrong_variable_or_flag_is_named(monkeypatch, capsys):
    assert main(["record", "x", "--rotate-s", "soon"]) == 1
    monkeypatch.setenv("MELWIRE_BROKER", "mqtt://me:secret@host")
    assert main(["nodes"]) == 1
    said = capsys.readouterr().err
    assert "--rotate-s: 'soon' is not allowed" in said
    assert "MELWIRE_BROKER: the URL holds a login" in said
    assert "secret" not in said


@pytest.mark.parametrize("preset", PRESETS)
def test_presets_are_valid(preset):
    assert pick(SendSettings, gather("send", {"preset": preset}, {})).bitrate


def test_the_example_file_serves_both_a_node_and_a_recorder():
    flags = {"config": ROOT / "config/deploy/melwire.toml"}
    assert pick(BrokerSettings, gather("send", flags, {})).username == "kitchen"
    assert pick(BrokerSettings, gather("record", flags, {})).username == "recorder"


def test_the_example_file_deletes_nothing_and_keeps_enough_for_detectors():
    flags = {"config": ROOT / "config/deploy/melwire.toml"}
    recorder, node = (
        pick(RecordSettings, gather("record", flags, {})),
        pick(SendSettings, gather("send", flags, {})),
    )
    assert (recorder.max_age_days, recorder.max_size_mb) == (None, None)
    assert node.bitrate >= 24
    assert node.spool_mb > 14 * 86_400 * node.bitrate / 8000


@pytest.mark.parametrize("way", ["variable", "file"])
@pytest.mark.parametrize(
    "line",
    [
        "encode in.wav out.mlw",
        "decode in.mlw out.wav",
        "info in.mlw",
        "strip in.mlw out.mlw",
        "compare in.wav in.mlw",
        "send in.wav --node n --broker mqtt://127.0.0.1:{port}",
        "receive out.wav --node n --broker mqtt://127.0.0.1:{port}",
        "monitor --port 0 --broker mqtt://127.0.0.1:{port}",
        "doctor",
        "demo",
    ],
)
def test_the_model_can_be_chosen_for_every_command(line, way, toml, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    soundfile.write("in.wav", np.zeros(1600), 16_000)
    assert main(["encode", "-q", "in.wav", "in.mlw"]) == 0
    if way == "variable":
        monkeypatch.setenv("MELWIRE_MODEL", "missing-pack")
    more = [] if way == "variable" else ["--config", str(toml('model = "missing-pack"')["config"])]
    assert main([*line.format(port=free_port()).split(), *more]) == 1
    assert "no model missing-pack" in "".join(capsys.readouterr())


def test_a_model_from_the_file_encodes_and_does_not_stop_other_files_decoding(toml, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("in.wav", np.zeros(1600), 16_000)
    config = ["--config", str(toml('model = "melwire-1"\n[encode]\npacket_ms = 200')["config"])]
    assert main(["encode", "in.wav", "chosen.mlw", *config]) == 0
    assert main(["encode", "in.wav", "flags.mlw", "--model", "melwire-1", "--packet-ms", "200"]) == 0
    assert Path("chosen.mlw").read_bytes() == Path("flags.mlw").read_bytes()
    toml('model = "mel-vae"')
    assert main(["decode", "chosen.mlw", "out.wav", *config]) == 0
    assert main(["decode", "chosen.mlw", "refused.wav", "--model", "mel-vae"]) == 1
