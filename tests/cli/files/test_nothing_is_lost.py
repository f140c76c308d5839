"""`encode` and `decode` with no flags, on files that other tools write and other tools judge."""

import base64
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from .judges import comments, ffmpeg, judged, levels_db, picture, require_judges, run  # noqa: F401

LAYOUTS = {"mono": 1, "stereo": 2, "2.1": 3, "quad": 4, "4.0": 4, "5.1": 6, "5.1(side)": 6, "7.1": 8}
TITLES = ("Déjà vu", "鳥の歌", "a=b; $(c)", "One", 'Say "two"')


@dataclass(frozen=True)
class Kind:
    extension: str
    codecs: tuple
    rates: tuple = (8000, 11_025, 16_000, 22_050, 44_100, 48_000, 96_000, 192_000)
    layouts: tuple = tuple(LAYOUTS)
    output: str = ""  # the format that it is decoded to, if not its own
    is_lossless: bool = True
    has_pictures: bool = True
    has_chapters: bool = True


KINDS = (
    Kind("wav", ("pcm_u8", "pcm_s16le", "pcm_s24le", "pcm_s32le", "pcm_f32le", "pcm_f64le"),
         has_pictures=False, has_chapters=False),
    Kind("flac", ("flac:s16", "flac:s32")),
    Kind("aiff", ("pcm_s16be", "pcm_s24be"), layouts=("mono", "stereo"), output="wav"),
    Kind("m4a", ("alac:s16p", "alac:s32p"), layouts=("mono", "stereo"), output="flac"),
    Kind("mka", ("flac:s16", "pcm_s24le"), layouts=("stereo", "5.1(side)"), output="wav", has_pictures=False),
    Kind("m4a", ("aac",), (16_000, 44_100, 48_000), ("mono", "stereo"), "wav", is_lossless=False),
    Kind("mp3", ("libmp3lame",), (16_000, 44_100, 48_000), ("mono", "stereo"), is_lossless=False),
    Kind("ogg", ("libvorbis",), (16_000, 44_100), ("mono", "stereo", "5.1"), is_lossless=False),
    Kind("opus", ("libopus",), (48_000,), ("mono", "stereo", "quad"), is_lossless=False),
)  # fmt: skip


def make_source(random, kind, is_short):
    """Write a file with a tone of its own in each channel, and return its path and its length."""
    rate, layout = int(random.choice(kind.rates)), str(random.choice(kind.layouts))
    codec, _, sample_format = str(random.choice(kind.codecs)).partition(":")
    is_deep = sample_format.startswith("s32") or codec[4:7] in ("s24", "s32", "f32", "f64")
    levels_db = (-100, -60, -3) if is_deep else (-20, -6) if codec == "pcm_u8" else (-45, -20, -6)
    level_db = random.choice((*levels_db, 12, 40) if codec.startswith("pcm_f") else levels_db)
    samples = int(random.choice([1, 2, 7, 100, 500]) if is_short else random.integers(rate // 2, rate))
    hz = 100 + 170 * np.arange(LAYOUTS[layout])
    hz[3:4] = 60 if ".1" in layout else hz[3:4]  # low enough for the LFE channel
    if rate >= 96_000 and random.random() < 0.5:
        hz[0] = 0.4 * rate
    audio = 10 ** (level_db / 20) * np.cos(2 * np.pi * hz * np.arange(samples)[:, None] / rate)
    Path("raw").write_bytes((audio * 0.7 ** np.arange(len(hz))).astype("<f4").tobytes())

    tags = {name: random.choice(TITLES) for name in ("title", "artist", "album") if random.random() < 0.8}
    starts_ms = [0, *sorted(random.choice(range(50, 450), random.integers(1, 4), replace=False))]
    starts_ms = starts_ms if kind.has_chapters and not is_short and random.random() < 0.8 else []
    pictures = [picture(random, name) for name in ("png", "jpeg")[: kind.has_pictures * random.integers(3)]]
    inputs, options, lines = [], [], [";FFMETADATA1"]
    for number, start_ms in enumerate(starts_ms):
        title, end_ms = f"Pièce {number}", [*starts_ms, 1000 * samples // rate][number + 1]
        if kind.extension in ("flac", "ogg", "opus"):
            tags |= {f"CHAPTER{number:03}": f"00:00:00.{start_ms:03}", f"CHAPTER{number:03}NAME": title}
        else:
            lines += ["[CHAPTER]", "TIMEBASE=1/1000", f"START={start_ms}", f"END={end_ms}", f"title={title}"]
    for number, data in enumerate(pictures):
        mime_type = ("image/png", "image/jpeg")[number]
        if kind.extension in ("ogg", "opus"):
            block = struct.pack(">II", 3 + number, len(mime_type)) + mime_type.encode() + bytes(20)
            text = base64.b64encode(block + len(data).to_bytes(4) + data).decode().replace("=", r"\=")
            lines[1:2] = [f"METADATA_BLOCK_PICTURE={text}"]  # ffmpeg writes no tag twice
        else:
            (path := Path(f"cover.{mime_type[6:]}")).write_bytes(data)
            inputs += ["-i", path]
            options += ["-map", 2 + number, "-c:v", "copy", "-disposition:v", "attached_pic"]
            options += [f"-metadata:s:v:{number}", f"comment=Cover ({('front', 'back')[number]})"]
    Path("metadata").write_text("\n".join([*lines, ""]), encoding="utf-8")
    options += [word for name, value in tags.items() for word in ("-metadata", f"{name}={value}")]
    options += ["-sample_fmt", sample_format] * bool(sample_format) + ["-write_id3v2", 1] * (
        kind.extension == "aiff"
    )
    options += ["-frame_size", 4096] * (codec == "flac")  # or ffmpeg 9 refuses a few samples
    source = Path(f"source.{kind.extension}")
    raw = ("-f", "f32le", "-ar", rate, "-channel_layout", layout, "-i", "raw")
    ffmpeg(*raw, "-i", "metadata", *inputs, "-map", 0, "-map_metadata", 1, *options, "-c:a", codec, source)
    if kind.extension == "flac":
        run("metaflac", "--set-tag=PERFORMER=One; and two", "--set-tag=PERFORMER=Three", source)
    return source, samples


@pytest.mark.parametrize("seed", range(3 * len(KINDS)))
def test_other_tools_find_the_same_after_a_round_trip(cli, seed):
    random, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    is_short = kind.is_lossless and seed // len(KINDS) % 3 == 2
    source, samples = make_source(random, kind, is_short)
    output = Path(f"output.{kind.output or kind.extension}")
    for command in (("encode", source, "a.mlw"), ("decode", "a.mlw", output)):
        summary = cli(*command, "--json").json
        assert (summary["warnings"], summary["left_out"]) == ([], [])
    (before, original), (after, decoded) = judged(source), judged(output)
    for unstated in ["depth"] * (not kind.is_lossless) + ["roles"] * (kind.extension == "m4a"):
        del before[unstated], after[unstated]
    assert after == before
    # ffmpeg trims a Vorbis file of one page by up to a block.
    assert len(decoded) == pytest.approx(samples, abs=1024 * (kind.extension == "ogg"))
    np.testing.assert_allclose(levels_db(decoded), levels_db(original[:samples]), atol=1)
    if source.suffix == output.suffix == ".flac":
        assert sorted(comments(output)) == sorted(comments(source))
