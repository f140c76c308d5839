"""Tags as Melwire keeps them: lower-case Vorbis comment names, and text values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..codec.attachments import VALUE_SEPARATOR, Attachments, Chapter, CueSheet, Picture
from . import pictures
from .apple_layouts import SpeakerLayout
from .further_tracks import FurtherTracks

CHANNEL_MASK = "waveformatextensible_channel_mask"  # FLAC's name for an unusual speaker layout
MAX_BLOCK_BYTES = 1 << 24  # of a chunk that is read into memory
MAX_TAG_BLOCK_BYTES = 96 << 20  # of a block of tags, which may hold pictures in base64
_MAX_REPEATS = 1000

_SYNONYMS = {
    "album_artist": "albumartist",
    "disc": "discnumber",
    "track": "tracknumber",
    "year": "date",
}
_PICTURES = {"metadata_block_picture", "coverart"}
# These describe the old encoding and not the recording, and would cost a short file dearly.
_TECHNICAL = {
    *("encoder", "encoder_options", "software", "itunsmpb", "itunnorm", "duration"),
    *("major_brand", "minor_version", "compatible_brands", "handler_name", "vendor_id"),
}


@dataclass
class Metadata:
    """What a file holds besides its audio."""

    tags: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # what cannot be kept, such as video
    repeated_tags: dict[str, tuple[str, ...]] = field(default_factory=dict)  # see Attachments
    pictures: list[Picture] = field(default_factory=list)
    chapters: tuple[Chapter, ...] = ()
    cue_sheet: CueSheet | None = None
    sample_format: str | None = None
    layout: SpeakerLayout | None = None  # of an AIFF or CAF file's samples as they are stored
    later_parts: set[frozenset[tuple[str, str]]] = field(default_factory=set, repr=False)  # their tags
    further_tracks: FurtherTracks | None = None

    @classmethod
    def of(cls, tags: Mapping[str, str], attachments: Attachments) -> "Metadata":
        repeats, pictures = dict(attachments.repeated_tags), list(attachments.pictures)
        rest = attachments.chapters, attachments.cue_sheet, attachments.sample_format
        return cls(dict(tags), [], repeats, pictures, *rest)

    @property
    def attachments(self) -> Attachments:
        repeats = {name: values for name in self.repeated_tags if len(values := self.values(name)) > 1}
        return Attachments(repeats, tuple(self.pictures), self.chapters, self.cue_sheet, self.sample_format)

    def values(self, name: str) -> tuple[str, ...]:
        """Return a tag's separate values."""
        if name not in self.tags:
            return ()
        values = self.repeated_tags.get(name, ())
        return values if values and VALUE_SEPARATOR.join(values) == self.tags[name] else (self.tags[name],)

    def add(self, name: str, value: str) -> None:
        """Keep a tag, or a further value of one."""
        self._add(usual_name(name), value)

    def add_all(self, tags: Sequence[tuple[str, str]]) -> None:
        """A synonym keeps its own name beside the usual one, so that YEAR is no second DATE."""
        names = {name.strip().lower() for name, _ in tags}
        for name, value in tags:
            self._add(name.strip().lower() if usual_name(name) in names else usual_name(name), value)

    def _add(self, name: str, value: str) -> None:
        value = value.strip("\0")
        if name in _PICTURES:
            self.add_picture(pictures.from_comment(name, value))
        elif len(self.repeated_tags.get(name, ())) >= _MAX_REPEATS:
            self.leave_out(f"the values of the tag {name} after the first {_MAX_REPEATS}")
        elif name and value and name not in _TECHNICAL and value != self.tags.get(name):
            if len(values := (*self.values(name), value)) > 1:
                self.repeated_tags[name] = values
            self.tags[name] = VALUE_SEPARATOR.join(values)

    def add_picture(self, picture: Picture | None) -> None:
        if picture is None:
            self.leave_out("a damaged picture")
        else:
            self.pictures.append(picture)

    def leave_out(self, what: str) -> None:
        if what not in self.left_out:
            self.left_out.append(what)

    def update(self, better: "Metadata") -> None:
        self.repeated_tags = {n: v for n, v in self.repeated_tags.items() if n not in better.tags}
        self.repeated_tags |= better.repeated_tags
        self.tags.update(better.tags)
        # Two readers of one file find the same pictures.
        found_again = {picture.data for picture in better.pictures}
        self.pictures = [picture for picture in self.pictures if picture.data not in found_again]
        self.pictures += better.pictures
        self.chapters, self.cue_sheet = better.chapters or self.chapters, better.cue_sheet or self.cue_sheet
        self.sample_format = better.sample_format or self.sample_format
        for what in better.left_out:
            self.leave_out(what)

    def fill(self, lesser: "Metadata") -> None:
        """Take only what is missing."""
        known = {picture.data for picture in self.pictures}
        missing = Metadata(
            {name: value for name, value in lesser.tags.items() if name not in self.tags},
            lesser.left_out,
            {name: values for name, values in lesser.repeated_tags.items() if name not in self.tags},
            [picture for picture in lesser.pictures if picture.data not in known],
            self.chapters or lesser.chapters,
            self.cue_sheet or lesser.cue_sheet,
            self.sample_format or lesser.sample_format,
        )
        self.update(missing)

    def note_later_part(self, later: "Metadata") -> None:
        """Keep the first part's tags, and those of later parts that differ as `part2:title` and so on."""
        self.fill(Metadata({}, later.left_out, pictures=later.pictures))
        own = {name: value for name, value in later.tags.items() if self.tags.get(name) != value}
        if own and (key := frozenset(own.items())) not in self.later_parts:  # each is surveyed, and then read
            self.later_parts.add(key)
            self.tags |= {f"part{len(self.later_parts) + 1}:{name}": value for name, value in own.items()}


def usual_name(name: str) -> str:
    name = name.strip().lower()
    return _SYNONYMS.get(name, name)


def with_gain_tags_for(tags: Mapping[str, str], is_opus: bool) -> Metadata:
    """Opus forbids ReplayGain tags. Its own count 1/256 dB, towards a level 5 dB lower (RFC 7845)."""
    result = Metadata(dict(tags))
    for scope in ("track", "album"):
        replay_gain, r128 = f"replaygain_{scope}_gain", f"r128_{scope}_gain"
        if is_opus and (found := re.match(r"\s*[-+]?[0-9]{1,2}(\.[0-9]+)?", tags.get(replay_gain, ""))):
            del result.tags[replay_gain]
            result.tags[r128] = str(round((float(found[0]) - 5) * 256))
        elif not is_opus and re.fullmatch(r"[-+]?[0-9]{1,5}", tags.get(r128, "")):
            result.tags.setdefault(replay_gain, f"{int(result.tags.pop(r128)) / 256 + 5:.2f} dB")
    for name in [name for name in result.tags if is_opus and name.startswith("replaygain_")]:
        del result.tags[name]
        result.leave_out(f"the tag {name}")
    return result


def decode_text(data: bytes) -> str:
    """Read RIFF's text, which states no encoding: today's tools write UTF-8, and Windows its code page."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")
