"""Measure mel-vae against plain downsampling at the same bitrate.

    python bench/mel_vae.py CLIPS_DIR [--model PACK_DIR] [--recogniser openai/whisper-base]

CLIPS_DIR has a folder for each kind of sound. The rival averages log-mel over blocks, quantises it, codes it
with the same range coder and interpolates it back. Its block size, step and tables are all chosen on the
clips themselves, which favours it. The recogniser needs transformers, and listens to the folder `speech`.
"""

import argparse
import itertools
import time
from pathlib import Path

import numpy as np
import soxr
from recogniser import word_error_rates

import melwire
from melwire.audio.open_audio import read_audio
from melwire.codec.packets import EncoderSettings
from melwire.models import load_model
from melwire.models.vae.entropy import OWN_STEP, UNITS_PER_STEP
from melwire.models.vae.synthesis import GriffinLim
from melwire.training.vae.calibration import fit_coder

RATE_HZ = 16_000
DB_PER_NEPER = 20 / np.log(10)
BLOCKS = list(itertools.product((2, 4, 5, 10), (2, 4, 8)))  # rows, bands


def read_clips(folder):
    clips = {}
    for path in sorted(folder.glob("*/*.flac")):
        audio, rate_hz = read_audio(path)
        clips[path] = soxr.resample(audio.mean(1), rate_hz, RATE_HZ)
    return clips


def through_vae(model, audio, rows):
    """Return the decoder's log-mel rows, the file's size, and its payloads' size."""
    data = melwire.encode(audio, RATE_HZ, model=model)
    latents = model.spec.latents.from_steps(melwire.decode_latents(data, model=model) / UNITS_PER_STEP)
    mel = model.spec.image.to_mel(model.decoder_plugin.run(latents), 1)[0, :rows]
    encoder = model.packet_encoder(RATE_HZ, 1, EncoderSettings())
    payload = sum(len(packet.payload) for packet in [*encoder.push(audio[:, None]), *encoder.flush()])
    return np.maximum(mel, np.log(model.spec.front_end.floor)), len(data), payload


def pool(mel, block):
    padded = np.pad(mel, ((0, -len(mel) % block[0]), (0, 0)), mode="edge")
    return padded.reshape(-1, block[0], mel.shape[1] // block[1], block[1]).mean((1, 3))


def stretch(pooled, block, shape):
    for axis, (factor, size) in enumerate(zip(block, shape, strict=True)):
        places = (np.arange(size) + 0.5) / factor - 0.5
        weights = np.stack(
            [np.interp(places, np.arange(len(row)), row) for row in np.eye(pooled.shape[axis])]
        )
        pooled = weights.T @ pooled if axis == 0 else pooled @ weights
    return pooled


def downsampled(mels, block, payload_bytes):
    """Return the clips' log-mel at the finest step that fits, and each one's payload."""
    pooled = [pool(mel, block) for mel in mels]

    def sizes(step):
        coder = fit_coder(np.concatenate(pooled) / step, pooled[0][0])
        each_second = 100 // block[0]
        packets = (
            np.split(rows[:, None] / step, range(each_second, len(rows), each_second)) for rows in pooled
        )
        return [sum(len(coder.encode(rows, OWN_STEP)) for rows in clip) for clip in packets]

    fine, coarse = 0.1, 10.0
    for _ in range(9):
        middle = (fine * coarse) ** 0.5
        fine, coarse = (fine, middle) if sum(sizes(middle)) <= payload_bytes else (middle, coarse)
    rounded = [np.rint(rows / coarse) * coarse for rows in pooled]
    return [stretch(rows, block, mel.shape) for rows, mel in zip(rounded, mels, strict=True)], sizes(coarse)


def error_db(found, wanted):
    return DB_PER_NEPER * np.abs(np.concatenate(found) - np.concatenate(wanted)).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", type=Path)
    parser.add_argument("--model", default="mel-vae")
    parser.add_argument("--recogniser")
    args = parser.parse_args()
    model, clips = load_model(args.model), read_clips(args.clips)
    front_end, audios = model.spec.front_end, list(clips.values())
    mels = [front_end.transform(audio[None])[0] for audio in audios]
    decoded, files, payloads = zip(
        *map(through_vae, itertools.repeat(model), audios, map(len, mels)), strict=True
    )
    rivals = {block: downsampled(mels, block, sum(payloads)) for block in BLOCKS}
    block = min(rivals, key=lambda block: error_db(rivals[block][0], mels))
    rival, rival_payloads = rivals[block]

    print(f"the best downsampling has blocks of {block[0]} rows by {block[1]} bands")
    print(f"{'set':8}{'file kbps':>10}{'payload':>9}{'error dB':>10}{'rival payload':>15}{'rival dB':>10}")
    kinds = np.array([path.parent.name for path in clips])
    for kind in [*np.unique(kinds), "all"]:
        chosen = np.flatnonzero((kinds == kind) | (kind == "all"))
        seconds = sum(len(audios[at]) for at in chosen) / RATE_HZ
        kbps = [
            sum(sizes[at] for at in chosen) / 125 / seconds for sizes in (files, payloads, rival_payloads)
        ]
        errors = [
            error_db([found[at] for at in chosen], [mels[at] for at in chosen]) for found in (decoded, rival)
        ]
        print(f"{kind:8}{kbps[0]:10.2f}{kbps[1]:9.2f}{errors[0]:10.2f}{kbps[2]:15.2f}{errors[1]:10.2f}")

    speech = np.flatnonzero(kinds == "speech")
    griffin_lim, seconds = GriffinLim(front_end), sum(len(audios[at]) for at in speech) / RATE_HZ
    versions = {
        label: [(griffin_lim.render(found[at][None].astype(np.float32), 0).T, RATE_HZ) for at in speech]
        for label, found in (("uncoded mel, Griffin-Lim", mels), ("downsampling, Griffin-Lim", rival))
    }
    print(f"\nspeech: {'packet ms':>9}{'file kbps':>11}   CPU ms for each second: encode, frames, audio")
    for packet_ms in 1000, 100:
        times = [time.process_time()]
        coded = [melwire.encode(audios[at], RATE_HZ, packet_ms=packet_ms, model=model) for at in speech]
        times.append(time.process_time())
        for decode in melwire.decode_frames, melwire.decode:
            outputs = [decode(data, model=model) for data in coded]
            times.append(time.process_time())
        versions[f"{model.name}, {packet_ms} ms packets"] = outputs
        costs = ", ".join(f"{1000 * spent / seconds:.1f}" for spent in np.diff(times))
        print(f"{packet_ms:17}{sum(map(len, coded)) / 125 / seconds:11.2f}   {costs}", flush=True)
    if args.recogniser:
        rates, words = word_error_rates([(audios[at], RATE_HZ) for at in speech], versions, args.recogniser)
        print(f"\nwords that differ from {args.recogniser}'s transcript of the original, of {words}")
        for label, rate in rates.items():
            print(f"{label:36}{rate:7.1%}")


if __name__ == "__main__":
    main()
