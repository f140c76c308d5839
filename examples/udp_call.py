"""Send a recording as RTP on loopback, through a link that loses and reorders, and write what is heard.

python examples/udp_call.py talk.wav heard.wav
"""

import random
import re
import secrets
import socket
import struct
import sys
import threading
import time

import numpy as np
import soundfile

import melwire

LOST, LATE = 0.1, 0.1  # shares of the packets
WAIT_PACKETS = 3  # how far the receiver lets later packets run ahead before it gives one up

RTP = struct.Struct("!BBHII")  # version, marker and payload type, sequence number, timestamp, source
VERSION_2, MARKER, PAYLOAD_TYPE = 0x80, 0x80, 96
GOODBYE = struct.pack("!BBH", VERSION_2 | 1, 203, 1)  # RTCP's, on the same port; its source follows


def describe(encoder, sample_rate, channels, address):
    """Return the SDP, which a real call passes when it is set up."""
    host, port = address
    lines = [
        "v=0",
        f"o=- 0 0 IN IP4 {host}",
        "s=Melwire",
        f"c=IN IP4 {host}",
        "t=0 0",
        f"m=audio {port} RTP/AVP {PAYLOAD_TYPE}",
        f"a=rtpmap:{PAYLOAD_TYPE} MELWIRE/{sample_rate}" + (f"/{channels}" if channels > 1 else ""),
        f"a=fmtp:{PAYLOAD_TYPE} config={encoder.config.hex()}",
        f"a=ptime:{round(1000 * encoder.packet_samples / sample_rate)}",
        "a=rtcp-mux",
    ]
    return "".join(f"{line}\r\n" for line in lines)


def datagrams(encoder, audio, source):
    """Yield one for each packet, or None for a packet that is not sent."""
    sequence, timestamp, marker = secrets.randbits(16), secrets.randbits(32), MARKER
    for at in range(0, len(audio), encoder.packet_samples):
        packets = encoder.push(audio[at : at + encoder.packet_samples])
        is_end = at + encoder.packet_samples >= len(audio)
        for packet in packets + encoder.flush() if is_end else packets:
            if packet == encoder.IDLE_PACKET and not is_end:  # the last ones tell how long the call was
                marker = MARKER
                yield None
            else:
                yield RTP.pack(VERSION_2, marker | PAYLOAD_TYPE, sequence, timestamp, source) + packet
                sequence, marker = (sequence + 1) % 2**16, 0
            timestamp = (timestamp + encoder.packet_samples) % 2**32


def send(encoder, audio, address):
    link, held, source = random.Random(1), [], secrets.randbits(32)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for datagram in datagrams(encoder, audio, source):
            time.sleep(0.02)  # as a microphone would
            fate = link.random()
            if fate > 1 - LATE:
                held.append(datagram)  # it will arrive after the next one
            elif fate > LOST:
                for each in filter(None, [datagram, *held]):
                    sender.sendto(each, address)
                held.clear()
        # The last one goes twice, since nothing after it would show its loss.
        for each in filter(None, [*held, datagram, GOODBYE + source.to_bytes(4)]):
            sender.sendto(each, address)


def wrapped(difference, bits):
    return (difference + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def receive(sdp, receiver):
    decoder = melwire.PacketDecoder(bytes.fromhex(re.search(r"config=(\w+)", sdp)[1]))
    waiting, blocks, numbers, newest, reordered = {}, [], set(), None, 0

    def play_until(end):
        while len(blocks) < end:
            if len(blocks) in waiting:
                blocks.append(decoder.decode(waiting.pop(len(blocks))))
            else:  # lost, or not sent; the decoder knows whether the room is idle
                blocks.append(decoder.conceal(later=waiting[min(waiting)]))

    while not (datagram := receiver.recv(65_536)).startswith(GOODBYE):
        _, _, sequence, timestamp, _ = RTP.unpack_from(datagram)
        newest_sequence, newest_number, newest_timestamp, newest_slot = newest or (sequence, 0, timestamp, 0)
        number = newest_number + wrapped(sequence - newest_sequence, 16)
        slot = newest_slot + wrapped(timestamp - newest_timestamp, 32) // decoder.packet_samples
        numbers.add(number)
        if number < newest_number:
            reordered += 1
        else:
            newest = sequence, number, timestamp, slot
        if slot >= len(blocks):
            waiting[slot] = datagram[RTP.size :]
        play_until(slot - WAIT_PACKETS)
    play_until(max(waiting) + 1)

    sent = max(numbers) + 1
    lost, idle = sent - len(numbers), len(blocks) - sent
    print(f"{lost} packets were lost, {reordered} came out of order, and {idle} were idle")
    return np.concatenate(blocks)[decoder.delay_samples :]


def main(arguments):
    source, target = arguments
    audio, sample_rate = soundfile.read(source, dtype="float32", always_2d=True)
    if not len(audio):
        sys.exit(f"{source} has no audio; give a recording")
    channels = audio.shape[1]
    encoder = melwire.PacketEncoder(
        sample_rate, channels, bitrate=18 * channels, redundancy=1, max_bytes=1200, dtx=True
    )
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        receiver.settimeout(30)
        print(sdp := describe(encoder, sample_rate, channels, receiver.getsockname()))
        threading.Thread(target=send, args=(encoder, audio, receiver.getsockname()), daemon=True).start()
        soundfile.write(target, receive(sdp, receiver), sample_rate)


if __name__ == "__main__":
    main(sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
