"""A recording's metadata, made to fit the part of it that is written and the format that it is written in."""

from collections.abc import Mapping

from ..codec.attachments import Attachments
from . import chapters, chunks, cue_sheets, start_time, xiph
from .foreign_blocks import foreign_block
from .retiming import Cut, retimed
from .tags import Metadata, with_gain_tags_for

_TIMED_ID3_FRAMES = ("sylt", "etco", "sytc", "poss")
_CONTAINERS = {"wav": "id3", "mp3": "id3", "flac": "flac"}  # whose foreign blocks each format holds


def metadata_for(file_format: str, tags: Mapping[str, str], attachments: Attachments, cut: Cut) -> Metadata:
    if file_format == "raw":
        return Metadata(left_out=["tags"] if tags else [])
    markers = () if file_format == "wav" else chapters.from_cue_points(tags, cut.from_hz)
    tags, attachments = chapters.cut_attachments(
        tags, attachments, cut.from_hz, cut.start_s, cut.duration_s, cut.to_hz
    )
    timed = retimed(tags, cut)
    gained = with_gain_tags_for(timed.tags, is_opus=file_format == "opus")
    result = Metadata.of(gained.tags, attachments)
    result.left_out += gained.left_out + timed.left_out
    if file_format != "wav":
        is_marked = bool(markers) and not result.chapters
        result.chapters = result.chapters or chapters.cut_chapters(markers, cut.start_s, cut.duration_s)
        _drop_chunks(result, cut.to_hz, said_otherwise=("cue", "adtl") if is_marked else ())
    _fit_foreign_blocks(result, file_format, is_moved=cut.start_s > 0)
    if result.cue_sheet and not cue_sheets.is_well_formed(result.cue_sheet):
        result.cue_sheet = None
        result.leave_out("a damaged cue sheet")
    if file_format == "flac":
        _fit_pictures_to_flac(result)
    elif sheet := result.cue_sheet:
        result.tags.setdefault(cue_sheets.TEXT_TAG, cue_sheets.as_text(sheet, cut.to_hz))
        result.chapters, result.cue_sheet = result.chapters or cue_sheets.as_chapters(sheet, cut.to_hz), None
    if file_format not in ("wav", "mp3") and chapters.has_gaps(result.chapters):
        result.leave_out("the ends of chapters (only WAV and MP3 hold them)")
    for name in result.tags if file_format not in ("wav", "mp3") else ():
        if (written := xiph.comment_name(name)) != name.upper():
            result.leave_out(f"the name of the tag {name} (.{file_format} has {written})")
    return result


def _drop_chunks(metadata: Metadata, sample_rate: int, said_otherwise: tuple[str, ...]) -> None:
    start = start_time.stated_start(metadata.tags, sample_rate=sample_rate)
    metadata.tags, dropped = chunks.split(metadata.tags)
    for chunk in dropped:
        has_regions = chunk.name == "adtl" and (b"ltxt" in chunk.body or b"note" in chunk.body)
        if chunk.name not in said_otherwise or has_regions:
            metadata.leave_out(f"the {chunk.name} chunk (only WAV holds it)")
    if start and start != start_time.stated_start(metadata.tags, sample_rate=sample_rate):
        metadata.tags[start_time.START_TAG] = start.isoformat()


def _fit_foreign_blocks(metadata: Metadata, file_format: str, is_moved: bool) -> None:
    for name in list(metadata.tags):
        block = foreign_block(name, metadata.values(name)[0])
        if block and (
            block.container != _CONTAINERS.get(file_format) or (is_moved and block.id in _TIMED_ID3_FRAMES)
        ):
            del metadata.tags[name]
            metadata.leave_out(f"the {block}")


def _fit_pictures_to_flac(metadata: Metadata) -> None:
    fitting = list(filter(xiph.fits_flac, metadata.pictures))
    if len(fitting) < len(metadata.pictures):
        metadata.pictures = fitting
        metadata.leave_out("a picture over 16 MiB, which FLAC cannot hold")
