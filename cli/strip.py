"""`melwire strip`."""

import argparse

from ..files.stripping import Stripping
from .conversion import add_extras_argument, add_path_arguments, convert, is_companion
from .flags import add_settings, chosen_model, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_path_arguments(parser, ".mlw files, folders, or - for stdin", "a .mlw file, a folder, or -")
    add_extras_argument(parser)
    add_settings(parser, "strip")


def run(args: argparse.Namespace) -> int:
    model = chosen_model(read_settings("strip", args), strict=args.model is not None)
    return convert(args, Stripping(model), is_companion)
