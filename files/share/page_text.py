"""The text of a shared page: its template, filled with the labels, the decoder and the audio."""

import base64
import gzip
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path
from string import Template

from ..javascript import JS_FOLDER
from .public_labels import PublicLabels

_FOLDER = Path(__file__).parent
_PIECE_BYTES = 3 << 16  # of the audio, in each element; the player unpacks one at a time
_IMPORT = re.compile(r'(?<=from ")\./([\w.]+)(?=";)')


@dataclass(frozen=True)
class PageContent:
    labels: PublicLabels
    spectrogram_jpeg: bytes
    samples: int
    sample_rate: int
    stereo_mix: list[list[float]] | None  # each channel's gains into left and right
    flat_weights: bytes


def page_pieces(content: PageContent, mlw: Iterable[bytes]) -> Iterator[bytes]:
    labels, duration_s = content.labels, content.samples / content.sample_rate
    facts = {
        "samples": content.samples,
        "sampleRate": content.sample_rate,
        "stereoMix": content.stereo_mix,
        "pieceBytes": _PIECE_BYTES,
    }
    chapters = (
        f'<li><button data-sample="{max(0, round(chapter.start_s * content.sample_rate))}">'
        f"<time></time><bdi>{escape(chapter.title)}</bdi></button></li>"
        for chapter in labels.chapters
        if chapter.start_s < duration_s
    )
    front = Template((_FOLDER / "page.html").read_text(encoding="utf-8")).substitute(
        {name: escape(labels.tags.get(name, "")) for name in ("title", "artist", "album")},
        cover=f'<img id="cover" alt="Cover" src="{_jpeg_url(labels.cover_jpeg)}">' * bool(labels.cover_jpeg),
        spectrogram=_jpeg_url(content.spectrogram_jpeg),
        chapters="\n".join(chapters),
        facts=json.dumps(facts),
        modules=json.dumps({"imports": _modules("player.js", {})}),
        library=_packed((JS_FOLDER / "melwire.wasm").read_bytes()),
        weights=_packed(content.flat_weights),
    )
    yield front.encode(errors="replace")
    for piece in _in_pieces(mlw):
        yield b'<script type="text/plain" class="audio">%s</script>\n' % base64.b64encode(piece)


def _modules(name: str, found: dict[str, str]) -> dict[str, str]:
    """Add a module and all that it imports. In a data URL, imports go by name and not by path."""
    path = _FOLDER / name if (_FOLDER / name).exists() else JS_FOLDER / name
    source = path.read_text(encoding="utf-8")
    found[name] = _data_url("text/javascript", _IMPORT.sub(r"\1", source).encode())
    for imported in _IMPORT.findall(source):
        if imported not in found:
            _modules(imported, found)
    return found


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


def _jpeg_url(jpeg: bytes) -> str:
    return _data_url("image/jpeg", jpeg)


def _packed(data: bytes) -> str:
    return base64.b64encode(gzip.compress(data, 6, mtime=0)).decode()


def _in_pieces(blocks: Iterable[bytes]) -> Iterator[bytes]:
    held = b""
    for block in blocks:
        held += block
        while len(held) > _PIECE_BYTES:
            yield held[:_PIECE_BYTES]
            held = held[_PIECE_BYTES:]
    yield held
