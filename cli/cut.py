"""`melwire cut`."""

import argparse
from pathlib import Path

from ..codec.errors import InputError
from ..files.cutting import Cutting
from ..files.recognising import MEDIA_SUFFIXES
from .conversion import add_path_arguments, convert, seconds
from .flags import add_settings, chosen_model, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path_arguments(parser, ".mlw files, folders, or - for stdin", "a .mlw file, a folder, or -")
    parser.add_argument("--start", type=seconds, default=0.0, metavar="TIME", help="90, 1:30 or 1m30s")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--duration", type=seconds, metavar="TIME", help="default: to the end")
    length.add_argument("--end", type=seconds, metavar="TIME", help="counted from the input's start")
    add_settings(parser, "cut")


def run(args: argparse.Namespace) -> int:
    if Path(args.output).suffix.lower() in MEDIA_SUFFIXES and not Path(args.output).is_dir():
        raise InputError(
            f"a cut is a .mlw file, and {args.output} names audio; `melwire decode` takes --start too"
        )
    if args.end is not None and args.end <= args.start:
        raise InputError(f"--end is {args.end:g} s, which is not after the start; give a later time")
    return convert(
        args, Cutting(args.start, args.duration, args.end, chosen_model(read_settings("cut", args)))
    )
