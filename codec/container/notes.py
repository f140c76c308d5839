"""What a file remembers about itself, kept as white space after its tags, where JSON allows it.

So readers of every version take such a file, and none of them shows this as a tag.
"""

from collections.abc import Mapping

from ..attachments import NO_ATTACHMENTS, VALUE_SEPARATOR, Attachments
from ..errors import BitstreamError, InputError
from .fields import Cursor, varint

PROVENANCE_BYTES = 6
_SAMPLE_FORMATS = (None, "u8", "s16", "s24", "s32", "f32", "f64", None)
_HAS_PROVENANCE = 8
_DIGITS = b" \t\n\r"
_SPELLING = [bytes([high, low]) for high in _DIGITS for low in _DIGITS]  # of each hexadecimal digit


def pack_notes(tags: Mapping[str, str], attachments: Attachments, provenance: bytes) -> bytes:
    if attachments.sample_format not in _SAMPLE_FORMATS:
        raise InputError(f"a file cannot state the sample format {attachments.sample_format!r}")
    assert len(provenance) in (0, PROVENANCE_BYTES)
    body = bytearray(provenance)
    for place, values in enumerate(attachments.tag_values(tags).values()):
        if len(values) > 1:
            body += b"".join(map(varint, (place, len(values) - 1, *map(len, values[:-1]))))
    first = _SAMPLE_FORMATS.index(attachments.sample_format) | _HAS_PROVENANCE * bool(provenance)
    digits = f"{first:x}{body.hex()}" if first or body else ""
    return b"".join(_SPELLING[int(digit, 16)] for digit in digits)


def unpack_notes(packed_tags: bytes, tags: Mapping[str, str]) -> tuple[Attachments, bytes]:
    """Return the sample format and the repeated tags, and the provenance. Other white space says nothing."""
    space = packed_tags[len(packed_tags.rstrip(_DIGITS)) :]
    if len(space) % 4 != 2:
        return NO_ATTACHMENTS, b""
    digits = "".join(f"{_SPELLING.index(space[at : at + 2]):x}" for at in range(0, len(space), 2))
    first, cursor = int(digits[0], 16), Cursor(bytes.fromhex(digits[1:]))
    names, repeated = list(tags), {}
    try:
        provenance = cursor.take(PROVENANCE_BYTES if first & _HAS_PROVENANCE else 0)
        while cursor.at < len(cursor.data):
            name = names[cursor.varint()]
            if name in repeated:
                return NO_ATTACHMENTS, b""
            repeated[name] = _split(tags[name], [cursor.varint() for _ in range(cursor.varint())])
    except (BitstreamError, IndexError):
        return NO_ATTACHMENTS, b""
    return Attachments(repeated, sample_format=_SAMPLE_FORMATS[first & 7]), provenance


def _split(text: str, lengths: list[int]) -> tuple[str, ...]:
    values, at = [], 0
    for length in lengths:
        values.append(text[at : at + length])
        at += length + len(VALUE_SEPARATOR)
    return (*values, text[at:])
