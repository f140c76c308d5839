"""Speed, with opusenc and opusdec measured in the same run. Run it on an idle Linux machine.

CLIPS has subfolders speech and music, whose files are joined and repeated; without it, the demo's clip and
rendered chords stand in. Times are CPU time; a command's is the whole process's, the least of three.
OPUS_LIB may name a libopus that was built with its enhancer, which the Opus tools then use too.
mlwenc and mlwdec are measured if they are on the PATH.
"""

import argparse
import ctypes
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import judges
import numpy as np
from archive import clips_and_long_file
from timing import MELWIRE, compile_sources, least_costs, write_repeated

import melwire
from melwire.cli.demo import CLIP
from melwire.files.cores import available_cores
from melwire.training.mdct.synthetic import music as music_of

STREAMS, STREAM_S, FILE_S = 200, 5, 600
PARTS = ["files", "packets", "streams", "clips", "length"]
_OPUS_VOIP, _OPUS_SET_BITRATE, _OPUS_SET_COMPLEXITY, _OPUS_MAX_SAMPLES = 2048, 4002, 4010, 5760


def joined(clips, channels):
    return np.concatenate([np.broadcast_to(clip[:, :channels], (len(clip), channels)) for clip in clips])


def both_ways(folder, kbps):
    return {
        "encode": [*MELWIRE, "encode", "-qf", folder / "in.wav", folder / "a.mlw", "--bitrate", kbps],
        "decode": [*MELWIRE, "decode", "-qf", folder / "a.mlw", folder / "out.wav"],
    }


def ogg_packets(data):
    at, packet = 0, b""
    while at < len(data):
        sizes = data[at + 27 : at + 27 + data[at + 26]]
        at += 27 + len(sizes)
        for size in sizes:
            packet, at = packet + data[at : at + size], at + size
            if size < 255:
                yield packet
                packet = b""


def enhancer_s(opus_file):
    """Return what libopus's enhancer adds to decoding a mono file, or None if it changes nothing.

    opusdec cannot turn it on. So opusenc's own packets are decoded here at the decoder's complexity 0, as
    opusdec has it, and at 10, which runs NoLACE. Python's share is in both, and so not in their difference.
    """
    opus, pcm = judges._libopus(), np.zeros(_OPUS_MAX_SAMPLES, np.float32)
    packets, times_s, sums = list(ogg_packets(opus_file.read_bytes()))[2:], [], []
    for complexity in 0, 10:
        decoder = ctypes.create_string_buffer(opus.opus_decoder_get_size(1))
        opus.opus_decoder_init(decoder, 48_000, 1)
        opus.opus_decoder_ctl(decoder, _OPUS_SET_COMPLEXITY, complexity)
        started_s, total = time.process_time(), 0.0
        for packet in packets:
            opus.opus_decode_float(decoder, packet, len(packet), pcm.ctypes, len(pcm), 0)
            total += abs(pcm.item(0))
        times_s.append(time.process_time() - started_s)
        sums.append(total)
    return times_s[1] - times_s[0] if sums[0] != sums[1] else None


def files(folder, name, audio, rate_hz, kbps):
    write_repeated(folder / "in.wav", audio, rate_hz, FILE_S)
    commands = both_ways(folder, kbps)
    commands["one job"] = [*commands["decode"], "--jobs=1"]
    if shutil.which("mlwenc"):
        commands["mlwenc"] = ["mlwenc", "--force", "--bitrate", kbps, folder / "in.wav", folder / "c.mlw"]
        commands["mlwdec"] = ["mlwdec", "--force", "--format", "s16", folder / "c.mlw", folder / "out.wav"]
    if shutil.which("opusenc"):
        commands["opusenc"] = ["opusenc", "--quiet", "--bitrate", kbps, folder / "in.wav", folder / "a.opus"]
        commands["opusdec"] = ["opusdec", "--quiet", folder / "a.opus", folder / "out.wav"]
    costs = least_costs(commands)
    encode_s, one, found = costs["encode"].cpu_s, costs["one job"], {}
    ours = {"melwire": (encode_s, costs["decode"].cpu_s), "melwire --jobs 1": (encode_s, one.cpu_s)}
    if "mlwenc" in costs:
        ours["mlwenc and mlwdec"] = costs["mlwenc"].cpu_s, costs["mlwdec"].cpu_s
    if "opusenc" in costs:
        found["Opus"] = encode_s, decode_s = costs["opusenc"].cpu_s, costs["opusdec"].cpu_s
        if audio.shape[1] == 1 and (added_s := enhancer_s(folder / "a.opus")):
            found["Opus with its enhancer"] = encode_s, decode_s + added_s
        elif audio.shape[1] == 1:
            print("This libopus has no enhancer; OPUS_LIB can name one that has")
    print(f"{FILE_S // 60} min of {name} at {kbps} kbps")
    for codec, (encode_s, decode_s) in (ours | found).items():
        print(
            f"  {codec} encodes in {encode_s:.2f} s ({FILE_S / encode_s:.0f}x real time), "
            f"decodes in {decode_s:.2f} s ({FILE_S / decode_s:.0f}x)"
        )
        for other, times_s in found.items() if codec in ours else ():
            both, decoding = sum(times_s) / (encode_s + decode_s), times_s[1] / decode_s
            print(f"    {both:.2f} times as fast as {other} both ways, and {decoding:.2f} times in decoding")
    print(
        f"  On the clock, Melwire decodes in {costs['decode'].clock_s:.2f} s on {available_cores()} cores, "
        f"and in {one.clock_s:.2f} s with --jobs 1, which takes {one.cpu_s:.2f} s of CPU"
    )


def mlwdec_memory(folder, music):
    """GNU time starts it, since a child of Python is counted with Python's memory."""
    write_repeated(folder / "in.wav", music, 48_000, 3600)
    subprocess.run(["mlwenc", "--force", "--bitrate", "48", folder / "in.wav", folder / "c.mlw"], check=True)
    command = ["time", "-f", "%M", "mlwdec", folder / "c.mlw", "-"]
    peak_kib = int(
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True).stderr
    )
    print(f"mlwdec, an hour of stereo: {peak_kib * 1024 / 1e6:.1f} MB")


def opus_round_trip(enhanced):
    opus, packet, pcm = judges._libopus(), ctypes.create_string_buffer(1500), (ctypes.c_float * 320)()
    encoder = ctypes.create_string_buffer(opus.opus_encoder_get_size(1))
    decoder = ctypes.create_string_buffer(opus.opus_decoder_get_size(1))
    opus.opus_encoder_init(encoder, 16_000, 1, _OPUS_VOIP)
    opus.opus_encoder_ctl(encoder, _OPUS_SET_BITRATE, 16_000)
    opus.opus_encoder_ctl(encoder, _OPUS_SET_COMPLEXITY, 10)
    opus.opus_decoder_init(decoder, 16_000, 1)
    opus.opus_decoder_ctl(decoder, _OPUS_SET_COMPLEXITY, 10 * enhanced)
    return lambda block: opus.opus_decode_float(
        decoder, packet, opus.opus_encode_float(encoder, block.ctypes, 320, packet, len(packet)), pcm, 320, 0
    )


def raw_packets(speech):
    """The codecs take turns, a second at a time, so that a busy host slows them alike."""
    encoder = melwire.PacketEncoder(16_000, bitrate=16)
    decoder = melwire.PacketDecoder(encoder.config)
    ways = {
        "Melwire": lambda block: decoder.decode(*encoder.push(block)),
        "Opus at complexity 10": opus_round_trip(False),
        "Opus with its enhancer too": opus_round_trip(True),
    }
    seconds, spent_s = np.resize(speech, (120, 50, 320)), defaultdict(float)
    for second in seconds:
        for name, round_trip in ways.items():
            started_s = time.thread_time()
            for block in second:
                round_trip(block)
            spent_s[name] += time.thread_time() - started_s
    print(f"20 ms packets at 16 kbps, both ways, from Python, beside {judges.opus_version()}")
    for name, time_s in spent_s.items():
        ratio = time_s / spent_s["Melwire"]
        print(f"  {name}: {1e6 * time_s / len(seconds) / 50:.0f} µs a packet, {ratio:.2f} of Melwire's time")


def length(folder, speech):
    times_s = []
    for minutes in 6, 60:
        write_repeated(folder / "in.wav", speech, 16_000, 60 * minutes)
        times_s.append(sum(each.cpu_s for each in least_costs(both_ways(folder, 12), turns=1).values()))
    print(f"Speech, both ways: {times_s[0]:.1f} s for 6 min, {times_s[1]:.1f} s for 60")


def timed(function, inputs, times_ms):
    outputs = []
    for value in inputs:
        started_s = time.thread_time()
        outputs.append(function(value))
        times_ms.append(1000 * (time.thread_time() - started_s))
    return outputs


def live(**sounds):
    """The sounds take turns, a second at a time, so that a busy host slows them alike."""
    seconds = {name: np.resize(audio, (60, 50, 320)) for name, audio in sounds.items()}
    coders = {name: (melwire.Encoder(16_000, bitrate=12, packet_ms=20), melwire.Decoder()) for name in sounds}
    found = defaultdict(list)
    for second in range(60):
        for name, (encoder, decoder) in coders.items():
            data = timed(encoder.push, seconds[name][second], found[name, "encodes"])
            timed(decoder.push, data, found[name, "decodes"])
    for (name, direction), (_, *times_ms) in found.items():
        speed, worst_ms = 20 / np.mean(times_ms), np.percentile(times_ms, 99)
        print(f"Live {name}, 20 ms packets: {direction} at {speed:.0f}x real time, p99 {worst_ms:.2f} ms")


def resident_mb():
    ctypes.CDLL(None).malloc_trim(0)  # or freed memory that is used again would hide growth
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def many_streams(speech):
    def packets(number):
        encoder, excerpt = melwire.Encoder(16_000, bitrate=12, packet_ms=100), np.roll(speech, 7919 * number)
        return list(map(encoder.push, np.resize(excerpt, (10 * STREAM_S + 1, 1600))))

    first, *rest = zip(*map(packets, range(STREAMS)), strict=True)
    melwire.Decoder().push(first[0])

    def measure():
        before_mb, decoders = resident_mb(), [melwire.Decoder() for _ in range(STREAMS)]
        list(map(melwire.Decoder.push, decoders, first))
        started_s = time.process_time()
        for arrived in rest:
            list(map(melwire.Decoder.push, decoders, arrived))
        return (time.process_time() - started_s) / STREAM_S, (resident_mb() - before_mb) / STREAMS

    shares, sizes_mb = zip(*(measure() for _ in range(3)), strict=True)
    print(f"Streams of 100 ms packets: {STREAMS / min(shares):.0f} a core, in {max(sizes_mb):.2f} MB each")


def start_up():
    encode = ["encode", "-", "-", "--raw", "16000:1:s16", "--packet-ms", "20"]

    def first_packet_s():
        command, started_s = [*MELWIRE, *encode], time.perf_counter()
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
            process.stdin.write(np.random.default_rng(0).bytes(6400))
            process.stdout.read(1)
            elapsed_s = time.perf_counter() - started_s
            process.communicate()
        return elapsed_s

    first_s = min(first_packet_s() for _ in range(3))
    quietly = ["sh", "-c", 'head -c 6400 /dev/urandom | "$@" >/dev/null', "sh", *MELWIRE]
    costs = least_costs({"encode": [*quietly, *encode], "help": [*quietly, "--help"]})
    print(f"Start to first packet: {first_s:.2f} s on the clock")
    print(f"Encoding 0.2 s: {costs['encode'].cpu_s:.2f} s; --help: {costs['help'].cpu_s:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clips", type=Path, nargs="?", metavar="CLIPS")
    parser.add_argument("--only", choices=PARTS)
    args = parser.parse_args()
    compile_sources()
    if library := os.environ.get("OPUS_LIB"):
        os.environ["LD_LIBRARY_PATH"] = str(Path(library).parent)
    if args.clips:
        speech = joined(judges.read_clips(args.clips / "speech", 16_000), 1)
        music = joined(judges.read_clips(args.clips / "music", 48_000), 2)
    else:
        speech, chords = (
            judges.read_clips(CLIP.parent, 16_000)[0],
            music_of(np.random.default_rng(4), 60 * 40_000).T,
        )
        music = 0.7 * chords / np.abs(chords).max()
    if args.only in (None, "packets"):
        raw_packets(speech)
    if args.only in (None, "streams"):
        many_streams(speech)
        live(speech=speech, silence=np.zeros(320))
        start_up()
    with tempfile.TemporaryDirectory() as folder:
        if args.only in (None, "files"):
            version = shutil.which("opusenc") and subprocess.getoutput("opusenc --version").splitlines()[0]
            print(version or "opusenc is not installed, so Opus is left out")
            files(Path(folder), "16 kHz speech", speech, 16_000, 12)
            files(Path(folder), "48 kHz stereo music", music, 48_000, 48)
        if args.only in (None, "clips"):
            clips_and_long_file(Path(folder), speech, 16_000)
        if args.only in (None, "length"):
            length(Path(folder), speech)
            if shutil.which("mlwdec"):
                mlwdec_memory(Path(folder), music)


if __name__ == "__main__":
    main()
