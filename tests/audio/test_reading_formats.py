import numpy as np
import pytest
import soundfile
from PIL import Image

from melwire.audio.open_audio import open_audio
from melwire.codec.errors import InputError

TAGS = {"title": "Déjà vu", "artist": "A = B", "albumartist": "Various", "discnumber": "2"}
TAG_OPTIONS = [
    option
    for tag in ("title=Déjà vu", "artist=A = B", "album_artist=Various", "disc=2")
    for option in ("-metadata", tag)
]


@pytest.fixture
def source(tmp_path, tones):
    soundfile.write(tmp_path / "source.wav", tones(1, 48_000, 2), 48_000)
    return tmp_path / "source.wav"


def crc(data, polynomial, bits):
    value = 0
    for byte in data:
        value ^= byte << bits - 8
        for _ in range(8):
            value = (value << 1 ^ (polynomial if value >> bits - 1 else 0)) & (1 << bits) - 1
    return value.to_bytes(bits // 8)


def flac_bytes(samples, bits, stated_length):
    """Return mono FLAC at 16 kHz in verbatim blocks of 256 samples (RFC 9639)."""
    layout = 16_000 << 44 | bits - 1 << 36 | stated_length
    data = b"fLaC\x80\0\0\x22" + (256).to_bytes(2) * 2 + bytes(6) + layout.to_bytes(8) + bytes(16)
    for number, block in enumerate(samples.reshape(-1, 256)):
        header = bytes([0xFF, 0xF8, 0x85, {12: 2, 16: 4, 20: 5}[bits] << 1, number])
        packed = int("".join(f"{sample % 2**bits:0{bits}b}" for sample in block.tolist()), 2)
        frame = header + crc(header, 0x07, 8) + b"\2" + packed.to_bytes(32 * bits)
        data += frame + crc(frame, 0x8005, 16)
    return data


@pytest.mark.parametrize(
    ("kind", "subtype", "tolerance"),
    [
        ("FLAC", "PCM_16", 1e-4),
        ("FLAC", "PCM_24", 1e-6),
        ("AIFF", "PCM_16", 1e-4),
        ("CAF", "ALAC_16", 1e-4),
        ("W64", "PCM_24", 1e-6),
        ("MP3", "MPEG_LAYER_III", 0.05),
        ("OGG", "VORBIS", 0.05),
        ("OGG", "OPUS", 0.05),
    ],
)
def test_formats_are_judged_by_content_and_need_no_ffmpeg(
    tmp_path, tones, read_all, hide_ffmpeg, kind, subtype, tolerance
):
    hide_ffmpeg()
    path = tmp_path / "-Café au lait.WAV"
    soundfile.write(path, tones(1, 48_000, 2), 48_000, subtype, format=kind)
    audio, reader = read_all(path)
    assert (audio.shape, reader.sample_rate, reader.warnings) == ((48_000, 2), 48_000, [])
    np.testing.assert_allclose(audio[2000:-2000], tones(1, 48_000, 2)[2000:-2000], atol=tolerance)


@pytest.mark.parametrize("bits", [12, 20])
def test_flac_of_12_and_20_bits_is_read_exactly(tmp_path, read_all, ffmpeg, bits):
    samples = np.random.default_rng(bits).integers(-(2 ** (bits - 1)), 2 ** (bits - 1), 1024)
    (tmp_path / "a.flac").write_bytes(flac_bytes(samples, bits, 1024))
    np.testing.assert_array_equal(read_all(tmp_path / "a.flac")[0][:, 0], samples / 2 ** (bits - 1))


def test_flac_of_unknown_length_is_read_exactly(tmp_path, read_all, hide_ffmpeg):
    hide_ffmpeg()
    samples = np.random.default_rng(0).integers(-32768, 32768, 4096)
    (tmp_path / "a.flac").write_bytes(flac_bytes(samples, 16, 0))
    audio, reader = read_all(tmp_path / "a.flac")
    np.testing.assert_array_equal(audio[:, 0], samples / 32768)
    assert reader.warnings == []


def test_flac_that_is_cut_short_is_not_passed_off_as_whole(tmp_path, read_all):
    (tmp_path / "a.flac").write_bytes(flac_bytes(np.arange(4096), 16, 4096)[:5000])
    with pytest.raises(InputError, match="damaged after"):
        read_all(tmp_path / "a.flac")


@pytest.mark.parametrize("extension", ["m4a", "webm", "mkv"])
def test_other_formats_go_through_ffmpeg_whatever_their_name(
    tmp_path, monkeypatch, source, ffmpeg, read_all, tone_order, extension
):
    video = ["-f", "lavfi", "-i", "color=size=16x16:duration=1", "-c:v", "ffv1"] if extension == "mkv" else []
    ffmpeg("-i", source, *video, *TAG_OPTIONS, tmp_path / f"a.{extension}")
    monkeypatch.chdir(tmp_path)
    (tmp_path / f"a.{extension}").rename("-tcp:é 1.WAV")
    audio, reader = read_all("-tcp:é 1.WAV")
    assert abs(len(audio) - 48_000) < 2048
    assert tone_order(audio, reader.sample_rate) == [0, 1]
    assert reader.tags == TAGS
    assert reader.left_out == (["video"] if video else [])


def test_without_ffmpeg_the_message_says_to_install_it(tmp_path, hide_ffmpeg):
    hide_ffmpeg()
    (tmp_path / "a.m4a").write_bytes(b"\0\0\0\x1cftypM4A " + bytes(100))
    with pytest.raises(InputError, match="install ffmpeg"):
        open_audio(tmp_path / "a.m4a")


def test_what_is_not_audio_is_refused_by_name(tmp_path, ffmpeg):
    (tmp_path / "notes.wav").write_text("Buy milk.\n" * 50)
    Image.new("RGB", (8, 8)).save(tmp_path / "cover.png")
    (tmp_path / "empty.wav").touch()
    for name, reason in [
        ("notes.wav", "is not audio"),
        ("cover.png", "has no audio"),
        ("empty.wav", "is empty"),
    ]:
        with pytest.raises(InputError, match=f"{name} {reason}"):
            open_audio(tmp_path / name)


def test_mp3_that_does_not_state_its_length_is_read_to_the_end(tmp_path, ffmpeg, read_all, hide_ffmpeg):
    loud_then_silent = np.pad(np.random.default_rng(0).uniform(-0.5, 0.5, 44_100), (0, 4 * 44_100))
    soundfile.write(tmp_path / "a.wav", loud_then_silent, 44_100)
    ffmpeg("-i", tmp_path / "a.wav", "-q:a", "0", "-write_xing", "0", tmp_path / "a.mp3")
    hide_ffmpeg()
    assert 0 <= len(read_all(tmp_path / "a.mp3")[0]) - len(loud_then_silent) < 3000


def test_every_part_of_a_chained_ogg_file_is_read(tmp_path, source, ffmpeg, read_all):
    parts = [ffmpeg("-i", source, "-c:a", "libvorbis", "-f", "ogg", "-") for _ in range(2)]
    (tmp_path / "radio.ogg").write_bytes(b"".join(parts))
    assert abs(len(read_all(tmp_path / "radio.ogg")[0]) - 96_000) < 3000


@pytest.mark.parametrize("container", ["flac", "ogg", "mp3", "webm"])
def test_compressed_audio_is_read_from_a_pipe(source, ffmpeg, piped, read_all, tone_order, container):
    audio, reader = read_all(piped(ffmpeg("-i", source, "-f", container, "-")))
    assert abs(len(audio) - 48_000) < 3000
    assert tone_order(audio, reader.sample_rate) == [0, 1]


@pytest.mark.parametrize("channels", [3, 6, 8])
@pytest.mark.parametrize("extension", ["ogg", "opus", "flac"])
def test_surround_channels_come_in_wav_order(
    tmp_path, tones, tone_order, ffmpeg, read_all, extension, channels
):
    layout = {3: "3.0", 6: "5.1", 8: "7.1"}[channels]
    # Played at a quarter of the rate, the fourth tone is low enough for the LFE channel.
    (tmp_path / "a.raw").write_bytes(tones(0.125, 192_000, channels).tobytes())
    raw = ["-f", "f32le", "-ar", "48000", "-channel_layout", layout, "-i", tmp_path / "a.raw"]
    ffmpeg(*raw, tmp_path / f"a.{extension}")
    assert tone_order(read_all(tmp_path / f"a.{extension}")[0], 192_000) == list(range(channels))


@pytest.mark.parametrize(
    ("extension", "options"),
    [
        ("flac", []),
        ("mp3", ["-id3v2_version", "3"]),
        ("mp3", ["-id3v2_version", "4"]),
        ("aiff", ["-write_id3v2", "1"]),
        ("m4a", []),
    ],
)
def test_tags_and_cover_art_are_read(tmp_path, source, ffmpeg, read_all, extension, options):
    Image.new("RGB", (8, 8)).save(tmp_path / "cover.png")
    cover = [
        "-i",
        tmp_path / "cover.png",
        "-map",
        "0",
        "-map",
        "1",
        "-c:v",
        "copy",
        "-disposition:v",
        "attached_pic",
    ]
    ffmpeg("-i", source, *cover, *TAG_OPTIONS, *options, tmp_path / f"a.{extension}")
    audio, reader = read_all(tmp_path / f"a.{extension}")
    assert (reader.tags, reader.left_out) == (TAGS, [])
    assert [picture.data for picture in reader.metadata.pictures] == [(tmp_path / "cover.png").read_bytes()]
    assert len(audio) == 48_000


@pytest.mark.parametrize("extension", ["ogg", "opus"])
def test_ogg_tags_are_read(tmp_path, source, ffmpeg, read_all, extension):
    cover = ["-metadata", "METADATA_BLOCK_PICTURE=" + "A" * 90_000]
    ffmpeg("-i", source, *cover, *TAG_OPTIONS, tmp_path / f"a.{extension}")
    _, reader = read_all(tmp_path / f"a.{extension}")
    assert (reader.tags, reader.left_out) == (TAGS, ["a damaged picture"])
