"""The manual's receiver, heard through a real sound server."""

import re
import socket
import struct
import subprocess
import time
from pathlib import Path

import numpy as np

import melwire

from ..conftest import tone
from ..stream.pulse import RATE, SoundServer
from ..stream.rig import wait_for

MANUAL = Path(__file__).parents[2] / "docs" / "gstreamer.md"


def test_a_receiver_that_waited_plays_the_first_word(need, gstreamer_environment):
    """A live player rightly drops what a stalled machine makes late, so it gets three calls, each afresh."""
    need("pulseaudio")
    assert any(first_word_heard_s(gstreamer_environment) > 0.8 for _ in range(3))


def first_word_heard_s(gstreamer_environment):
    encoder = melwire.PacketEncoder(RATE, bitrate=18, redundancy=1, dtx=True)
    packets = encoder.push(tone(1, RATE)) + encoder.flush()
    receiver = re.search(r"gst-launch-1.0 udpsrc[^`]*", MANUAL.read_text("utf-8"))[0]

    with SoundServer() as server, socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        with (recording := server.folder / "heard.raw").open("wb") as file:
            options = f"-d rig.monitor --raw --format=s16le --rate={RATE} --channels=1 --latency-msec=50"
            server.start("parec", *options.split(), stdout=file)
        wait_for(lambda: recording.stat().st_size)

        server.env |= gstreamer_environment | {"CONFIG": encoder.config.hex()}
        command = "exec " + receiver.replace("port=5004", "port=0").replace(" udpsrc", " -v udpsrc")
        with (said := server.folder / "said.txt").open("wb") as file:
            server.start("sh", "-c", command, stdout=file, stderr=subprocess.STDOUT)
        wait_for(lambda: "New clock" in said.read_text())
        port = int(re.search(r"port = (\d+)", said.read_text())[1])

        time.sleep(2)  # longer than the word
        for number, packet in enumerate(packets):
            if number % 10 != 3:
                header = struct.pack(">BBHII", 0x80, 96, number, number * encoder.packet_samples, 1)
                sender.sendto(header + packet, ("127.0.0.1", port))
            time.sleep(0.02)
        sent_bytes = recording.stat().st_size

        def heard_s():
            return np.count_nonzero(np.fromfile(recording, "<i2")) / RATE

        wait_for(lambda: heard_s() > 0.8 or recording.stat().st_size > sent_bytes + 10 * 2 * RATE)
        return heard_s()
