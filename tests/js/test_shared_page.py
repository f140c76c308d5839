"""`melwire decode talk.mlw talk.html`."""

import base64
import html
import io
import re
import struct

import numpy as np
import pytest
from PIL import Image

import melwire
from melwire.audio.chunks import Chunk
from melwire.cli.main import main
from melwire.codec.attachments import NO_ATTACHMENTS, Attachments, Chapter, Picture
from melwire.codec.container.layout import pack_header
from melwire.codec.container.reader import FileReader
from melwire.files.share.public_labels import public_labels

from ..conftest import snr_db, voice
from .engines import TAP, chromium_page

RATE_HZ, SERIAL, LATITUDE = 16_000, "24E144085F256163", "52.5163"
MARKUP = '</title></script><img src=x onerror="window.ran=1">$artist &amp; <!--'


def labelled(mlw, tags, attachments=NO_ATTACHMENTS):
    header = next(iter(FileReader().push(mlw)))
    return pack_header(header.info, tags, attachments) + mlw[header.size_bytes :]


def photo(size=(1200, 900), **options):
    exif = Image.Exif()
    exif[0x0110], exif[0x0112] = f"Camera {SERIAL}", 6  # its model, and that it was held upright
    exif.get_ifd(0x8825).update({1: "N", 2: (52.0, 30.0, 58.7)})
    pixels = np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8)
    Image.fromarray(pixels).save(jpeg := io.BytesIO(), "JPEG", exif=exif, comment=LATITUDE, **options)
    return Picture(jpeg.getvalue())


def share(folder, mlw, *flags, name="talk.mlw", status=0):
    (folder / name).write_bytes(mlw)
    page = folder / "shared.html"
    assert main(["decode", str(folder / name), str(page), *flags]) == status
    return page


def embedded_audio(page):
    return b"".join(map(base64.b64decode, re.findall(r'class="audio">(.*?)<', page.read_text("utf-8"))))


@pytest.fixture(scope="module")
def mlw():
    return melwire.encode(np.stack([voice(3.3), voice(3.3, seed=1)], axis=1), RATE_HZ, bitrate=32)


@pytest.fixture(scope="module")
def recording(mlw):
    tags = {
        "title": "Dawn chorus",
        "artist": f"AudioMoth {SERIAL}",
        "comment": f"Recorded at 05:00:00 01/05/2024 (UTC) by AudioMoth {SERIAL} at medium gain",
        "location": f"+{LATITUDE}+013.3777/",
    }
    Chunk(b"guan", f"GUANO|Version: 1.0\nSerial: {SERIAL}\nLoc Position: {LATITUDE} 13.3777".encode()).add_to(
        tags
    )
    chapters = Chapter(0, "Wren", url=f"geo:{LATITUDE},13.3777"), Chapter(2, f"Nest at {LATITUDE}")
    return labelled(mlw, tags, Attachments(pictures=(photo(),), chapters=chapters))


def test_no_position_or_serial_number_is_anywhere_in_the_page(tmp_path, mlw, recording, capsys):
    page = share(tmp_path, recording, name=f"{SERIAL}_{LATITUDE}.mlw")
    text = page.read_text("utf-8")
    assert "Dawn chorus" in text and "Wren" in text and "Chapter 2" in text
    assert SERIAL not in text and LATITUDE not in text and "13.3777" not in text
    assert "not kept: the artist" in "".join(capsys.readouterr())
    assert embedded_audio(page) == mlw  # which never had labels

    jpeg = base64.b64decode(re.search(r'id="cover".*?base64,(.*?)"', text)[1])
    cover = Image.open(io.BytesIO(jpeg))
    assert cover.size == (480, 640) and [name for name, _ in cover.applist] == ["APP0"]
    assert page.stat().st_size - len(mlw) < 3_000_000


def test_a_damaged_header_leaks_nothing(tmp_path, recording):
    page = share(tmp_path, recording[:20] + b"?" + recording[21:] + recording, status=3)
    assert SERIAL.encode() not in embedded_audio(page) + page.read_bytes()
    assert len(melwire.decode(embedded_audio(page))[0]) == round(3.3 * RATE_HZ)


def test_a_part_has_its_own_audio_and_chapters(tmp_path, mlw, recording):
    page = share(tmp_path, recording, "--start", "1.5", "--duration", "1")
    assert snr_db(melwire.decode(mlw)[0][24_000:40_000], melwire.decode(embedded_audio(page))[0]) > 30
    assert re.findall(r'data-sample="(\d+)"', page.read_text("utf-8")) == ["0", "8000"]


@pytest.mark.parametrize("was_cut_before", [False, True])
def test_what_is_around_a_part_is_not_in_the_page(tmp_path, was_cut_before):
    audio, flags = voice(3.3), ["--start", "1.5", "--duration", "0.7"]
    audio[20_000:39_000] = 0
    (whole := tmp_path / "whole.mlw").write_bytes(melwire.encode(audio, RATE_HZ))
    if was_cut_before:
        assert main(["cut", str(whole), str(tmp_path / "cut.mlw"), *flags]) == 0
        whole, flags = tmp_path / "cut.mlw", []
    embedded = embedded_audio(share(tmp_path, whole.read_bytes(), *flags))

    all_of_it = melwire.decode(labelled(embedded, {}))[0]  # under a header that hides nothing
    assert len(all_of_it) == round(0.7 * RATE_HZ) and np.abs(all_of_it).max() < 1e-3


def recorder_tags():
    tags = {"sensorlocation": "-18.2656+144.5564/"}
    Chunk(b"wamd", struct.pack("<HI", 2, 6) + b"X90817").add_to(tags)
    Chunk(b"iXML", b"<BWFXML><DEVICE_SERIAL>GB0412</DEVICE_SERIAL></BWFXML>").add_to(tags)
    return tags


@pytest.mark.parametrize(
    "title",
    [
        *("x90817_20240501", "Take 3, GB0412", "REC_-18.26", "SMA01234_20240501_050000", "S/N: 4711 at dusk"),
        *("Owl at 48.85, 2.35", "+48.8577+002.2950/", "48°51'N", "lat 48.857 lon 2.295", "48.85N 2.35E"),
        *("Owl at 48,8577 2,2950", "N48 51.462 E2 17.700", "4851.462N 00217.700E", "48 51 27 N, 2 17 42 E"),
        *("31U 448252 5411935", "Nest TQ 30047 80951", "31UDQ4825211935", "8FW4V75V+8Q"),
    ],
)
def test_a_title_that_gives_away_the_recorder_is_left_out(title):
    labels = public_labels(recorder_tags() | {"title": title}, NO_ATTACHMENTS)
    assert labels.tags == {} and len(labels.left_out) == 1


@pytest.mark.parametrize(
    "title",
    [
        "Suite No. 1, BWV 1007",
        "Meeting 20240501",
        "Python 3.11",
        "1.2.2024",
        "Serial, episode 12",
        "360° sound",
        "Live 1999-2004, S01E02",
        "Songs 2019 2020",
        "1,000 Years, 2,000 Miles",
    ],
)
def test_an_ordinary_title_is_shown(title):
    assert public_labels(recorder_tags() | {"title": title}, NO_ATTACHMENTS).tags == {"title": title}


def test_a_cover_that_cannot_be_read_is_left_out_and_named():
    labels = public_labels({}, Attachments(pictures=(Picture(b"<svg onload='x'/>", "image/svg+xml"),)))
    assert (labels.cover_jpeg, labels.left_out) == (b"", ["the cover, which cannot be read"])


def test_settings_that_a_page_cannot_have_are_refused(tmp_path, mlw, capsys):
    assert not share(tmp_path, mlw, "--rate", "8000", status=1).exists()
    assert "leave those out" in capsys.readouterr().err


async def hear(page, selector, **click):
    """Click, and return what is played up to the end."""
    await page.evaluate("heard.length = 0")
    await page.click(selector, **click)
    if not selector.startswith(("#play", "#chapters")):
        await page.click("#play")
    await page.wait_for_function("() => heard.length && play.textContent === 'Play'")
    await page.wait_for_timeout(100)
    return np.array((await page.evaluate("heard.join()")).split(","), float).reshape(-1, 2)


def assert_played(audio, heard):
    """A busy machine may pause between blocks, so silence does not count."""
    audio, heard = (each[np.abs(each).max(axis=1) > 0] for each in (audio, heard))
    assert heard.shape == audio.shape and snr_db(audio, heard) > 60


async def test_the_page_plays_offline_and_its_tags_stay_text(tmp_path, mlw, chromium):
    attachments = Attachments(pictures=(photo((60, 40)),), chapters=(Chapter(0, "One"), Chapter(2.5, MARKUP)))
    path = share(tmp_path, labelled(mlw, dict.fromkeys(("title", "artist", "album"), MARKUP), attachments))
    audio = melwire.decode(mlw)[0]
    async with chromium_page(chromium, "--autoplay-policy=no-user-gesture-required") as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        await page.add_init_script(TAP)
        await page.goto(path.as_uri())
        await page.evaluate(f"prepareTap({RATE_HZ})")

        assert_played(audio, await hear(page, "#play"))
        assert await page.inner_text("#clock") == "0:03 / 0:03"
        assert_played(audio[40_000:], await hear(page, "#chapters li:last-child button"))
        width = (await page.locator("#timeline").bounding_box())["width"]
        heard = await hear(page, "#timeline", position={"x": width * 3 / 4, "y": 50})
        assert_played(audio[len(audio) * 3 // 4 :], heard)

        for selector in "title", "h1", "#artist", "#album", "#chapters li:last-child bdi":
            assert await page.text_content(selector) == MARKUP
        assert await page.evaluate("[...document.images].map((image) => image.naturalWidth)") == [40, 1600]
        assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert html.escape(MARKUP) in path.read_text("utf-8")
