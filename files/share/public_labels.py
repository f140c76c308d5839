"""What a shared page may say about its recording.

It shows a few tags, the chapters' titles and a cover, and nothing else. Recorders put their serial number or
position even in those, so a text that states either is left out too.
"""

import io
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from PIL import Image, ImageOps

from ...audio import recorders
from ...audio.chunks import body_of
from ...codec.attachments import FRONT_COVER, Attachments, Chapter, Picture

SHOWN_TAGS = ("title", "artist", "album")
_COVER_PIXELS, _MAX_COVER_BYTES = 640, 200_000
_WAMD_PRIVATE = 0x02, 0x04, 0x06, 0x14  # serial number, the prefix that defaults to it, and positions
_PRIVATE_NAME = re.compile(r"serial|device|sensor|originator|prefix|loc|gps|geo|xyz|latitude|longitude", re.I)
_PRIVATE_TEXT = re.compile(
    r"""
      (?<![0-9a-f])(?=[0-9a-f]{0,15}\d)[0-9a-f]{16}                # AudioMoth's serial number
    | (?<![a-z])s[m24][a-z0-9]{1,2}\d{4}                           # Wildlife Acoustics'
    | (?<![a-z])(?:serial\W{0,3}(?:no|number)?|s/?n)[\W_]{0,3}[a-z]{0,4}\d{3}
    | \d\.\d{2,12}[ ]?°?[ ]?[ns]?[\s,;/_]{0,3}(?:lon[a-z]{0,6}\W{0,3})?[-+\u2212ew ]{0,3}(?<!\d)\d{1,3}\.\d\d
    | \d[ ]?°[\d\s.,'"\u2032\u2033]{0,20}[nsew](?![a-z])
    | \d,\d{4,12}[ ]?°?[ ]?[ns]?[\s,;/_]{1,3}[-+\u2212ew ]{0,3}\d{1,3},\d{4}  # with decimal commas
    | (?<![a-z])[ns][ ]?\d[\d\s.,°'"\u2032\u2033_-]{4,20}[ew][ ]?\d            # N51 30.441 W0 07.666
    | \d[\d\s.,:'"\u2032\u2033_-]{3,20}[ns][\s,;/_]{0,3}\d[\d\s.,:'"\u2032\u2033_-]{2,20}[ew](?![a-z])  # NMEA
    | (?<![a-z0-9])\d{1,2}[ ]?[c-x][ ]\d{6}[ m]{0,2}e?[ ,]{1,2}\d{7}            # UTM
    | (?<![a-z])(?-i:[HNOST][A-HJ-Z])[ ]?(?:\d{4,5}[ ]\d{4,5}|\d{3}[ ]\d{3}|\d{10})(?!\d)  # British grid
    | (?<![a-z0-9])\d{1,2}[c-x][ ]?[a-z]{2}[ ]?\d{4,5}[ ]?\d{4,5}               # MGRS
    | (?<![a-z0-9])(?-i:[2-9CFGHJMPQRVWX]{4,8}\+[2-9CFGHJMPQRVWX]{2,3})(?![a-z0-9])  # plus code
    """,
    re.I | re.X,
)


@dataclass
class PublicLabels:
    tags: dict[str, str] = field(default_factory=dict)
    chapters: list[Chapter] = field(default_factory=list)
    cover_jpeg: bytes = b""
    left_out: list[str] = field(default_factory=list)


def public_labels(tags: Mapping[str, str], attachments: Attachments) -> PublicLabels:
    labels = PublicLabels()
    secrets = {word for value in _private_values(tags) for word in _words_with_digits(value)}

    def is_public(text: str, what: str) -> bool:
        is_private = _PRIVATE_TEXT.search(text) or not secrets.isdisjoint(_words_with_digits(text))
        reason = f"{what} (it seems to give a position or a serial number)"
        if is_private and reason not in labels.left_out:
            labels.left_out.append(reason)
        return not is_private

    labels.tags = {
        name: tags[name] for name in SHOWN_TAGS if name in tags and is_public(tags[name], f"the {name}")
    }
    for number, chapter in enumerate(attachments.chapters, 1):
        is_shown = chapter.title and is_public(chapter.title, "a chapter's title")
        labels.chapters.append(Chapter(chapter.start_s, chapter.title if is_shown else f"Chapter {number}"))
    # Any other picture may be a map, or a page of field notes.
    covers = [picture for picture in attachments.pictures if picture.role in (FRONT_COVER, 0)]
    if covers:
        labels.cover_jpeg = _redrawn(max(covers, key=lambda picture: picture.role))
        labels.left_out += ["the cover, which cannot be read"] * (not labels.cover_jpeg)
    return labels


def _private_values(tags: Mapping[str, str]) -> Iterator[str]:
    ixml = re.findall(r"<(\w{1,80})>([^<]*)", body_of(tags, "iXML").decode(errors="replace"))
    for name, value in (*tags.items(), *recorders.guano_fields(tags).items(), *ixml):
        if _PRIVATE_NAME.search(name):
            yield value
    yield from (recorders.wamd_text(tags, kind) for kind in _WAMD_PRIVATE)


def _words_with_digits(text: str) -> set[str]:
    """Of a decimal, only two places count, since a title may give fewer than a recorder."""
    words = re.findall(r"\d{1,3}\.\d\d|[^\W_]+", re.sub(r"(?<=\d\.\d\d)\d+", "", text.lower()))
    return {word.lstrip("0") for word in words if len(word) >= 4 and re.search(r"[1-9]", word)}


def _redrawn(picture: Picture) -> bytes:
    """Return the pixels alone, since EXIF and XMP give the camera's position and serial number."""
    formats = "JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF"
    try:
        with warnings.catch_warnings(action="ignore"):
            found = Image.open(io.BytesIO(picture.data), formats=formats)
            found.thumbnail((_COVER_PIXELS, _COVER_PIXELS))
            upright = ImageOps.exif_transpose(found).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return b""
    plain = Image.new("RGB", upright.size, "white")
    plain.paste(upright, mask=upright)
    for quality in 85, 60, 30:
        plain.save(jpeg := io.BytesIO(), "JPEG", quality=quality)
        if jpeg.tell() <= _MAX_COVER_BYTES:
            break
    return jpeg.getvalue()
