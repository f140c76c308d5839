"""Bytes on the wire for each packet length, from the kernel's counters of the sender's TCP connection.

python bench/live_wire.py

Every segment counts with 52 bytes of TCP (with timestamps) and IPv4 headers: audio, status, pings and
bare ACKs.
"""

import contextlib
import json
import socket
import struct
import subprocess
import time

from live_rig import RAW, Microphone, NarrowLink, arguments, rig, speech, testbed

HEADER_BYTES = 52
WARM_UP_S = 3
CASES = {f"3 kbps, {ms} ms": ("--bitrate", 3, "--packet-ms", ms) for ms in (20, 40, 100, 200, 500, 1000)} | {
    "sensor": ("--preset", "sensor"),
    "sensor, spooled": ("--preset", "sensor", "--spool", "spool", "--daily-mb", 1000),
    "sensor, quiet": ("--preset", "sensor", "--quiet-below-db", 0),
}


def wire_bytes(link):
    """Return those up and down."""
    counters = link.client_socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 144)
    down, up, segments_down, segments_up = struct.unpack_from("QQII", counters, 120)
    return up + HEADER_BYTES * segments_up, down + HEADER_BYTES * segments_down


def main():
    args = arguments(__doc__, 20).parse_args()
    with testbed() as (folder, broker, commands), contextlib.ExitStack() as stack:
        commands.connected("record", "archive", "--broker", broker.url)
        links = {name: stack.enter_context(NarrowLink(broker)) for name in CASES}
        senders = [
            commands.connected(
                *("send", "-", *RAW, "--node", f"kitchen{number}", "--broker", links[name].url, *CASES[name]),
                stdin=subprocess.PIPE,
            )
            for number, name in enumerate(CASES)
        ]
        with rig.spying(broker) as spy:  # a sender that starts slowly sends its first seconds at once
            for sender in senders:
                Microphone(sender, speech(args.audio), args.seconds + 2 * rig.LIMIT_S, piece_ms=20)
            rig.wait_for(lambda: all(spy.on(f"kitchen{number}/audio") for number in range(len(CASES))))
        time.sleep(WARM_UP_S + 0.5)
        before = {name: wire_bytes(link) for name, link in links.items()}
        time.sleep(args.seconds)
        kbps = {
            name: [
                (end - start) / 125 / args.seconds
                for start, end in zip(before[name], wire_bytes(link), strict=True)
            ]
            for name, link in links.items()
        }
        budgeted = list(CASES).index("sensor, spooled")
        senders[budgeted].terminate()
        senders[budgeted].wait(60)
        counted_bytes, _ = json.loads((folder / f"spool/kitchen{budgeted}/usage.json").read_text()).values()
        used_bytes = sum(wire_bytes(links["sensor, spooled"]))
    print(f"The daily budget counted {counted_bytes} bytes, and the kernel {used_bytes}")
    print(f"{'':18}  up kbps  down kbps")
    for name, (up, down) in kbps.items():
        print(f"{name:18} {up:8.2f} {down:10.2f}")
    assert counted_bytes >= used_bytes, "the budget counted too little"


if __name__ == "__main__":
    main()
