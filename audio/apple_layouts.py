"""Core Audio's channel layouts, which AIFF and CAF files state, as a WAV file's channel order and mask."""

import struct
from typing import NamedTuple

_HEADER, _DESCRIPTION_BYTES = struct.Struct(">HHII"), 20
_BY_DESCRIPTIONS, _BY_BITMAP = 0, 1
_MASK_BITS = 18  # a label up to this one is a bit of WAV's mask, plus 1
_BITS = {
    name: bit for bit, name in enumerate(("L", "R", "C", "LFE", "Lb", "Rb", "Lc", "Rc", "Cs", "Ls", "Rs"))
}
_SURROUND_LABELS, _REAR_LABELS = {5: _BITS["Ls"], 6: _BITS["Rs"]}, {33: _BITS["Lb"], 34: _BITS["Rb"]}
_LAYOUTS = {
    **{100: "C", 101: "L R", 102: "L R", 108: "L R Lb Rb", 109: "L R Lb Rb C", 110: "L R Lb Rb C Cs"},
    **{111: "L R Lb Rb C Cs Ls Rs", 113: "L R C", 114: "C L R", 115: "L R C Cs", 116: "C L R Cs"},
    **{117: "L R C Ls Rs", 118: "L R Ls Rs C", 119: "L C R Ls Rs", 120: "C L R Ls Rs"},
    **{121: "L R C LFE Ls Rs", 122: "L R Ls Rs C LFE", 123: "L C R Ls Rs LFE", 124: "C L R Ls Rs LFE"},
    **{125: "L R C LFE Ls Rs Cs", 126: "L R C LFE Ls Rs Lc Rc", 127: "C Lc Rc L R Ls Rs LFE"},
    **{128: "L R C LFE Ls Rs Lb Rb", 129: "L R Ls Rs C LFE Lc Rc", 131: "L R Cs", 132: "L R Ls Rs"},
    **{133: "L R LFE", 134: "L R LFE Cs", 135: "L R LFE Ls Rs", 136: "L R C LFE", 137: "L R C LFE Cs"},
    **{138: "L R Ls Rs LFE", 139: "L R Ls Rs C Cs", 140: "L R Ls Rs C Lb Rb", 141: "C L R Ls Rs Cs"},
    **{142: "C L R Ls Rs Cs LFE", 143: "C L R Ls Rs Lb Rb", 144: "C L R Ls Rs Lb Rb Cs"},
}


class SpeakerLayout(NamedTuple):
    order: list[int]  # the file's channel for each of WAV's places
    mask: int


def parse_layout(chunk: bytes) -> SpeakerLayout | None:
    """Return None for a layout that no mask expresses, such as ambisonics or mid and side."""
    tag, _, bitmap, count = _HEADER.unpack_from(chunk.ljust(_HEADER.size, b"\0"))
    if tag == _BY_BITMAP:
        bits = [bit for bit in range(32) if bitmap >> bit & 1]
    elif tag == _BY_DESCRIPTIONS:
        places = range(_HEADER.size, len(chunk), _DESCRIPTION_BYTES)[:count]
        labels = [int.from_bytes(chunk[at : at + 4]) for at in places]
        # Beside a rear pair, the surround pair is at the sides.
        moved = _SURROUND_LABELS | _REAR_LABELS if _REAR_LABELS.keys() & labels else {}
        bits = [moved.get(label, label - 1) for label in labels]
    else:
        bits = [_BITS[name] for name in _LAYOUTS.get(tag, "").split()]
    if not bits or len(set(bits)) < len(bits) or not all(0 <= bit < _MASK_BITS for bit in bits):
        return None
    return SpeakerLayout(sorted(range(len(bits)), key=bits.__getitem__), sum(1 << bit for bit in bits))
