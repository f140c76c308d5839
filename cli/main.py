"""The `melwire` command. Each subcommand's module is imported only when it runs, to start quickly.

A module offers `add_arguments(parser)` and `run(args) -> int`.
"""

import argparse
import atexit
import contextlib
import gc
import importlib
import io
import os
import sys
from pathlib import Path

from ..config.wording import as_flags

COMMANDS = {
    "encode": "turn audio files into .mlw",
    "decode": "turn .mlw into audio, frames or a picture",
    "play": "play .mlw files and folders",
    "info": "describe a .mlw file",
    "verify": "check a .mlw file's checksums",
    "strip": "drop a .mlw file's detail layer",
    "cut": "cut a part from a .mlw file, without re-encoding",
    "tag": "show and edit tags, covers and chapters",
    "compare": "measure and draw the difference between two recordings",
    "send": "stream a source to an MQTT broker",
    "receive": "decode the stream of one node, or mix several",
    "intercom": "talk with other nodes, both ways",
    "record": "archive every node's stream",
    "export": "cut a span of time from an archive",
    "archive": "list, check and correct an archive",
    "detect": "find events in files, archives or live audio",
    "learn": "make a detector from folders of examples",
    "nodes": "list the nodes on a broker",
    "monitor": "serve a web page of every node's sound and health",
    "models": "list, inspect and import models",
    "train": "train a model on a folder of audio",
    "doctor": "check that this machine can run Melwire",
    "demo": "code a short clip and show the result",
}
EXIT_ERROR, EXIT_INTERRUPTED, EXIT_BROKEN_PIPE = 1, 130, 141
_REUSED_BLOCK_BYTES = 1 << 23


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="melwire", description="A streaming neural audio codec.")
    parser.add_argument("--version", action="store_true", help="print the version")
    commands = parser.add_subparsers(metavar="COMMAND")
    for name in [chosen] if chosen in COMMANDS else COMMANDS:
        summary = COMMANDS[name]
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == chosen:
            module = importlib.import_module(f".{name}", __package__)
            module.add_arguments(command)
            command.set_defaults(run_command=module.run)
    return parser


def _start_process() -> argparse.ArgumentParser:
    """Make the choices that belong to a whole process, and so not to a library."""
    with contextlib.suppress(RuntimeError):  # there is no home
        caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        os.environ.setdefault("MELWIRE_CACHE_DIR", str(caches / "melwire"))
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # for a tag that the locale cannot show
    # Once it has freed a block this large, glibc reuses smaller ones, and does not map each afresh.
    bytes(_REUSED_BLOCK_BYTES)
    # Modules last as long as the process, so keep the collector from searching them, now and at exit.
    gc.disable()
    parser = _parser(sys.argv[1] if sys.argv[1:] else None)
    gc.freeze()
    gc.enable()
    atexit.register(gc.freeze)
    return parser


def main(argv: list[str] | None = None) -> int:
    from ..codec.errors import MelwireError

    # Nothing here multiplies large matrices in numpy, and idle BLAS threads spin at start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        parser = _start_process() if argv is None else _parser(argv[0] if argv else None)
        args = parser.parse_args(argv)
        if args.version:
            from importlib.metadata import version

            print(f"melwire {version('melwire')}")
            return 0
        if "run_command" not in args:
            parser.print_help()
            return 0
        return int(args.run_command(args))
    except MelwireError as error:
        print(f"melwire: {as_flags(str(error))}", file=sys.stderr)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would flush and fail again
        return EXIT_BROKEN_PIPE
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"melwire: {place}{error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return EXIT_ERROR
