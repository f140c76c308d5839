"""The header of NIST SPHERE, in which speech corpora name their speakers, prompts and microphones."""

import re

from .source import ByteSource
from .tags import MAX_BLOCK_BYTES, Metadata, decode_text

_START = re.compile(rb"NIST_1A\r?\n *([0-9]+)\r?\n")
# A name, a type and a value. Text states its length, but not always rightly.
_FIELD = re.compile(rb"(?m)^([!-:<-~][!-~]*) +-(?:i|r|s[0-9]+) +(.*?)\s*$")
_OF_THE_SAMPLES = re.compile(
    r"sample_(count|rate|n_bytes|byte_format|sig_bits|coding|checksum|min|max)|channel_count|channels_interleaved"
)


def read_tags(source: ByteSource, metadata: Metadata) -> None:
    """Keep the fields of a header that starts here, but for those that describe the old samples."""
    if start := _START.match(source.peek(32)):
        header = source.peek(min(int(start[1]), MAX_BLOCK_BYTES)).partition(b"\nend_head")[0]
        fields = [(name.decode(), decode_text(value)) for name, value in _FIELD.findall(header)]
        metadata.add_all([field for field in fields if not _OF_THE_SAMPLES.fullmatch(field[0])])
