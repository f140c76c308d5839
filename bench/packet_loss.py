"""Speech in 20 ms packets on a lossy link, beside libopus at the same total rate and the same losses.

    python bench/packet_loss.py CLIPS                  CLIPS has a folder named speech
    python bench/packet_loss.py CLIPS --concealment    the concealment network against an even fade
    python bench/packet_loss.py CLIPS --calls          10 ms packets, a constant size and DTX, with no loss

Under random loss, a receiver waits for one packet after a lost one. In bursts it waits for the burst's end.
Opus is run with several settings, and each of its scores is the best of them.
"""

import argparse
from functools import cache
from itertools import product
from pathlib import Path

import judges
import numpy as np
import opus_under_loss as opus
from pesq import pesq
from speechmos import plcmos

import melwire
from melwire.models.mdct_model import MdctModel
from melwire.models.packs import Pack

RATE_HZ = opus.RATE_HZ
BURST_PACKETS, BURST_LOSS = 5, 0.1
CONCEALMENT_CASES = (("speech", 16_000, 16), ("music", 48_000, 48))
CALL_OPTIONS = (
    {"bitrate": 24, "packet_ms": 10},
    {"bitrate": 24, "packet_ms": 10, "cbr": True},
    {"bitrate": 16, "packet_ms": 10},
    {"bitrate": 16},
    {"bitrate": 16, "cbr": True},
    {"bitrate": 16, "dtx": True},
)
ROOM_S, ROOM_LEVELS_DB, ROOM_SLOPES = 10, (-70, -50, -35), (0, 0.5, 1)  # white, pink and brown
WORD_OVER_ROOM_DB = 6


def random_losses(packets, share, seed):
    """Return, for each lost packet's index, the later packet that is at hand, or None."""
    lost = {*np.flatnonzero(np.random.default_rng(seed).random(packets - 1) < share).tolist()}
    return {index: None if index + 1 in lost else index + 1 for index in lost}


def burst_losses(packets, seed):
    """One burst at a random place in each stretch of the length that gives BURST_LOSS."""
    random, stretch = np.random.default_rng(seed), round(BURST_PACKETS / BURST_LOSS)
    starts = [
        at + int(random.integers(stretch - BURST_PACKETS)) for at in range(0, packets - stretch, stretch)
    ]
    return {index: start + BURST_PACKETS for start in starts for index in range(start, start + BURST_PACKETS)}


def encode(clip, rate_hz, **options):
    encoder = melwire.PacketEncoder(rate_hz, clip.size // len(clip), **options)
    return encoder.push(clip) + encoder.flush(), encoder.config


def play(packets, config, laters, model=None):
    decoder = melwire.PacketDecoder(config, model=model)
    blocks = [
        decoder.conceal(laters[index] and packets[laters[index]])
        if index in laters
        else decoder.decode(packet)
        for index, packet in enumerate(packets)
    ]
    return np.concatenate(blocks)[decoder.delay_samples :]


def score(clips, streams, player, losses):
    """Return the mean kbps, PESQ and PLCMOS."""
    rows = []
    for seed, (clip, (packets, setup)) in enumerate(zip(clips, streams, strict=True)):
        laters = losses(len(clip) // opus.FRAME, seed)
        heard = player(packets, setup, laters).ravel()[: len(clip)].clip(-1, 1)
        np.random.seed(0)  # PLCMOS draws its raters from numpy's global generator
        kbps = kbps_of(packets, clip)
        rows.append([kbps, pesq(RATE_HZ, clip, heard, "wb"), plcmos.run(heard, RATE_HZ)["plcmos"]])
    return np.mean(rows, 0)


def against_opus(folder, kbps, model, with_opus):
    clips = [clip.mean(1) for clip in judges.read_clips(folder / "speech", RATE_HZ)]

    @cache
    def our_streams(redundancy):
        return [encode(clip, RATE_HZ, bitrate=kbps, redundancy=redundancy, model=model) for clip in clips]

    @cache
    def opus_streams(setting):
        return [opus.encode(clip, kbps, setting) for clip in clips]

    def ours(label, losses, redundancy):
        scores = score(clips, our_streams(redundancy), lambda *stream: play(*stream, model), losses)
        judges.print_row(label, f"{model.name}, `redundancy={redundancy}`", *scores)

    def theirs(label, losses, name, settings):
        if not with_opus:
            return
        rows = np.array([score(clips, opus_streams(setting), opus.play, losses) for setting in settings])
        judges.print_row(label, name, rows[:, 0].mean(), *rows[:, 1:].max(0))

    print(f"{len(clips)} clips, against {judges.opus_version()}\n")
    judges.print_row("Lost", "Codec", "kbps", "PESQ", "PLCMOS")
    for percent in 0, 5, 10, 20:

        def losses(packets, seed, share=percent / 100):
            return random_losses(packets, share, seed)

        ours(f"{percent}%", losses, 1)
        settings = [
            opus.Setting(percent or 10),
            opus.Setting(10, wideband=True),
            opus.Setting(25, wideband=True),
        ]
        theirs(f"{percent}%", losses, "Opus, FEC and deep concealment", settings)
    label = f"{BURST_LOSS:.0%}, in bursts of {20 * BURST_PACKETS} ms"
    for redundancy in 1, 2:
        ours(label, burst_losses, redundancy)
    theirs(label, burst_losses, "Opus, FEC and deep concealment", [opus.Setting(25, wideband=True)])
    settings = [opus.Setting(percent, wideband=True, dred_ms=200) for percent in (5, 10, 25)]
    theirs(label, burst_losses, "Opus with DRED", settings)


def against_an_even_fade(folder, model):
    """Packets of 40 ms, without redundancy."""
    files = {name: digest for name, digest in model.pack.manifest["files"].items() if name != "gaps.xml"}
    plain = MdctModel(Pack(model.pack.folder, model.pack.manifest | {"files": files}), None, None)
    judges.print_row("Set", "Lost", "Concealment", "Zimtohrli", "PESQ", "ESTOI")
    for name, rate_hz, kbps in CONCEALMENT_CASES:
        clips = judges.read_clips(folder / name, rate_hz)
        streams = [encode(clip, rate_hz, bitrate=kbps, packet_ms=40, model=model) for clip in clips]
        for share in 0.05, 0.2:
            for way, networks in ("repeat and fade", plain), ("network", model):
                rows = []
                for seed, (clip, (packets, config)) in enumerate(zip(clips, streams, strict=True)):
                    heard = play(packets, config, random_losses(len(packets), share, seed), networks)[
                        : len(clip)
                    ]
                    speech = judges.speech_scores(clip, heard) if rate_hz == RATE_HZ else {}
                    rows.append([judges.zimtohrli_mos(clip, heard, rate_hz), *speech.values()])
                means = [f"{mean:.3f}" for mean in np.mean(rows, 0)]
                judges.print_row(
                    f"{name}, {kbps} kbps", f"{share:.0%}", way, *means, *[""] * (3 - len(means))
                )


def power_db(audio, axis=None):
    return 10 * np.log10(np.mean(np.square(audio, dtype=float), axis) + 1e-30)


def room_noise(samples, level_db, slope, seed):
    spectrum = np.fft.rfft(np.random.default_rng(seed).normal(size=samples))
    noise = np.fft.irfft(spectrum / np.maximum(np.fft.rfftfreq(samples, 1 / RATE_HZ), 20) ** slope, samples)
    return noise * 10 ** ((level_db - power_db(noise)) / 20)


def through_packets(audio, model, **options):
    """Return the packets, and what is heard when idle ones are not sent."""
    packets, config = encode(audio, RATE_HZ, model=model, **options)
    unsent = {at: None for at, packet in enumerate(packets) if packet == melwire.PacketEncoder.IDLE_PACKET}
    return packets, play(packets, config, unsent, model)[: len(audio), 0]


def kbps_of(packets, audio):
    return sum(map(len, packets)) * 8 * RATE_HZ / len(audio) / 1000


def word_start_losses_db(clip, seed, model, options):
    """Return how much level DTX takes from the first 20 ms of each word that follows a pause."""
    speech = np.pad(clip * 10 ** ((-30 - power_db(clip)) / 20), (RATE_HZ, -len(clip) % opus.FRAME))
    audio = speech + room_noise(len(speech), -50, 0.5, seed)
    without, with_dtx = (through_packets(audio, model, dtx=dtx, **options)[1] for dtx in (False, True))
    speech_db, without_db, with_db = (
        power_db(x.reshape(-1, opus.FRAME), 1) for x in (speech, without, with_dtx)
    )
    speaks = speech_db > -50 + WORD_OVER_ROOM_DB
    return [
        without_db[at] - with_db[at]
        for at in range(10, len(speaks))
        if speaks[at] > speaks[at - 10 : at].any()
    ]


def for_calls(folder, model):
    clips = [clip.mean(1) for clip in judges.read_clips(folder / "speech", RATE_HZ)]
    judges.print_row("Options", "kbps", "PESQ")
    for options in CALL_OPTIONS:
        rows = []
        for clip in clips:
            packets, heard = through_packets(clip, model, **options)
            rows.append([kbps_of(packets, clip), pesq(RATE_HZ, clip, heard, "wb")])
        judges.print_row(str(options), *np.mean(rows, 0))

    print()
    judges.print_row("With DTX", "Room, most kbps", "... sent", "Worst dB off", "Words", "Most dB lost")
    for options in {"bitrate": 16}, {"bitrate": 24, "packet_ms": 10}:
        rows = []
        for seed, room in enumerate(product(ROOM_LEVELS_DB, ROOM_SLOPES)):
            noise = room_noise(ROOM_S * RATE_HZ, *room, seed)
            packets, heard = through_packets(noise, model, dtx=True, **options)
            sent = [packet for packet in packets if packet != melwire.PacketEncoder.IDLE_PACKET]
            rows.append(
                [kbps_of(packets, noise), kbps_of(sent, noise), abs(power_db(heard) - power_db(noise))]
            )
        losses = [
            db for at, clip in enumerate(clips) for db in word_start_losses_db(clip, at, model, options)
        ]
        judges.print_row(str(options), *np.max(rows, 0), str(len(losses)), max(losses))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", type=Path, metavar="CLIPS")
    parser.add_argument("--kbps", type=float, default=18)
    parser.add_argument("--concealment", action="store_true")
    parser.add_argument("--calls", action="store_true")
    parser.add_argument("--no-opus", action="store_true", help="leave out the rows that take longest")
    parser.add_argument("--model")
    args = parser.parse_args()
    model = melwire.load_model(args.model)
    if args.calls:
        for_calls(args.clips, model)
    elif args.concealment:
        against_an_even_fade(args.clips, model)
    else:
        against_opus(args.clips, args.kbps, model, not args.no_opus)


if __name__ == "__main__":
    main()
