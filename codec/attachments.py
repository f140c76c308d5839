"""What a file carries beside its sound and its plain tags."""

from collections.abc import Mapping
from dataclasses import dataclass, field

FRONT_COVER = 3
VALUE_SEPARATOR = "; "


@dataclass(frozen=True)
class Picture:
    data: bytes = field(repr=False)  # the image file
    mime_type: str = "image/jpeg"
    role: int = FRONT_COVER  # the picture type of ID3 and FLAC, 0 to 20
    description: str = ""


@dataclass(frozen=True)
class Chapter:
    start_s: float
    title: str = ""
    end_s: float | None = None  # None where it runs to the next chapter, or to the end
    url: str = ""


@dataclass(frozen=True)
class CueTrack:
    number: int
    indexes: tuple[tuple[int, int], ...]  # (number, sample of the file); 0 is the pregap and 1 the start
    isrc: str = ""
    is_audio: bool = True
    pre_emphasis: bool = False


@dataclass(frozen=True)
class CueSheet:
    """A disc's table of contents, as FLAC holds it. A cue sheet that came as text is the tag `cuesheet`."""

    tracks: tuple[CueTrack, ...]
    lead_out_sample: int
    catalog: str = ""
    is_cd: bool = False
    lead_in_samples: int = 0


@dataclass(frozen=True)
class Attachments:
    """Tags map a name to one text, so a repeated tag is its values joined by "; ".

    `repeated_tags` keeps those values apart. An entry counts only while it still joins to the tag's text, so
    code that edits or removes a tag need not know of it.
    """

    repeated_tags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    pictures: tuple[Picture, ...] = ()
    chapters: tuple[Chapter, ...] = ()
    cue_sheet: CueSheet | None = None
    sample_format: str | None = None  # the source's: u8, s16, s24, s32, f32 or f64; a lossy source has none

    def tag_values(self, tags: Mapping[str, str]) -> dict[str, tuple[str, ...]]:
        """Return every tag's separate values."""
        joined = {(name, VALUE_SEPARATOR.join(values)): values for name, values in self.repeated_tags.items()}
        return {name: joined.get((name, text), (text,)) for name, text in tags.items()}


NO_ATTACHMENTS = Attachments()
