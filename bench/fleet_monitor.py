"""The monitor's cost for a fleet: with no page open, then with one that reads and one that has stopped.

python bench/fleet_monitor.py [--nodes 50] [--packet-ms 100]
"""

import asyncio
import socket
import subprocess
import time

import aiohttp
import numpy as np
from live_rig import (
    Replay,
    arguments,
    cpu_s,
    free_port,
    memory_mb,
    run_senders_without_threads,
    speech,
    testbed,
)

from melwire.monitor.spectrograms import ROWS
from melwire.stream import Sender

COLUMNS_PER_S, WARM_UP_S = 25, 3


def stalled_viewer(port):
    viewer = socket.socket()
    viewer.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    viewer.connect(("127.0.0.1", port))
    viewer.sendall(
        f"GET /feed HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
        f"Sec-WebSocket-Key: {'A' * 22}==\r\nSec-WebSocket-Version: 13\r\n\r\n".encode()
    )
    assert viewer.recv(12) == b"HTTP/1.1 101"
    return viewer


def count_columns(data):
    at = columns = 0
    while at < len(data):
        at += 1 + data[at]
        count = int.from_bytes(data[at : at + 2], "little")
        at, columns = at + 2 + count * ROWS, columns + count
    return columns


async def read_feed(feed, pid, seconds):
    """Return the share of a core that the monitor took, the columns, and when they came."""
    used_s, times_s, columns = cpu_s(pid), [time.monotonic()], 0
    while times_s[-1] - times_s[0] < seconds:
        if not isinstance(data := (await feed.receive()).data, str):
            columns += count_columns(data)
            times_s.append(time.monotonic())
    return (cpu_s(pid) - used_s) / (times_s[-1] - times_s[0]), columns, times_s


async def pass_recent_past(feed, pid, nodes):
    """Return when columns come at their usual rate, which takes longer on a busy machine."""
    while True:
        _, columns, times_s = await read_feed(feed, pid, 2)
        if 0.85 < columns / (nodes * COLUMNS_PER_S * (times_s[-1] - times_s[0])) < 1.15:
            return


async def watch(port, pid, args):
    """A new page is first sent each node's last seconds, so its first period costs more than later ones."""
    await asyncio.sleep(WARM_UP_S)
    used_s, began_s = cpu_s(pid), time.monotonic()
    await asyncio.sleep(args.seconds)
    unseen_cores = (cpu_s(pid) - used_s) / (time.monotonic() - began_s)
    async with aiohttp.ClientSession() as client, client.ws_connect(f"http://127.0.0.1:{port}/feed") as feed:
        used_s, start_s = cpu_s(pid), time.monotonic() + 1
        while time.monotonic() < start_s:
            await feed.receive()
        opening_s, early_mb = cpu_s(pid) - used_s, memory_mb(pid)
        with stalled_viewer(port):
            first_cores, _, first_times_s = await read_feed(feed, pid, args.seconds)
            await pass_recent_past(feed, pid, args.nodes)
            steady_cores, columns, times_s = await read_feed(feed, pid, args.seconds)
            late_mb = memory_mb(pid)
    drawn = columns / (args.nodes * COLUMNS_PER_S * (times_s[-1] - times_s[0]))
    pause_s = max(max(np.diff(one)) for one in (first_times_s, times_s))
    print(
        f"{args.nodes} nodes at {args.packet_ms} ms: {unseen_cores:.1%} of a core with no page. "
        f"A page's first second takes {opening_s:.2f} s. With two pages, {first_cores:.1%} in the next "
        f"{args.seconds:g} s, and {steady_cores:.1%} when steady; {early_mb:.0f} MB, then {late_mb:.0f} MB"
    )
    print(
        f"Beside a stalled viewer, the other got {drawn:.1%} of the columns, "
        f"with pauses of at most {pause_s:.2f} s"
    )


async def run(broker, port, pid, args):
    async def while_watching(blocks):
        async for block in blocks:
            if watching.done():
                return
            yield block

    model = Replay(speech(args.audio), packet_ms=args.packet_ms)
    watching = asyncio.create_task(asyncio.wait_for(watch(port, pid, args), limit_s := 3 * args.seconds + 60))
    senders = [
        Sender(f"node-{number}", broker.url, model=model)(
            while_watching(model.source(limit_s, number / args.nodes))
        )
        for number in range(args.nodes)
    ]
    await asyncio.gather(watching, *senders)


def main():
    parser = arguments(__doc__, 8)
    parser.add_argument("--nodes", type=int, default=50)
    parser.add_argument("--packet-ms", type=int, default=100)
    args, port = parser.parse_args(), free_port()
    run_senders_without_threads()
    with testbed() as (_, broker, commands):
        monitor = commands.connected(
            "monitor", "--port", port, "--broker", broker.url, stdout=subprocess.DEVNULL
        )
        asyncio.run(run(broker, port, monitor.pid, args))


if __name__ == "__main__":
    main()
