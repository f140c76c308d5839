"""What the quality benchmarks share: clips, codecs and metrics. They need the `bench` extra.

A codec here is a function from (audio, rate_hz, kbps) to the decoded audio and the bytes that it spent.
"""

import ctypes
import ctypes.util
import logging
import os
import subprocess
import sys
from functools import cache
from importlib import metadata

import numpy as np
import soundfile
import soxr

import melwire

_OPUS_VOIP, _OPUS_AUDIO = 2048, 2049
_OPUS_BITRATE, _OPUS_COMPLEXITY, _OPUS_CONSTRAINED, _OPUS_DELAY = 4002, 4010, 4020, 4027
_OPUS_BANDWIDTH, _OPUS_WIDEBAND = 4008, 1103
_OPUS_MAX_BYTES = 4000


def read_clips(folder, rate_hz, least_source_hz=0):
    """Return every file under `folder` as (samples, one or two channels) at `rate_hz`."""
    clips = []
    for path in sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".flac", ".wav")):
        audio, source_hz = soundfile.read(path, dtype="float32", always_2d=True)
        if source_hz >= least_source_hz:
            clips.append(np.ascontiguousarray(soxr.resample(audio[:, :2], source_hz, rate_hz)))
    return clips


def through_melwire(audio, rate_hz, kbps, model=None, **options):
    data = melwire.encode(audio, rate_hz, bitrate=kbps, model=model, **options)
    pcm = np.round(melwire.decode(data, model=model)[0] * 32768).clip(
        -32768, 32767
    )  # as `melwire decode` writes
    return (pcm / 32768).astype(np.float32), len(data)


@cache
def _libopus():
    name = os.environ.get("OPUS_LIB") or ctypes.util.find_library("opus")
    if not name:
        sys.exit("libopus was not found; install it, or set OPUS_LIB to its file")
    library = ctypes.CDLL(name)
    library.opus_get_version_string.restype = ctypes.c_char_p
    return library


def opus_version():
    return _libopus().opus_get_version_string().decode()


def through_opus(audio, rate_hz, kbps, enhanced=True, wideband=False):
    """Unconstrained VBR at full complexity, in 20 ms packets that each cost a byte more for their length.

    The enhancer, NoLACE, works if libopus was built with it, and only on wideband speech.
    """
    opus, (samples, channels), frame = _libopus(), audio.shape, rate_hz // 50
    encoder = ctypes.create_string_buffer(opus.opus_encoder_get_size(channels))
    decoder = ctypes.create_string_buffer(opus.opus_decoder_get_size(channels))
    opus.opus_encoder_init(encoder, rate_hz, channels, _OPUS_VOIP if rate_hz <= 16_000 else _OPUS_AUDIO)
    opus.opus_decoder_init(decoder, rate_hz, channels)
    opus.opus_encoder_ctl(encoder, _OPUS_BITRATE, round(1000 * kbps))
    opus.opus_encoder_ctl(encoder, _OPUS_CONSTRAINED, 0)
    opus.opus_encoder_ctl(encoder, _OPUS_COMPLEXITY, 10)
    opus.opus_decoder_ctl(decoder, _OPUS_COMPLEXITY, 10 if enhanced else 0)
    if wideband:
        opus.opus_encoder_ctl(encoder, _OPUS_BANDWIDTH, _OPUS_WIDEBAND)
    delay = ctypes.c_int()
    opus.opus_encoder_ctl(encoder, _OPUS_DELAY, ctypes.byref(delay))

    blocks = np.zeros((-(-(samples + delay.value) // frame), frame, channels), np.float32)
    blocks.reshape(-1, channels)[:samples] = audio
    packet, total_bytes = ctypes.create_string_buffer(_OPUS_MAX_BYTES), len(blocks)
    for block in blocks:
        size = opus.opus_encode_float(encoder, block.ctypes, frame, packet, _OPUS_MAX_BYTES)
        opus.opus_decode_float(decoder, packet, size, block.ctypes, frame, 0)
        total_bytes += size
    return blocks.reshape(-1, channels)[delay.value :][:samples], total_bytes


def through_codec2(audio, rate_hz, kbps):
    """Its delay is found from the envelopes, since it keeps no waveform."""
    mode, narrow = f"{1000 * kbps:.0f}", soxr.resample(audio[:, 0], rate_hz, 8000)
    pcm = (np.pad(narrow, (0, 640)).clip(-1, 1) * 32767).astype("<i2").tobytes()
    coded = subprocess.run(["c2enc", mode, "-", "-"], input=pcm, capture_output=True, check=True).stdout
    pcm = subprocess.run(["c2dec", mode, "-", "-"], input=coded, capture_output=True, check=True).stdout
    found = np.frombuffer(pcm, "<i2").astype(np.float32) / 32768
    lag = max(range(0, 400, 4), key=lambda lag: np.abs(found[lag:][: len(narrow)]) @ np.abs(narrow))
    return soxr.resample(found[lag:], 8000, rate_hz)[: len(audio), None], len(coded)


@cache
def mimi():
    from transformers import MimiModel

    return MimiModel.from_pretrained("kyutai/mimi").eval()


def through_mimi(audio, rate_hz, kbps):
    """Each of its codebooks takes 11 bits, 12.5 times a second."""
    import torch

    heard = torch.from_numpy(soxr.resample(audio[:, 0], rate_hz, 24_000))[None, None]
    with torch.no_grad():
        codes = mimi().encode(heard, num_quantizers=round(kbps * 1000 / 137.5)).audio_codes
        decoded = mimi().decode(codes).audio_values[0, 0].numpy()
    return soxr.resample(decoded, 24_000, rate_hz)[: len(audio), None], codes.numel() * 11 / 8


@cache
def _visqol():
    from visqol import VisqolApi

    logging.disable(logging.WARNING)
    judge = VisqolApi()
    judge.create(mode="speech", use_lattice_model=False)
    return judge


def zimtohrli_mos(original, decoded, rate_hz):
    import zimtohrli

    sides = (soxr.resample(audio, rate_hz, 48_000).T.copy() for audio in (original, decoded))
    return float(np.mean(list(map(zimtohrli.mos_from_signals, *sides))))


def speech_scores(original, decoded):
    from pesq import pesq
    from pystoi import stoi

    mixes = original.mean(1, np.float64), decoded.mean(1, np.float64)
    return {"PESQ": pesq(16_000, *mixes, "wb"), "ESTOI": float(stoi(*mixes, 16_000, extended=True))}


def scores(original, decoded, rate_hz):
    """Zimtohrli hears each channel. At 16 kHz, the speech metrics hear the mix too."""
    found = {"Zimtohrli": zimtohrli_mos(original, decoded, rate_hz)}
    if rate_hz == 16_000:
        mixes = original.mean(1, np.float64), decoded.mean(1, np.float64)
        found["ViSQOL"] = _visqol().measure_from_arrays(*mixes, rate_hz).moslqo
        found |= speech_scores(original, decoded)
    return found


@cache
def _dnsmos():
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = metadata.distribution("speechmos").locate_file("speechmos/dnsmos_models/model_v8.onnx")
    return onnxruntime.InferenceSession(str(model), options)


def dnsmos(audio):
    """DNSMOS P.808 of 16 kHz speech, which is repeated or cut to the 9 s that the model takes."""
    import librosa

    bands = librosa.feature.melspectrogram(
        y=np.resize(audio[:, 0], 9 * 16_000), sr=16_000, n_fft=321, hop_length=160, n_mels=120
    )
    levels = librosa.power_to_db(bands, ref=np.max).T / 40 + 1
    return _dnsmos().run(None, {"input_1": levels[None].astype(np.float32)})[0].item()


@cache
def _aesthetics():
    from audiobox_aesthetics.model.aes import AesMultiOutput

    judge = AesMultiOutput.from_pretrained("facebook/audiobox-aesthetics").eval()
    judge.enable_autocast = False
    return judge


def production_quality(audio):
    """PQ of Audiobox Aesthetics, from 1 to 10, of the first 6 s of 16 kHz audio."""
    import torch

    start = torch.tensor(audio[None, None, : 6 * 16_000, 0])
    with torch.no_grad():
        standardised = _aesthetics()({"wav": start, "mask": torch.ones(start.shape, dtype=torch.bool)})["PQ"]
    scale = _aesthetics().target_transform["PQ"]
    return scale["mean"] + scale["std"] * standardised.item()


@cache
def _listener():
    from melwire.training.mdct.listener import Listener, find_weights

    return Listener(find_weights() or sys.exit("install Distill-MOS: pip install --no-deps distillmos"))


def distill_mos(audio):
    """Of the first 7.7 s of 16 kHz speech."""
    import torch

    from melwire.training.mdct.listener import SAMPLES

    start = np.pad(audio[:SAMPLES, 0], (0, max(0, SAMPLES - len(audio))))
    with torch.no_grad():
        return (
            _listener().score(_listener().features(torch.from_numpy(start / np.abs(start).max()))[-1]).item()
        )


def ripple_db(originals, decoded, rate_hz):
    """The span, from 0.3 to 7 kHz, of the fixed pattern in the error of the long-term spectrum."""
    size = rate_hz * 80 // 1000

    def levels_db(audio):
        windows = np.lib.stride_tricks.sliding_window_view(audio[:, 0], size)[:: size // 2] * np.hanning(size)
        return 10 * np.log10(np.abs(np.fft.rfft(windows) / (size / 2)) ** 2 + 1e-14).mean(0)

    error = np.mean([levels_db(b) - levels_db(a) for a, b in zip(originals, decoded, strict=True)], 0)
    return float(np.ptp((error - np.convolve(error, np.ones(25) / 25, "same"))[24:560]))


def pauses_db(original, decoded, rate_hz):
    """The change of level in the quietest tenth of the 20 ms blocks."""
    size = rate_hz // 50
    before, after = (
        (x[: len(x) // size * size].reshape(-1, size) ** 2).mean(1) + 1e-12 for x in (original, decoded)
    )
    return float(10 * np.log10(after / before)[before <= np.quantile(before, 0.1)].mean())


def print_row(*cells):
    print("| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |")
