"""melwire archive list|check|retime|rename|remove DIR"""

import argparse

from . import archive_check, archive_edit, archive_list
from .archive_options import add_folder

_ACTIONS = {
    "list": ("show nodes, recordings, their source files, coverage and sizes", archive_list),
    "check": ("verify the archive, or say which files of a card are safe to wipe", archive_check),
    "retime": ("move recordings in time, after a wrong clock", archive_edit),
    "rename": ("move recordings to another node's name", archive_edit),
    "remove": ("delete recordings, or a span of time", archive_edit),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", dest="action", required=True)
    for name, (summary, module) in _ACTIONS.items():
        action = actions.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        add_folder(action)
        module.add_arguments(action, name)
        action.add_argument("--json", action="store_true", help="print the whole report on stdout")


def run(args: argparse.Namespace) -> int:
    return int(_ACTIONS[args.action][1].run(args))
