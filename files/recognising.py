"""Telling .mlw files, audio and other files apart, by content."""

import re
from pathlib import Path

from ..audio import framing, mpeg_frames
from ..audio.open_audio import AudioReader, RawFormat, open_audio, reader_for
from ..audio.source import ByteSource
from ..codec.container.layout import is_mlw
from ..codec.errors import InputError
from ..storage.paths import PathOrDash

# In a folder these count as audio even if they cannot be read, so that their failure is reported.
MEDIA_SUFFIXES = frozenset(
    f".{extension}"
    for extensions in (
        "wav wave bwf rf64 w64 flac aif aiff aifc caf au snd sph voc mp2 mp3 ogg oga opus spx",
        "m4a m4b aac ac3 eac3 dts amr ape wv tta mpc wma mka weba dsf",
        "mp4 m4v mov mkv webm avi wmv flv ogv mpg mpeg mts m2ts 3gp",
    )
    for extension in extensions.split()
)
_MORE_AUDIO = re.compile(rb"ID3[\2-\4]|NIST_1A|#!AMR|wvpk|MAC [^ -~]|\xff[\xf1\xf9]|(G.{187}){5}", re.DOTALL)
# Pictures, documents, archives and text: asking ffmpeg about each would make a mixed folder slow.
_NEVER_AUDIO = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(hei|avi|mif|crx)|%PDF|PK\x03\x04|\x1f\x8b"
    rb"|\xff\xfe.\0|[^\0-\x08\x0e-\x1f]*\Z",
    re.DOTALL,
)


def is_audio(path: Path) -> bool:
    """Tell whether a file in a folder is meant as audio, or would be read as audio if it were named."""
    if path.suffix.lower() in MEDIA_SUFFIXES:
        return True
    with ByteSource.open(path.absolute()) as source:
        head = source.peek(4096)
        if _MORE_AUDIO.match(head) and not head.isascii():
            return True
        if is_mlw(head) or _NEVER_AUDIO.match(head):
            return False
        if framing.kind_of(head) or mpeg_frames.first_frame(source) is not None:
            return True
    try:
        with open_audio(path.absolute()):
            return True
    except InputError:
        return False


def open_input(path: PathOrDash, raw: RawFormat | None = None, *, live: bool = False) -> AudioReader:
    """Open audio that is to be encoded, as `open_audio` does, and explain a .mlw file."""
    source = ByteSource.open(path)
    if not raw and is_mlw(source.peek(8)):
        source.close()
        raise InputError(f"{source.name} is a .mlw file already; `melwire decode` turns it into audio")
    return reader_for(source, raw, live=live)
