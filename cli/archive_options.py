"""The flags that `export` and `archive` share."""

import argparse
import time
from datetime import tzinfo
from pathlib import Path

from ..codec.errors import InputError
from ..config.time_syntax import parse_zone
from ..stream.archive.spans import EARLIEST_S, LATEST_S, TIME_FORMS, Span, unix_time


def add_folder(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "dir", metavar="DIR", type=Path, help="an archive, a folder of archives, or a tree made by `encode`"
    )


def add_span(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--from", dest="start", metavar="T", help=f"{TIME_FORMS} (default: the beginning)")
    parser.add_argument("--to", dest="end", metavar="T", help="(default: the end)")


def add_dating(parser: argparse.ArgumentParser, *, of_trees: bool = True) -> None:
    parser.add_argument("--timezone", metavar="ZONE", help="of times that state none (default: local)")
    if of_trees:
        help = "where a tree's names have their time, in strftime's fields"
        parser.add_argument("--name-pattern", metavar="PATTERN", help=help)


def read_zone(args: argparse.Namespace) -> tzinfo | None:
    return parse_zone(args.timezone) if args.timezone else None


def read_time(flag: str, text: str, args: argparse.Namespace, now_s: float | None = None) -> float:
    zone = read_zone(args)
    try:
        return unix_time(text, now_s or time.time(), zone)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None


def read_span(args: argparse.Namespace) -> Span:
    now_s = time.time()
    span = Span(
        EARLIEST_S if args.start is None else read_time("--from", args.start, args, now_s),
        LATEST_S if args.end is None else read_time("--to", args.end, args, now_s),
    )
    if span.duration_s <= 0:
        raise InputError("--to must be after --from")
    return span


def no_recordings(folder: Path) -> InputError:
    return InputError(f"{folder} has no recordings; give a folder that `record` or `encode` wrote")
