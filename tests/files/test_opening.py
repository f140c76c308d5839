import io
import os
import warnings
from datetime import UTC, datetime

import numpy as np
import pytest

import melwire
from melwire.codec.attachments import Attachments, Picture
from melwire.codec.container.reader import FileReader, Interval
from melwire.codec.container.trim import Trim
from melwire.codec.container.writer import FileWriter
from melwire.codec.packets import Packet
from melwire.files.mlw_file import open as open_mlw

RATE = 8000
DECODERS = {
    "audio": lambda data: melwire.decode(data)[0],
    "frames": melwire.decode_frames,
    "latents": melwire.decode_latents,
}


class CountingFile(io.BytesIO):
    bytes_read = 0

    def read1(self, size):
        self.bytes_read += len(data := super().read1(size))
        return data


def parts_of(data):
    header, *events = FileReader().push(data)
    return header, [event for event in events if isinstance(event, Interval)]


def rewritten(data, keep, pre_roll=range(0), shift=lambda number: 0, **header_fields):
    """Return a file of some of `data`'s sync intervals, with their packets moved later by `shift`."""
    header, intervals = parts_of(data)
    writer = FileWriter(header.info, **header_fields)
    pieces = [
        writer.write(Packet(p.index + shift(number), p.payload, p.sync, p.tail_samples), number in pre_roll)
        for number in keep
        for p in intervals[number].packets
    ]
    return b"".join(pieces) + writer.close()


@pytest.fixture(scope="module", params=[{}, {"packet_ms": 60}], ids=["long packets", "short packets"])
def data(request):
    time = np.arange(round(7.31 * RATE)) / RATE
    noise = np.random.default_rng(0).normal(0, 0.02, len(time))
    audio = 0.3 * np.sin(2 * np.pi * (200 + 40 * time) * time) + noise
    return melwire.encode(audio, RATE, tags={"title": "Wren"}, **request.param)


def damaged(data, *numbers):
    data, intervals = bytearray(data), parts_of(data)[1]
    for number in numbers:
        data[intervals[number].offset + 20] ^= 0xFF
    return bytes(data)


VARIANTS = {
    "whole": lambda data: data,
    "damaged": lambda data: damaged(data, 0, 4, -1),
    "cut off": lambda data: data[:-700],
    "without its header": lambda data: data[5:],
    "with a gap": lambda data: rewritten(data, [0, 1, 5, 6, 7]),
    "a segment": lambda data: rewritten(data, range(1, 7), pre_roll=range(2)),
    "trimmed": lambda data: rewritten(data, range(7), trim=Trim(9001, 30_003)),
    "a trimmed segment": lambda data: rewritten(data, [1, 2, 3, 6, 7], range(2), trim=Trim(77, 10**6)),
}


@pytest.mark.filterwarnings("ignore::melwire.DamageWarning")
@pytest.mark.parametrize(
    ("variant", "output"),
    [
        *((variant, "audio") for variant in VARIANTS),
        ("damaged", "frames"),
        ("a segment", "latents"),
        ("trimmed", "frames"),
        ("a trimmed segment", "latents"),
    ],
)
def test_any_seek_gives_the_rows_of_a_full_decode(data, variant, output):
    data = VARIANTS[variant](data)
    whole, rng = DECODERS[output](data), np.random.default_rng(1)
    with open_mlw(io.BytesIO(data), output=output) as file:
        np.testing.assert_array_equal(file.read(), whole)
        assert file.frames == file.tell() == len(whole)
        for start in [len(whole) - 1, 0, len(whole), *rng.integers(len(whole), size=7)]:
            assert file.seek(start) == start
            count = len(whole) // 9
            np.testing.assert_array_equal(file.read(count), whole[start : start + count])


def test_a_path_opens_with_soundfiles_habits(tmp_path, data):
    whole = melwire.decode(data)[0]
    (path := tmp_path / "20240528_100000Z.mlw").write_bytes(data)
    with open_mlw(path) as file:
        assert (file.samplerate, file.channels, file.tags) == (RATE, 1, {"title": "Wren"})
        assert file.start_time == datetime(2024, 5, 28, 10, tzinfo=UTC)
        file.seek(-2500, os.SEEK_END)
        blocks = list(file.blocks(1000, overlap=200, fill_value=0))
        assert [(block.shape, block.dtype) for block in blocks] == [((1000, 1), np.float32)] * 3
        np.testing.assert_array_equal(blocks[1], whole[-1700:-700])
        assert not blocks[2][900:].any()
        file.seek(-300, os.SEEK_CUR)
        assert [len(block) for block in file.blocks(100, frames=250)] == [100, 100, 50]
    with pytest.raises(melwire.InputError, match="closed"):
        file.read(1)


def test_seeks_after_the_first_do_not_reread_the_file(data):
    header, intervals = parts_of(data)
    writer, packets = FileWriter(header.info), intervals[1].packets
    long = b"".join(
        writer.write(Packet(number * len(packets) + at, packet.payload, packet.sync))
        for number in range(600)
        for at, packet in enumerate(packets)
    )
    source = CountingFile(long + writer.close())
    with open_mlw(source) as file:
        file.read(100)
        assert source.bytes_read < len(long) / 10
        file.seek(300 * RATE)
        source.bytes_read = 0
        for second in (500, 20, 250):
            file.seek(second * RATE)
            assert file.read(100).any()
        assert source.bytes_read < len(long) / 5
    assert not source.closed


def test_damage_is_reported_only_when_it_is_read(data):
    with open_mlw(io.BytesIO(damaged(data, 5))) as file:
        with warnings.catch_warnings(action="error"):
            file.seek(RATE)
            file.read(RATE)
        with pytest.warns(melwire.DamageWarning, match="at byte"):
            file.read()


@pytest.mark.parametrize("how", ["read", "blocks"])
def test_a_warning_that_is_raised_as_an_error_costs_no_audio(data, how):
    data = damaged(data, 2, 5)
    with pytest.warns(melwire.DamageWarning):
        whole = melwire.decode(data)[0]
    with open_mlw(io.BytesIO(data)) as file, warnings.catch_warnings(action="error"):
        blocks, pieces, errors = file.blocks(3000), [], 0
        while not pieces or len(pieces[-1]):
            try:
                pieces.append(file.read() if how == "read" else next(blocks, whole[:0]))
            except melwire.DamageWarning:
                errors += 1
                assert file.tell() == sum(map(len, pieces))
    assert errors == 2
    np.testing.assert_array_equal(np.concatenate(pieces), whole)


@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
@pytest.mark.parametrize("can_seek", [True, False])
def test_after_any_exception_a_file_goes_on_and_a_pipe_keeps_failing(data, error, can_seek):
    class Flaky(io.BytesIO):
        has_failed = False

        def seekable(self):
            return can_seek

        def read1(self, size):
            if self.tell() > len(data) // 2 and not self.has_failed:
                self.has_failed = True
                raise error
            return super().read1(500)

    with open_mlw(Flaky(data)) as file:
        with pytest.raises(error):
            file.read()
        if can_seek:
            np.testing.assert_array_equal(file.read(), melwire.decode(data)[0])
        for _ in range(0 if can_seek else 2):
            with pytest.raises(melwire.InputError, match="broken off"):
                file.read()


def test_a_large_cover_is_never_read(data):
    cover = Attachments(pictures=(Picture(bytes(10_000_000)),))
    with open_mlw(source := CountingFile(rewritten(data, range(8), attachments=cover))) as file:
        file.seek(file.frames // 2)
        np.testing.assert_array_equal(file.read(), melwire.decode(data)[0][file.frames // 2 :])
    assert source.bytes_read < 200_000
    source = CountingFile(source.getvalue())
    source.read = source.read1
    np.testing.assert_array_equal(melwire.decode(source)[0], melwire.decode(data)[0])
    assert source.bytes_read < 500_000


def test_a_vaes_latents_are_trimmed_by_whole_packets_and_refuse_a_seek():
    data = melwire.encode(np.random.default_rng(0).normal(0, 0.1, 80_000), 16_000, model="mel-vae")
    cut = rewritten(data, range(5), trim=Trim(20_000, 17_000))
    with open_mlw(io.BytesIO(cut), output="latents") as file:
        latents = file.read()
        with pytest.raises(melwire.InputError, match="in order"):
            file.seek(0)
    np.testing.assert_array_equal(latents, melwire.decode_latents(cut))
    np.testing.assert_array_equal(latents, melwire.decode_latents(rewritten(data, [1, 2])))


def test_a_long_gap_is_read_in_pieces_and_refused_whole(data):
    gap_packets = 20 * 3600 * 1000 // parts_of(data)[0].info.packet_ms
    with open_mlw(io.BytesIO(rewritten(data, range(4), shift=lambda n: gap_packets * (n > 1)))) as file:
        file.seek(10 * 3600 * RATE)
        assert not file.read(RATE).any()
        with pytest.raises(melwire.InputError, match="use blocks"):
            file.read()
        file.seek(-RATE, os.SEEK_END)
        assert file.read().any()


def test_a_pipe_can_be_read_but_not_sought(data):
    reading_end, writing_end = os.pipe()
    os.write(writing_end, data[:4000])
    with os.fdopen(reading_end, "rb") as pipe, os.fdopen(writing_end, "wb"), open_mlw(pipe) as file:
        np.testing.assert_array_equal(file.read(4000), melwire.decode(data)[0][:4000])
        with pytest.raises(melwire.InputError, match="pipe"):
            file.seek(0)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda data: open_mlw(data),
        lambda data: open_mlw(io.StringIO("text")),
        lambda data: open_mlw(io.BytesIO(b"RIFF")),
        lambda data: open_mlw(io.BytesIO(data), output="sound"),
        lambda data: open_mlw(io.BytesIO(data)).seek(10**9),
        lambda data: open_mlw(io.BytesIO(data)).seek(-1),
        lambda data: open_mlw(io.BytesIO(data)).read(0.5),
        lambda data: open_mlw(io.BytesIO(data)).blocks(10, overlap=10),
    ],
)
def test_mistakes_raise_melwires_error(data, mistake):
    with pytest.raises(melwire.MelwireError):
        mistake(data)
