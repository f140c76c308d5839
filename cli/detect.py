"""melwire detect FILE_FOLDER_OR_ARCHIVE, and melwire detect --node NAME"""

import argparse

from ..codec.errors import InputError
from ..config.common import ModelSettings
from ..config.detect import DEFAULT_DETECTOR, DetectSettings
from ..config.loading import pick
from ..detect.choice import DetectorChoice
from ..detect.event_formats import event_format
from .conversion import positive_integer
from .flags import add_settings, read_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="*",
        metavar="IN",
        help="audio or .mlw files, - for stdin, folders or archives; with none, listen to --node",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="print only events, warnings and errors")
    where = parser.add_argument_group("cores and clusters").add_mutually_exclusive_group()
    where.add_argument("-j", "--jobs", type=positive_integer, metavar="N", help="cores to use (default: all)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")
    add_settings(parser, "detect")


def run(args: argparse.Namespace) -> int:
    values = read_settings("detect", args)
    settings, hardware = pick(DetectSettings, values), pick(ModelSettings, values)
    file_format = (
        event_format(settings.events, settings.format) if settings.events else settings.format or "table"
    )
    names = settings.detector or (DEFAULT_DETECTOR,)
    choice = DetectorChoice(names, settings.threshold, hardware.device or "CPU", hardware.precision)
    if args.inputs:
        from .detect_stored import StoredScan

        return StoredScan(args, values, choice, file_format).run()
    if not settings.node:
        raise InputError("give a file, a folder or an archive to scan, or --node NAME to listen live")
    if args.scheduler:
        raise InputError("--scheduler shares out a folder or an archive; name one, or leave it out")
    from .detect_live import listen

    return listen(values, choice, file_format, args.quiet)
