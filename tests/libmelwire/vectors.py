"""The conformance vectors, as libmelwire/vectors/README.md describes them."""

import struct
from pathlib import Path

import numpy as np
import soundfile

import melwire

from ..conftest import snr_db

FOLDER = Path(__file__).parents[2] / "libmelwire" / "vectors"
FILES, PACKETS = sorted(FOLDER.glob("*.mlw")), sorted(FOLDER.glob("*.packets"))
LOST = 0xFFFF
TOLERANCE_DB = 60


def read_packets(path):
    """Return the config, and the packets with None for each that was lost."""
    data, records = path.read_bytes(), []
    while data:
        (size,) = struct.unpack_from("<H", data)
        records.append(None if size == LOST else data[2 : 2 + size])
        data = data[2 + len(records[-1] or b"") :]
    return records[0], records[1:]


def decode_packets(path, model=None):
    config, packets = read_packets(path)
    decoder = melwire.PacketDecoder(config, model=model)
    audio = [
        decoder.conceal(next((later for later in packets[at:] if later is not None), None))
        if packet is None
        else decoder.decode(packet)
        for at, packet in enumerate(packets)
    ]
    return np.concatenate(audio), decoder.sample_rate


def assert_conforms(path, audio, rate_hz):
    right, right_rate_hz = soundfile.read(path.with_suffix(".wav"), always_2d=True)
    assert (audio.shape, rate_hz) == (right.shape, right_rate_hz)
    assert snr_db(right, audio) >= TOLERANCE_DB
