"""Edits of a .mlw file's tags, pictures and chapters, which copy its audio byte for byte."""

import contextlib
import os
import stat
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..audio.chapters import in_order, lift_chapters
from ..audio.source import ByteSource
from ..codec.attachments import VALUE_SEPARATOR, Attachments, Chapter, Picture
from ..codec.container.layout import pack_header
from ..codec.container.reader import DAMAGED_ATTACHMENT, Damage, Header
from ..codec.errors import InputError
from ..storage.atomic import create_file
from .batch.provenance import Provenance, read_provenance
from .inspecting import read_events


@dataclass(frozen=True)
class TagEdit:
    """Removals come first, then what is set, then what is added."""

    removed_tags: tuple[str, ...] = ()
    set_tags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    added_tags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    removes_pictures: bool = False
    pictures: tuple[Picture, ...] = ()  # each replaces those of its role
    chapters: tuple[Chapter, ...] | None = None  # in place of all
    removes_cue_sheet: bool = False

    def applied(self, tags: Mapping[str, str], old: Attachments) -> tuple[dict[str, str], Attachments]:
        if self.chapters is not None:
            tags, old = lift_chapters(tags, old)
        values = old.tag_values(tags)
        spelling = {name.lower(): name for name in values}  # a program may have stored capitals
        for name in self.removed_tags:
            values.pop(spelling.get(name, name), None)
        values |= {spelling.get(name, name): new for name, new in self.set_tags.items()}
        for name, new in self.added_tags.items():
            known = values.get(name := spelling.get(name, name), ())
            values[name] = (*known, *(value for value in new if value not in known))
        roles = {picture.role for picture in self.pictures}
        kept = [one for one in old.pictures if not self.removes_pictures and (one.role not in roles)]
        pictures = (*self.pictures, *kept)
        attachments = replace(
            old,
            repeated_tags={name: each for name, each in values.items() if len(each) > 1},
            pictures=old.pictures if set(pictures) == set(old.pictures) else pictures,
            chapters=old.chapters if self.chapters is None else in_order(self.chapters),
            cue_sheet=None if self.removes_cue_sheet else old.cue_sheet,
        )
        return {name: VALUE_SEPARATOR.join(each) for name, each in values.items() if each}, attachments


def read_header(source: ByteSource) -> tuple[Header, list[Damage]]:
    """Return the header with its attachments, and the damage to those. Little of the audio is read."""
    header, events = read_events(source)
    damage, front_bytes = [], header.size_bytes + header.attachment_bytes
    for event in events:
        if not isinstance(event, Damage) or (event.offset >= front_bytes and header.size_bytes):
            break
        damage.append(event)
    return header, damage


def edit_file(path: Path, edit: TagEdit, *, drops_damaged: bool = False, keeps_time: bool = True) -> bool:
    """Return whether anything changed. A kill leaves the old file or the new one."""
    if path.exists() and not path.is_file():
        raise InputError("only a file can be edited; save the stream first")
    with _alone_with(path), ByteSource.open(path.absolute()) as source:
        before = path.stat()
        header, damage = read_header(source)
        if not header.size_bytes:
            raise InputError(
                "its header is damaged; `melwire cut` copies its audio to a file that can be edited"
            )
        if damage and not (drops_damaged and all(each.reason == DAMAGED_ATTACHMENT for each in damage)):
            raise InputError(
                f"{damage[0].reason}; restore the file, or add `force=True` to edit it without that"
            )
        tags, attachments = edit.applied(header.tags, header.attachments)
        if (tags, attachments) == (header.tags, header.attachments) and not damage:
            return False
        if not os.access(path, os.W_OK):
            raise InputError("it is read-only; allow writing to edit it")
        stated = Provenance.unpack(header.provenance)
        provenance = (stated if stated.is_known else read_provenance(path))._replace(is_edited=True)
        front = pack_header(header.info, tags, attachments, header.trim, provenance.pack())
        mtime_ns = before.st_mtime_ns if keeps_time else None
        with create_file(path, force=True, mtime_ns=mtime_ns, durable=True) as file:
            _copy_access(path, before, file.fileno())
            file.write(front)
            source.seek(header.size_bytes + header.attachment_bytes)
            file.writelines(source.pieces())
            source.close()  # Windows replaces no open file
            if _identity(path.stat()) != _identity(before):
                raise InputError("it changed while it was being edited, and was left alone; try again")
    return True


@contextlib.contextmanager
def _alone_with(path: Path) -> Iterator[None]:
    """Wait for other edits of the file. Each replaces it, so the lock is then taken on the new one."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    while True:
        with path.open("rb") as file:
            with contextlib.suppress(OSError):  # not every file system has locks
                fcntl.flock(file, fcntl.LOCK_EX)
            if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                yield
                return


def _identity(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_ctime_ns


def _copy_access(path: Path, old: os.stat_result, descriptor: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # only root may give a file away
            os.fchown(descriptor, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
        with contextlib.suppress(OSError):  # a memory card has no modes
            os.fchmod(descriptor, stat.S_IMODE(old.st_mode))
    with contextlib.suppress(OSError, AttributeError):  # only Linux has these, which hold access lists too
        for name in os.listxattr(path):
            os.setxattr(descriptor, name, os.getxattr(path, name))
