"""What gst-launch-1.0 cannot do: seeks, queries and changes in mid-call. The system's Python runs this."""

import json
import sys
import time
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

LIMIT_NS = 60 * 10**9


def _take(sink):
    sample = sink.emit("try-pull-sample", LIMIT_NS)
    assert sample or sink.get_property("eos")
    return sample and sample.get_buffer()


def _bytes_of(buffer):
    return buffer.extract_dup(0, buffer.get_size())


def _buffer_of(data, time_ns):
    buffer = Gst.Buffer.new_wrapped(data)
    buffer.pts = time_ns
    return buffer


def error_of(description):
    """gst-launch-1.0 can miss an error that comes at once, and then never ends."""
    pipeline = Gst.parse_launch(description)
    pipeline.set_state(Gst.State.PLAYING)
    message = pipeline.get_bus().timed_pop_filtered(LIMIT_NS, Gst.MessageType.ERROR | Gst.MessageType.EOS)
    pipeline.set_state(Gst.State.NULL)
    return message.parse_error()[0].message if message.type == Gst.MessageType.ERROR else ""


def seek(player_name, path, seeks):
    """Each seek is a format, a start and a stop. What follows it goes to a file of its number."""
    player = Gst.ElementFactory.make(player_name)
    sink = Gst.parse_launch("appsink sync=false max-buffers=2 caps=audio/x-raw,format=F32LE")
    player.set_property("uri", Path(path).as_uri())
    player.set_property("audio-sink", sink)
    player.set_state(Gst.State.PLAYING)
    assert player.get_state(LIMIT_NS)[0] == Gst.StateChangeReturn.SUCCESS
    query = Gst.Query.new_seeking(Gst.Format.TIME)
    assert player.query(query)
    result = {"duration_ns": player.query_duration(Gst.Format.TIME)[1], "seekable": query.parse_seeking()[1]}
    for number, (unit, start, stop) in enumerate(seeks):
        flags, place = Gst.SeekFlags.FLUSH, Gst.SeekType.SET
        assert player.seek(1, getattr(Gst.Format, unit), flags, place, start, place, stop)
        player.get_state(LIMIT_NS)
        buffers = list(iter(lambda: _take(sink), None))
        Path(f"{number}.raw").write_bytes(b"".join(map(_bytes_of, buffers)))
        result.setdefault("starts_ns", []).append(buffers[0].pts if buffers else None)
    player.set_state(Gst.State.NULL)
    return result


def change(steps):
    """For each step, set its properties and encode its number of packets from in.raw, at 16 kHz."""
    pipeline = Gst.parse_launch(
        "appsrc name=in format=time caps=audio/x-raw,format=F32LE,layout=interleaved,rate=16000,channels=1"
        " ! melwirepacketenc name=encoder ! appsink name=out sync=false"
    )
    source, encoder, sink = map(pipeline.get_by_name, ("in", "encoder", "out"))
    pipeline.set_state(Gst.State.PLAYING)
    packets = []
    with Path("in.raw").open("rb") as audio:
        for properties, count in steps:
            encoder.set_properties(**properties)
            for _ in range(count):
                source.emit("push-buffer", _buffer_of(audio.read(4 * 320), len(packets) * 20 * Gst.MSECOND))
                packets.append(_bytes_of(_take(sink)).hex())
    warnings = iter(lambda: pipeline.get_bus().pop_filtered(Gst.MessageType.WARNING), None)
    result = {"packets": packets, "warnings": [message.parse_warning()[0].message for message in warnings]}
    pipeline.set_state(Gst.State.NULL)
    return result


def receive_live(caps, before, wanted_buffers, after):
    """Give a live decoder some (time, packet), wait for its audio with nothing more sent, and give more."""
    pipeline = Gst.parse_launch(
        f"appsrc name=in format=time is-live=true min-latency=0 caps={caps}"
        " ! melwirepacketdec ! appsink name=out sync=false async=false"
    )
    source, sink = map(pipeline.get_by_name, ("in", "out"))
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_state(LIMIT_NS)
    while not pipeline.get_clock():
        time.sleep(0.01)
    # The packets are stamped ahead, so that a busy machine cannot make them late.
    start_ns = pipeline.get_current_running_time() + Gst.SECOND - before[-1][0]
    start_ns = max(start_ns, 0)

    def send(packets):
        for time_ns, packet in packets:
            source.emit("push-buffer", _buffer_of(bytes.fromhex(packet), start_ns + time_ns))

    send(before)
    buffers = [_take(sink) for _ in range(wanted_buffers)]
    send(after)
    source.emit("end-of-stream")
    buffers += iter(lambda: _take(sink), None)
    Path("out.raw").write_bytes(b"".join(map(_bytes_of, buffers)))
    pipeline.set_state(Gst.State.NULL)
    return [buffer.pts - start_ns for buffer in buffers]


if __name__ == "__main__":
    Gst.init(None)
    Path("result.json").write_text(json.dumps(globals()[sys.argv[1]](*json.loads(sys.argv[2]))))
