"""Pictures that audio files carry, and FLAC's block for one, which Ogg also uses."""

import base64
import io
import struct
import warnings
from typing import NamedTuple

from ..codec.attachments import FRONT_COVER, Picture
from ..codec.errors import InputError

# By picture type, as ffprobe words them.
ROLES = (
    *(
        "Other",
        "32x32 pixels 'file icon'",
        "Other file icon",
        "Cover (front)",
        "Cover (back)",
        "Leaflet page",
    ),
    *("Media (e.g. label side of CD)", "Lead artist/lead performer/soloist", "Artist/performer", "Conductor"),
    *("Band/Orchestra", "Composer", "Lyricist/text writer", "Recording Location", "During recording"),
    *("During performance", "Movie/video screen capture", "A bright coloured fish", "Illustration"),
    *("Band/artist logotype", "Publisher/Studio logotype"),
)
UNKNOWN_TYPE = "application/octet-stream"


class _Shape(NamedTuple):
    mime_type: str = UNKNOWN_TYPE
    width: int = 0
    height: int = 0
    depth_bits: int = 0


def _shape(data: bytes) -> _Shape:
    from PIL import Image

    # Only the header is read, so a picture's size is no danger.
    with warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF"))
        except (OSError, ValueError, Image.DecompressionBombError):
            return _Shape()
    mime_type = "image/jpeg" if image.format == "MPO" else f"image/{image.format}".lower()
    return _Shape(mime_type, *image.size, 8 * len(image.getbands()))


def found_picture(data: bytes, role: int = FRONT_COVER, description: str = "") -> Picture:
    """Return a picture whose container states no type for it."""
    return Picture(data, _shape(data).mime_type, role, description)


def picture_from(data: bytes, role: int = FRONT_COVER, description: str = "") -> Picture:
    """Return the picture in an image file that a user named."""
    picture = found_picture(data, role, description)
    if picture.mime_type == UNKNOWN_TYPE:
        raise InputError("that is not a picture; give a JPEG, PNG, GIF, WebP, BMP or TIFF file")
    return picture


def role_name(picture: Picture) -> str:
    return ROLES[picture.role if 0 <= picture.role < len(ROLES) else 0]


def describe_picture(picture: Picture) -> str:
    _, width, height, _ = _shape(picture.data)
    size = f"{width}x{height}" if width else ""
    parts = role_name(picture), picture.mime_type, size, f"{len(picture.data)} bytes", picture.description
    return ", ".join(filter(None, parts))


def pack_block(picture: Picture) -> bytes:
    def sized(data: bytes) -> bytes:
        return len(data).to_bytes(4) + data

    texts = (sized(text.encode(errors="replace")) for text in (picture.mime_type, picture.description))
    shape = struct.pack(">IIII", *_shape(picture.data)[1:], 0)
    return b"".join([picture.role.to_bytes(4), *texts, shape, sized(picture.data)])


def parse_block(block: bytes) -> Picture | None:
    """Return None if the block is cut short or empty."""
    fields, at = [], 4
    for skipped_bytes in (0, 0, 16):  # the shape comes before the data
        start = at + skipped_bytes + 4
        at = start + int.from_bytes(block[start - 4 : start])
        fields.append(block[start:at])
    if at > len(block) or not fields[2]:
        return None
    mime_type, description = (text.decode(errors="replace") for text in fields[:2])
    role = int.from_bytes(block[:4])
    return Picture(fields[2], mime_type, role if role < len(ROLES) else 0, description)


def from_comment(name: str, value: str) -> Picture | None:
    """Read the Vorbis comment `metadata_block_picture`, or the older `coverart`."""
    try:
        data = base64.b64decode(value + "==")
    except ValueError:
        return None
    return found_picture(data) if name == "coverart" else parse_block(data)
