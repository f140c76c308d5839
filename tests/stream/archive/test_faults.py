"""Seeded faults. FAULT_SEEDS=20 runs more of them than the usual test does."""

import ctypes
import errno
import json
import os
import random
import signal
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest

from melwire.codec.file_decoder import FileDecoder
from melwire.models import model_for
from melwire.storage import disk
from melwire.stream.archive import gap_list as gaps_module
from melwire.stream.archive.write import ledger, node_filer
from melwire.stream.archive.write import segments as segments_module
from melwire.stream.node.spool.spool_segments import find_segments
from melwire.stream.wire.control import unpack_ack
from melwire.stream.wire.ranges import Ranges

from ..helpers import made_up
from ..rig import LIMIT_S, RATE, RAW, Mosquitto, s16, wait_for
from .helpers import backlog, flip, gap_lines, gaps, indices, kill, live, open_store, segments

resource = pytest.importorskip("resource")

SEEDS = int(os.environ.get("FAULT_SEEDS", 1))
TONES_HZ = np.arange(300, 3400, 100)  # one a second, in turn, so that decoded audio says where it belongs
BROKER_LIMITS = ["message_size_limit 900", "max_packet_size 900", "retain_available false", "max_qos 0"]
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 24, 1, 2


def open_segments(archive):
    ledgers = [json.loads(path.read_bytes()) for path in archive.glob("n/.streams/*.json")]
    return [path for one in ledgers for name in one["open"] if (path := archive / "n" / name).exists()]


@pytest.mark.parametrize("seed", range(20 * SEEDS))
def test_the_store_survives_an_error_or_a_kill_at_any_write(tmp_path, monkeypatch, seed):
    chance, stream = random.Random(seed), made_up(range(400))
    failing, flips, acknowledged = True, 0, Ranges()

    def faulty(write):
        def call(*arguments):
            if failing and chance.random() < 0.04:
                if write is real_write_at:
                    write(*arguments[:2], arguments[2][: chance.randint(0, len(arguments[2]))])
                raise OSError(errno.EIO, "Input/output error")
            return write(*arguments)

        return call

    def deliver(messages):
        for ack in archive.file(messages) + archive.commit():
            for span in unpack_ack(ack.payload)[1] if ack.payload else ():
                acknowledged.add(*span)

    def resend(until):
        for start, end in acknowledged.holes(0, until)[:1]:
            deliver(backlog(stream[max(0, start - 10) : min(end, start + 40)]))

    real_write_at = segments_module._write_at
    monkeypatch.setattr(node_filer, "_DISK_RETRY_S", 0)
    for module, name in [
        (segments_module, "_write_at"),
        (segments_module, "replace_file"),
        (ledger, "replace_file"),
        (gaps_module, "replace_file"),
        (disk, "append"),
        (disk, "sync_file"),
    ]:
        monkeypatch.setattr(module, name, faulty(getattr(module, name)))
    archive = open_store(tmp_path, rotate_s=8, sync_s=0.1)
    for start in range(0, 400, 5):
        if chance.random() < 0.85:
            deliver(live(stream[start : start + 5]))
        if chance.random() < 0.3:
            resend(start // 10 * 10)
        if chance.random() < 0.1:
            kill(archive) if chance.random() < 0.7 else archive.close()
            for path in open_segments(tmp_path)[: chance.random() < 0.5]:
                if size := path.stat().st_size:
                    flip(path, chance.randrange(size))
                    flips += 1
            archive = open_store(tmp_path, rotate_s=8, sync_s=0.1)
    failing = False
    for _ in range(100):
        resend(400)
    archive.close()
    assert list(acknowledged) == [(0, 400)]
    stored, listed = (
        indices(tmp_path),
        [index for start, end, _ in gaps(tmp_path) for index in range(start, end)],
    )
    assert sorted(stored + listed) == list(range(400))
    assert len(listed) <= 10 * flips


def obey_permissions():
    """Root overrides them, unless its process gives that power up."""
    if os.geteuid() == 0:
        for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH):
            assert ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0


def tone(second):
    return 0.2 * np.sin(2 * np.pi * TONES_HZ[second % len(TONES_HZ)] * np.arange(RATE) / RATE)


class Site:
    """A broker, a recorder and a spooling node, all real, and what can go wrong with them."""

    def __init__(self, folder, broker, commands, chance):
        self.archive, self.spool = folder / "archive", folder / "spool"
        self._broker, self._commands, self._chance = broker, commands, chance
        self._plain_config = broker.config.read_text()
        self.flips, self.recorders = 0, []
        self.streams = {}  # by id: its first tone, and how many seconds of it were recorded
        self._start_recorder()
        self._start_node()

    def kill_recorder(self):
        self._feed_until(lambda: any(path.stat().st_size > 2000 for path in open_segments(self.archive)))
        self._kill(self.recorder)
        self._flip_one_of(open_segments(self.archive))
        self._feed()
        self._start_recorder()

    def kill_node(self):
        self._kill(self.recorder)
        given_s = self._given_s
        self._feed_until(lambda: self._spooled_s() > given_s + 3)
        self._kill(self.node)
        self.streams[self._stream]["seconds"] = self._spooled_s() - 0.2  # a flip there is like a torn write
        self._flip_one_of(self.spool.glob(f"n/*{self._stream}*.spool"))
        self._start_node()
        self._start_recorder()

    def kill_broker(self):
        self._broker.kill()
        self._feed()
        self._broker.config.write_text(self._plain_config + self._chance.choice(BROKER_LIMITS))
        self._broker.start()

    def fill_recorders_disk(self):
        self._fill_disk(self.recorder)

    def fill_nodes_disk(self):
        self._fill_disk(self.node)

    def forbid_archive(self):
        self._forbid(self.archive, self.recorder)

    def forbid_spool(self):
        self._kill(self.recorder)
        self._feed()
        self._forbid(self.spool, self.node)
        self._start_recorder()

    def finish(self):
        self._feed()
        self.node.stdin.close()
        self.node.wait(2 * LIMIT_S)
        self.streams[self._stream]["seconds"] = self._given_s
        self.recorder.send_signal(signal.SIGTERM)
        self.recorder.wait(LIMIT_S)

    def _start(self, *arguments, **popen):
        return self._commands.start(
            *arguments, "--broker", self._broker.url, preexec_fn=obey_permissions, **popen
        )

    def _start_recorder(self):
        self.recorder = self._start("record", self.archive, "--sync-s", 0.1, "--rotate-s", 15)
        self.recorders.append(self._commands.wait_connected(self.recorder))

    def _start_node(self):
        def new_streams():
            return {path.name.split("-")[1] for path in self.spool.glob("n/*.spool")} - self.streams.keys()

        arguments = ("send", "-", *RAW, "--node", "n", "--spool", self.spool, "--packet-ms", 200)
        self.node = self._start(*arguments, "--bitrate", 6, stdin=subprocess.PIPE)
        self._first_tone, self._given_s = 7 * len(self.streams), 0
        (self._stream,) = self._feed_until(new_streams)
        self.streams[self._stream] = {"first_tone": self._first_tone}

    def _feed(self, seconds=6):
        """Return when the node has taken all but what its pipe holds."""
        for _ in range(seconds):
            os.write(self.node.stdin.fileno(), s16(tone(self._first_tone + self._given_s)))
            self._given_s += 1

    def _feed_until(self, condition):
        return wait_for(lambda: self._feed(1) or condition())

    def _spooled_s(self):
        intervals = [one for part in find_segments(self.spool / "n")[-2:] for one in part.read(growing=False)]
        return max((one.end for one in intervals if one.stream == self._stream), default=0) / 5

    def _feed_until_felt(self, process, code):
        """A node tells of one failed write a minute, so it is given more than all its buffers hold."""
        if process is self.node:
            self._feed(25)
        words = "cannot write" if process is self.node else os.strerror(code)
        self._feed_until(lambda: words in process.said())

    def _fill_disk(self, process):
        """No file of the process can grow beyond a size that leaves its log some room."""
        unlimited = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (len(process.said()) + 3000, unlimited[1]))
        self._feed_until_felt(process, errno.EFBIG)
        self._feed()
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, unlimited)

    def _forbid(self, folder, process):
        subprocess.run(["chmod", "-Rf", "a-w", folder], check=False)  # a file may go meanwhile
        self._feed_until_felt(process, errno.EACCES)
        self._feed()
        subprocess.run(["chmod", "-Rf", "u+w", folder], check=False)

    @staticmethod
    def _kill(process):
        assert process.poll() is None, process.said()
        process.kill()
        process.wait()

    def _flip_one_of(self, paths):
        if paths := sorted(path for path in paths if path.stat().st_size):
            path = self._chance.choice(paths)
            flip(path, int(self._chance.random() * path.stat().st_size), 1 << self._chance.randrange(8))
            self.flips += 1


def decode_streams(archive):
    """Decode each file by itself. Return each stream's audio, and how often each sample was really there."""
    length = 3600 * RATE
    audio, counts = (defaultdict(lambda kind=kind: np.zeros(length, kind)) for kind in (np.float32, np.int8))
    for path in segments(archive):
        decoder, stream = FileDecoder(model_for), path.name.split("_")[1]
        for part in (*decoder.push(path.read_bytes()), *decoder.flush()):
            if not part.concealed:
                place = slice(part.start_sample, part.start_sample + len(part.audio))
                audio[stream][place] = part.audio[:, 0]
                counts[stream][place] += 1
    return audio, counts


@pytest.mark.skipif(sys.platform != "linux", reason="it limits other processes with Linux's calls")
@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_second_is_archived_once_or_is_a_gap_that_a_flipped_bit_explains(
    tmp_path, need, commands, seed
):
    need("mosquitto")
    chance = random.Random(seed)
    faults = [Site.kill_recorder, Site.kill_node, Site.kill_broker, Site.fill_recorders_disk]
    faults += [Site.fill_nodes_disk, Site.forbid_archive, Site.forbid_spool]
    chance.shuffle(faults)
    with Mosquitto(tmp_path) as broker:
        site = Site(tmp_path, broker, commands, chance)
        for fault in faults:
            fault(site)
        site.finish()
    audio, counts = decode_streams(site.archive)
    assert audio.keys() == site.streams.keys()
    for stream, made in site.streams.items():
        accounted = counts[stream].copy()
        for gap in gap_lines(site.archive):
            accounted[gap["start_sample"] :][: gap["samples"]] += gap["stream"] == stream
        assert accounted.max() == 1
        assert accounted[: round(made["seconds"] * RATE) - 320].all()
        for second in range(int(made["seconds"])):
            middle = slice(second * RATE + RATE // 4, second * RATE + 3 * RATE // 4)
            if counts[stream][middle].all():
                heard_hz = 2 * np.abs(np.fft.rfft(audio[stream][middle])).argmax()
                assert abs(heard_hz - TONES_HZ[(made["first_tone"] + second) % len(TONES_HZ)]) < 50
    assert sum(gap["seconds"] for gap in gap_lines(site.archive)) <= 1.2 * site.flips
    # Each gap was told by the recorder that found it, and nothing else counts as a loss.
    told = "".join(recorder.said() for recorder in site.recorders)
    assert ("a gap of" in told) or not gap_lines(site.archive)
    allowed = (0, 3) if gap_lines(site.archive) or "kept as" in told else (0,)
    assert site.recorder.returncode in allowed
    assert site.node.returncode in allowed or "are lost" in site.node.said()
