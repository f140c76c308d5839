"""How long a spool of many short streams takes to drain, as after weeks on a duty cycle with no link.

python bench/live_drain.py [--streams 1000]
"""

import time

from live_rig import RATE, arguments, speech, testbed

from melwire.codec.packets import EncoderSettings
from melwire.models import load_model
from melwire.stream.node.spool.spool import Spool
from melwire.stream.wire.bundles import Bundle


def drain_s(count, info, packets):
    with testbed() as (folder, broker, commands):
        spool = Spool(folder / "spool/n", 10**9)
        for number in range(count):
            start_ms = 1_800_000_000_000 + 600_000 * number
            spool.append(
                [
                    Bundle(
                        f"{number:012x}",
                        (one,),
                        True,
                        info=info,
                        captured_ms=start_ms + one.index * info.packet_ms,
                    )
                    for one in packets
                ]
            )
        spool.close()
        commands.connected("record", "archive", "--broker", broker.url)
        sender = commands.connected(
            "send", "--drain", "--node", "n", "--spool", "spool", "--broker", broker.url
        )
        began_s = time.monotonic()
        assert sender.wait(3600) == 0, sender.said()
        took_s = time.monotonic() - began_s
        assert len(list(folder.glob("archive/n/*/*.mlw"))) == count
    print(f"{count:6} streams of 2 s: {took_s:6.1f} s")
    return took_s


def main():
    parser = arguments(__doc__)
    parser.add_argument("--streams", type=int, default=1000)
    args = parser.parse_args()
    encoder = load_model().packet_encoder(RATE, 1, EncoderSettings())
    packets = encoder.push(speech(args.audio)[: 2 * RATE].reshape(-1, 1)) + encoder.flush()
    few_s, many_s = (drain_s(count, encoder.info, packets) for count in (args.streams // 10, args.streams))
    print(f"Ten times the streams take {many_s / few_s:.1f} times as long")


if __name__ == "__main__":
    main()
