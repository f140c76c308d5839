"""Whether a .mlw file was finished, and how long it is, from its last bytes alone."""

import os
from typing import BinaryIO

from ..codec.mdct._kernel import find_end

MAX_END_RECORD_BYTES = 17


def read_end_record(file: BinaryIO) -> tuple[int, int | None] | None:
    """Return the index after the last packet, and that packet's `tail_samples`."""
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_END_RECORD_BYTES))
    return find_end(file.read(MAX_END_RECORD_BYTES))
