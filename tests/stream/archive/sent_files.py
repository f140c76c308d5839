"""Archives of files that were sent, made without a broker."""

import hashlib
from dataclasses import replace

from melwire.stream.archive.source_list import Sending, SourceList
from melwire.stream.wire.source_files import SourceFile, WholeRead

from ..helpers import EPOCH_S
from .helpers import live, record, shifted


def add_file(
    folder,
    bundles,
    name,
    at_s=0,
    *,
    node="n",
    content=None,
    is_read=True,
    problems=(),
    rotate_s=2,
    sample_format="",
    **coding,
):
    """Record `bundles` as a sending of the file `name`, and return its stream."""
    content = name.encode() if content is None else content
    file = SourceFile(
        name, len(content), hashlib.sha256(content).hexdigest(), 1000 * (EPOCH_S + at_s), coding
    )
    file = replace(file, sample_format=sample_format)
    record(folder, live(shifted(bundles, at_s, stream=file.stream, spooled=False), node), rotate_s=rotate_s)
    info, sources = bundles[0].info, SourceList(folder / node)
    samples = info.end_sample(bundles[-1].packets[-1])
    read = WholeRead(len(bundles), samples, info.sample_rate, problems=list(problems)) if is_read else None
    sources.add(sources.numbered(Sending(file.stream, file, read)))
    return file.stream
