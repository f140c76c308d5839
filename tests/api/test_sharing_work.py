"""Threads, batches and groups of clips change no bit of the result."""

import contextlib
import io
import multiprocessing
import subprocess
import sys
import threading
import warnings

import numpy as np
import pytest

import melwire
from melwire.codec.container.reader import FileReader, Interval
from melwire.codec.container.writer import FileWriter
from melwire.codec.packets import Packet
from melwire.codec.timeline import Timeline

RATE = 8000


def sound(seconds, channels=1, seed=0):
    noise = np.random.default_rng(seed).normal(0, 0.02, (round(seconds * RATE), channels))
    return noise + 0.3 * np.sin(np.arange(len(noise)) ** 1.1 / (30 + seed))[:, None]


def with_faults(data):
    """Leave a gap, put nonsense under a valid checksum, and spoil two intervals."""
    header, *intervals = FileReader().push(data)
    packets = [packet for number, each in enumerate(intervals) if number != 7 for packet in each.packets]
    at = len(packets) // 2
    packets[at] = Packet(packets[at].index, b"\xff" * 300, packets[at].sync)
    writer = FileWriter(header.info)
    spoiled = bytearray(b"".join(map(writer.write, packets)))
    written = [event for event in FileReader().push(spoiled) if isinstance(event, Interval)]
    for interval in written[3], written[-3]:
        spoiled[interval.offset + interval.size // 2] ^= 0x10
    return bytes(spoiled)


@contextlib.contextmanager
def warnings_said():
    said = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield said
    said += sorted(str(each.message) for each in caught)


@pytest.mark.parametrize(("packet_ms", "channels"), [(1000, 1), (100, 2), (340, 1)])
def test_a_long_file_decodes_on_any_number_of_threads_as_it_does_packet_by_packet(packet_ms, channels):
    data = with_faults(melwire.encode(sound(30, channels), RATE, packet_ms=packet_ms))
    decoder = melwire.Decoder(wait_for_checksum=True)
    with warnings_said() as expected_warnings:
        expected = np.concatenate([decoder.push(data), decoder.flush()])
    assert len(expected_warnings) >= 2
    for threads in 1, 3:
        with warnings_said() as said:
            np.testing.assert_array_equal(melwire.decode(data, threads=threads)[0], expected)
        assert said == expected_warnings
        with warnings_said(), melwire.open(io.BytesIO(data), threads=threads) as file:
            part = melwire.decode(data, 4.5, 20, threads=threads)[0]
            np.testing.assert_array_equal(part, expected[36_000:196_000])
            np.testing.assert_array_equal(np.concatenate(list(file.blocks(7001))), expected)
            file.seek(36_000)
            np.testing.assert_array_equal(np.concatenate([file.read(150_000), file.read(10_000)]), part)


def test_other_threads_help_with_a_long_read_and_with_nothing_else(monkeypatch):
    data, helpers, push = melwire.encode(sound(60), RATE), [], Timeline.push

    def noting(timeline, packet):
        helpers.append(threading.current_thread() is not threading.main_thread())
        return push(timeline, packet)

    monkeypatch.setattr(Timeline, "push", noting)
    melwire.decode(data, threads=1)
    assert not any(helpers)
    with melwire.open(io.BytesIO(data), threads=2) as file:
        helpers.clear()
        file.read(100)
        assert helpers in ([], [False])
        file.read()
        assert sum(helpers) > 20
    with pytest.raises(melwire.InputError, match="threads is 0"):
        melwire.decode(data, threads=0)


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
def test_a_forked_child_does_not_wait_for_its_parents_threads():
    data = melwire.encode(sound(20), RATE)
    expected = melwire.decode_latents(data, threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        got = pool.apply_async(melwire.decode_latents, [data], {"threads": 2}).get(120)
    np.testing.assert_array_equal(got, expected)


def test_a_thread_that_outlives_the_main_one_can_still_decode():
    program = """
import sys, threading, melwire
data = sys.stdin.buffer.read()
def decode():
    threading.main_thread().join()
    print(len(melwire.decode_latents(data, threads=2)))
threading.Thread(target=decode).start()
"""
    data = melwire.encode(sound(20), RATE)
    assert int(subprocess.check_output([sys.executable, "-c", program], input=data, timeout=120)) == 1001


def test_push_many_gives_what_each_push_would_however_the_bytes_come():
    random = np.random.default_rng(0)
    streams = [
        melwire.encode(sound(10, 1 + seed % 2, seed), RATE, packet_ms=[100, 100, 20][seed % 3])
        for seed in range(6)
    ]
    streams[1:4] = map(with_faults, streams[1:4])
    cuts = [[0, *sorted(random.integers(len(data), size=60)), len(data)] for data in streams]
    alone, together = ([melwire.Decoder(max_peak=0.3) for _ in streams] for _ in range(2))
    for turn in range(61):
        pieces = [data[at[turn] : at[turn + 1]] for data, at in zip(streams, cuts, strict=True)]
        with warnings_said() as expected_warnings:
            expected = [decoder.push(piece) for decoder, piece in zip(alone, pieces, strict=True)]
        with warnings_said() as said:
            got = melwire.Decoder.push_many(together, pieces)
        assert said == expected_warnings
        for one, other in zip(got, expected, strict=True):
            np.testing.assert_array_equal(one, other)


def test_a_stream_that_push_many_refuses_costs_the_others_nothing():
    data = melwire.encode(sound(2), RATE, packet_ms=100)
    decoders = [melwire.Decoder() for _ in range(3)]
    with pytest.raises(melwire.InputError, match=r"decoders\[1\]"):
        melwire.Decoder.push_many(decoders, [data[:999], "text", data[:999]])
    for audio in melwire.Decoder.push_many(decoders[::2], [data[999:]] * 2):
        np.testing.assert_array_equal(audio, melwire.decode(data)[0])
    with pytest.raises(melwire.InputError, match="each decoder once"):
        melwire.Decoder.push_many(decoders[:1] * 2, [b"", b""])
