import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import melwire.cli
from melwire import ModelError
from melwire.detect import open_detector
from melwire.detect.choice import DetectorChoice
from melwire.detect.labels import labels_named, read_labels
from melwire.detect.log_mel import LogMelStream, MelSettings

from .helpers import RATE, birdnet_file, peak_model, silero_file, yard

BIRDS = Path(__file__).parents[3] / "shared/audio/eval/birds/forest_morning.flac"


def recording(rate, path=None):
    audio, own_rate = soundfile.read(
        path or Path(melwire.cli.__file__).with_name("demo_clip") / "speech.flac", dtype="float32"
    )
    return soxr.resample(audio, own_rate, rate)


def windows_of(audio, size):
    return audio[: len(audio) // size * size].reshape(-1, size)


def test_birdnet_scores_as_litert_does():
    pytest.importorskip("ai_edge_litert", reason="LiteRT comes with the `bench` extra")
    from ai_edge_litert.interpreter import Interpreter

    windows = windows_of(recording(48_000, BIRDS if BIRDS.exists() else None), 144_000)[-24::3]
    reference, expected = Interpreter(str(birdnet_file()), num_threads=1), []
    reference.allocate_tensors()
    for window in windows:
        reference.set_tensor(reference.get_input_details()[0]["index"], window[None])
        reference.invoke()
        expected.append(
            1 / (1 + np.exp(-reference.get_tensor(reference.get_output_details()[0]["index"])[0]))
        )
    detector = open_detector(f"birdnet:{birdnet_file()}", threads=2)
    assert "Turdus merula_Eurasian Blackbird" in detector.spec.labels
    assert np.max(expected) > (0.3 if BIRDS.exists() else 0.01)  # speech scores little
    np.testing.assert_allclose(detector.scorer().push(windows), expected, atol=0.005 * np.max(expected))


def test_silero_scores_as_onnx_runtime_does_and_keeps_each_streams_state():
    onnxruntime = pytest.importorskip("onnxruntime", reason="ONNX Runtime comes with the `bench` extra")

    windows = windows_of(recording(RATE), 512)
    session, expected = onnxruntime.InferenceSession(silero_file()), []
    state, old = np.zeros((2, 1, 128), np.float32), np.zeros(64, np.float32)
    for window in windows:
        inputs = {"input": np.r_[old, window][None], "state": state, "sr": np.array(RATE)}
        (score, state), old = session.run(None, inputs), window[-64:]
        expected.append(score[0])
    detector = open_detector(f"silero:{silero_file()}")
    ours, other, scores = detector.scorer(), detector.scorer(), []
    for part in np.array_split(windows, 7):
        scores.append(ours.push(part))
        other.push(part[::-1])
    assert np.ptp(expected) > 0.8
    np.testing.assert_allclose(np.concatenate(scores), expected, atol=0.002)


def test_birdnet_refuses_another_model_and_wrong_labels(tmp_path):
    with pytest.raises(ModelError, match="BirdNET takes 3 s"):
        open_detector(f"birdnet:{silero_file()}")
    model = tmp_path / "BirdNET_Model_FP32.tflite"
    model.symlink_to(birdnet_file())
    with pytest.raises(ModelError, match=r"beside it as BirdNET_Labels\.txt"):
        open_detector(f"birdnet:{model}")
    (tmp_path / "BirdNET_Labels.txt").write_text("one\ntwo\n")
    with pytest.raises(ModelError, match=r"has 2 labels, but .* gives 6522"):
        open_detector(f"birdnet:{model}")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("birdnet", "not bundled"),
        ("silero:{}/none.onnx", "no model file"),
        ("silero:{}/junk.onnx", "cannot read"),
        ("birdnet:{}/junk.tflite", "cannot read"),
        ("silero:{}/peak.xml", "Silero takes input, state and sr"),
        ("{}/peak.xml", "describe it in a .toml"),
        ("{}/labels.txt", "is not a detector"),
        ("unusal", "there is no detector 'unusal'; give unusual"),
    ],
)
def test_a_wrong_choice_says_what_to_give(tmp_path, name, message):
    peak_model(tmp_path)
    for junk in "junk.onnx", "junk.tflite":
        (tmp_path / junk).write_bytes(bytes(range(256)) * 9)
    with pytest.raises(ModelError, match=message):
        open_detector(name.format(tmp_path))


@pytest.mark.parametrize("shape", [(1, 8000), (8000,), (-1, -1), (1, 1, 8000), (1, 8000, 1)])
@pytest.mark.parametrize("threads", [1, 3])
def test_a_described_model_takes_any_layout_of_a_waveform(tmp_path, shape, threads):
    detector = open_detector(peak_model(tmp_path, shape=shape, activation='"sigmoid"'), threads=threads)
    windows = windows_of(yard(2.5, [1]), 8000)
    expected = 1 / (1 + np.exp(-windows.max(axis=1, keepdims=True)))
    np.testing.assert_allclose(detector.scorer().push(windows), expected, atol=1e-6)


@pytest.mark.parametrize("shape", [(1, 1, 40, 51), (1, 51, 40)])
def test_a_described_model_may_take_a_log_mel(tmp_path, shape):
    mel = "{n_fft = 400, hop_length = 160, n_mels = 40}"
    detector = open_detector(peak_model(tmp_path, shape=shape, input='"log_mel"', log_mel=mel))
    window = yard(0.5, [0])
    expected = MelSettings(400, 160, n_mels=40).transform(window[:, None], RATE).max()
    assert detector.scorer().push(window[None]).tolist() == [[pytest.approx(expected)]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"window_s": 1}, r"\[1,8000\], but a window makes 16000 samples"),
        ({"labels": '["a", "b"]'}, "does not fit 2 labels"),
        ({"labels": '"none.txt"'}, "labels cannot be read"),
        ({"labels": "[1]"}, "1 cannot be a label"),
        ({"activation": '"relu"'}, "give sigmoid or softmax or none"),
        ({"rate": None}, "lacks rate"),
        ({"rate": '"16k"'}, "a whole number of Hz"),
        ({"hop_s": 2}, "window_s at most"),
        ({"window": 2}, "window is not a key"),
        ({"output": '"y"'}, "has no output 'y'"),
        ({"input": '"log_mel"', "log_mel": "{n_mels = 0}"}, "n_mels is 0"),
        ({"model": "peak.xml"}, "not valid TOML"),
    ],
)
def test_a_wrong_description_is_refused_on_loading(tmp_path, changes, message):
    with pytest.raises(ModelError, match=rf"peak\.toml.*{message}"):
        open_detector(peak_model(tmp_path, **changes))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_are_read_as_people_save_them(tmp_path, encoding):
    (tmp_path / "a.txt").write_bytes("Mésange \r\nHorn, car\r\n\r\n".encode(encoding))
    (tmp_path / "a.csv").write_bytes('index,display_name\r\n0,Mésange\r\n1,"Horn, car"\r\n'.encode(encoding))
    assert read_labels(tmp_path / "a.txt") == read_labels(tmp_path / "a.csv") == ("Mésange", "Horn, car")


def test_a_space_after_a_comma_does_not_cut_a_quoted_label(tmp_path):
    (tmp_path / "a.csv").write_text('index, display_name\n0, "Horn, car"\n')
    assert read_labels(tmp_path / "a.csv") == ("Horn, car",)


def test_a_species_is_found_by_either_of_its_names():
    labels = ["Turdus merula_Eurasian Blackbird", "Dog_Dog"]
    assert labels_named("eurasian blackbird", labels) == labels_named("Turdus merula", labels) == {labels[0]}
    assert labels_named("Blackbird", labels) == set()


def test_another_package_adds_a_detector(tmp_path, monkeypatch):
    info = tmp_path / "acme-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[melwire.detectors]\nacme = acme_ears:make\nbad = acme_ears:print\n"
    )
    shutil.copy(Path(__file__).with_name("helpers.py"), tmp_path / "acme_helpers.py")
    (tmp_path / "acme_ears.py").write_text(
        "from acme_helpers import Loud\n"
        "def make(source, device, precision): return Loud(labels=(source.name, device))"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert open_detector("acme:weights.bin").spec.labels == ("weights.bin", "CPU")
    with pytest.raises(ModelError, match=r"bad .* failed to load"):
        open_detector("bad")


def test_two_detectors_of_one_name_are_told_apart(tmp_path):
    detectors = DetectorChoice((peak_model(tmp_path),) * 2).load().detectors
    assert [one.spec.name for one in detectors] == ["peak", "peak-2"]


@pytest.mark.filterwarnings("ignore:n_fft")
@pytest.mark.parametrize("samples", [150, 5000])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"n_fft": 512, "hop_length": 160, "win_length": 401, "n_mels": 40, "fmin": 60, "fmax": 7000},
        {"n_fft": 400, "hop_length": 160, "n_mels": 30, "htk": True, "norm": None, "pad_mode": "reflect"},
        {"n_fft": 127, "hop_length": 127, "n_mels": 20, "center": False, "power": 1, "window": "hamming"},
    ],
)
def test_log_mel_is_librosas(settings, samples):
    librosa = pytest.importorskip("librosa", reason="librosa comes with the `griffinlim` extra")
    audio = yard(0.5, [0])[:samples]
    mel = librosa.feature.melspectrogram(y=audio, sr=RATE, **settings).T
    stream = LogMelStream(MelSettings(**settings), RATE, 1)
    streamed = np.concatenate([*map(stream.push, np.array_split(audio[:, None], 41)), stream.flush()])
    np.testing.assert_allclose(streamed[:, 0], librosa.power_to_db(mel, top_db=None), atol=0.01)
    whole = MelSettings(**settings, ref="max", top_db=30).transform(audio[:, None], RATE)
    np.testing.assert_allclose(whole[:, 0], librosa.power_to_db(mel, ref=np.max, top_db=30), atol=0.01)
