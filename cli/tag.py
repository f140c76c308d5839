"""`melwire tag`."""

import argparse
import mimetypes
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..audio.chapters import chapters_from_tags
from ..audio.pictures import ROLES, picture_from
from ..audio.source import ByteSource
from ..codec.attachments import FRONT_COVER, Chapter, Picture
from ..codec.container.layout import MAX_ATTACHMENT_BYTES
from ..codec.errors import InputError, MelwireError
from ..config.text import read_text
from ..config.time_syntax import parse_seconds
from ..config.wording import as_flags
from ..files.batch.planning import BatchPlan, find_inputs
from ..files.decode_file import Decoding
from ..files.tagging import TagEdit, edit_file, read_header
from ..storage.atomic import create_file, refuse_same_file
from ..storage.paths import is_dash
from .listing import metadata_facts, metadata_lines
from .progress import EXIT_DAMAGED, EXIT_FAILED, print_fields, print_json, print_line, say

_ROLE_WORDS = {"other": 0, "front": FRONT_COVER, "back": 4, "leaflet": 5, "media": 6, "artist": 8}


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name.strip() or not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no name before an =")
    return name.strip().lower(), value


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="FILE", help=".mlw files or folders")
    edits = parser.add_argument_group("edits", "Without any, the files are shown. Most may be repeated.")

    def repeatable(*flags: str, **options: Any) -> None:
        edits.add_argument(*flags, action="append", default=[], **options)

    repeatable("--set", "--tag", type=_pair, metavar="NAME=VALUE", help="replace a tag's values")
    repeatable("--add", type=_pair, metavar="NAME=VALUE", help="add a value to a tag")
    repeatable("--remove", type=str.lower, metavar="NAME", help="remove a tag")
    edits.add_argument("--cover", type=Path, metavar="IMAGE", help="replace the front cover")
    repeatable(
        "--picture", type=_pair, metavar="ROLE=IMAGE", help=f"a role is {', '.join(_ROLE_WORDS)}, or 0 to 20"
    )
    edits.add_argument("--remove-pictures", action="store_true", help="remove every picture")
    repeatable("--chapter", type=_pair, metavar="TIME=TITLE", help="these replace all the chapters")
    edits.add_argument("--chapters", type=Path, metavar="FILE", help="likewise, from lines of TIME TITLE")
    edits.add_argument("--remove-chapters", action="store_true", help="remove every chapter")
    edits.add_argument("--remove-cue-sheet", action="store_true", help="remove the cue sheet")
    edits.add_argument(
        "--touch", action="store_true", help="set the modification time, which is otherwise kept"
    )
    parser.add_argument(
        "--export-cover", metavar="IMAGE", help="write one file's cover here, or to - for stdout"
    )
    parser.add_argument("-f", "--force", action="store_true", help="replace IMAGE; drop damaged attachments")
    parser.add_argument("-q", "--quiet", action="store_true", help="print only errors when editing")
    parser.add_argument("--json", action="store_true", help="print JSON")


def _by_name(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, ...]]:
    values: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for name, value in pairs:
        values[name] += (value,) if value else ()
    return dict(values)


def _picture(role_text: str, path: Path) -> Picture:
    role = int(role_text) if role_text.isdecimal() else _ROLE_WORDS.get(role_text, -1)
    if not 0 <= role < len(ROLES):
        raise InputError(f"{role_text!r} is not a picture's role; give {', '.join(_ROLE_WORDS)}, or 0 to 20")
    with path.open("rb") as file:
        data = file.read(MAX_ATTACHMENT_BYTES)
    try:
        if len(data) == MAX_ATTACHMENT_BYTES:
            raise InputError(f"a file holds {MAX_ATTACHMENT_BYTES >> 20} MiB of pictures; use a smaller one")
        return picture_from(data, role)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _chapters_in(path: Path) -> tuple[Chapter, ...]:
    """Read lines such as `1:30 Title`, or mkvmerge's CHAPTER01=00:01:30.000 and CHAPTER01NAME=Title."""
    lines = [line.strip() for line in read_text(path).splitlines()]
    pairs = (line.partition("=") for line in lines)
    if chapters := chapters_from_tags({name.lower(): value for name, _, value in pairs}):
        return chapters
    for number, line in enumerate(lines, 1):
        if line:
            time, *title = line.split(maxsplit=1)
            try:
                chapters += (Chapter(parse_seconds(time), "".join(title)),)
            except InputError as error:
                raise InputError(f"{path}, line {number}: {error}") from None
    if not chapters:
        raise InputError(f"{path} has no chapters; write lines such as `1:30 Title`")
    return chapters


def _edit(args: argparse.Namespace) -> TagEdit:
    chapters = tuple(Chapter(parse_seconds(time), title) for time, title in args.chapter)
    chapters += _chapters_in(args.chapters) if args.chapters else ()
    pictures = [("front", args.cover)] * bool(args.cover) + args.picture
    return TagEdit(
        (*args.remove, *["cuesheet"] * args.remove_cue_sheet),
        _by_name(args.set),
        _by_name(args.add),
        args.remove_pictures,
        tuple(_picture(role, Path(path)) for role, path in pictures),
        chapters if chapters or args.remove_chapters else None,
        args.remove_cue_sheet,
    )


def _export_cover(path: Path, target: str, force: bool) -> None:
    with ByteSource.open(path) as source:
        header, damage = read_header(source)
    if not (pictures := sorted(header.attachments.pictures, key=lambda one: one.role != FRONT_COVER)):
        raise InputError(damage[0].reason if damage else "it has no picture; add one with --cover")
    if (named := mimetypes.guess_type(target)[0]) and named != (mime_type := pictures[0].mime_type):
        suffix = mimetypes.guess_extension(mime_type) or "no extension"
        raise InputError(
            f"its cover is {mime_type}, which {target} does not name; end the name with {suffix}"
        )
    refuse_same_file(path, target)
    with create_file(target, force=force) as file:
        file.write(pictures[0].data)


def _handle(path: Path, edit: TagEdit, args: argparse.Namespace) -> dict[str, Any]:
    facts: dict[str, Any] = {"file": str(path)}
    if args.export_cover:
        _export_cover(path, args.export_cover, args.force)
    if edit != TagEdit():
        return facts | {"changed": edit_file(path, edit, drops_damaged=args.force, keeps_time=not args.touch)}
    if args.export_cover:
        return facts
    with ByteSource.open(path) as source:
        header, damage = read_header(source)
    reasons = [each.reason for each in damage]
    if not args.json:
        print_line(str(path))
        lines = [*metadata_lines(header), *(("damage", reason) for reason in reasons)]
        print_fields([(f"  {name}", value) for name, value in lines or [("tags", "none")]])
    return facts | metadata_facts(header) | {"damage": reasons}


def run(args: argparse.Namespace) -> int:
    edit, plan = _edit(args), BatchPlan()
    is_editing = edit != TagEdit()
    if is_editing and any(map(is_dash, args.inputs)):
        raise InputError("stdin cannot be edited; name a file")
    paths = list(
        dict.fromkeys(path for name in args.inputs for path in find_inputs(Path(name), Decoding(), plan))
    )
    if not paths and not plan.settled:
        raise InputError(f"there are no .mlw files in {', '.join(args.inputs)}")
    if args.export_cover and (len(paths) > 1 or (args.json and is_dash(args.export_cover))):
        raise InputError("--export-cover takes one file, and needs stdout for itself if it writes there")
    results: list[dict[str, Any]] = []

    def fail(path: Path, error: str) -> None:
        results.append({"file": str(path), "error": as_flags(error)})
        say(f"melwire: {path}: {as_flags(error)}")

    for outcome in plan.settled:
        fail(outcome.job.source, outcome.error)
    for path in paths:
        try:
            results.append(_handle(path, edit, args))
        except MelwireError as error:
            fail(path, str(error))
        except BrokenPipeError:
            raise
        except OSError as error:
            fail(path, error.strerror or str(error))
    changed, failed = (sum(bool(each.get(key)) for each in results) for key in ("changed", "error"))
    if args.json:
        print_json(results)
    elif is_editing and not args.quiet:
        say(f"{changed} changed, {len(results) - changed - failed} unchanged, {failed} failed")
    return EXIT_FAILED if failed else EXIT_DAMAGED if any(each.get("damage") for each in results) else 0
