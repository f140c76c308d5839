"""Lists the public surface of the Melwire that is installed. write.py keeps a release's."""

import argparse
import contextlib
import importlib
import inspect
import io
import json
import pkgutil
import re
import shutil

import soundfile

from melwire.cli.main import main

from ..stream.rig import RATE, parser_of, voice

MODULES = ("melwire", "melwire.stream", "melwire.models", "melwire.models.plugins")
_UNDOCUMENTED = {"melwire.models.model_for"}
# What the manual shows beyond the modules' `__all__`.
_MEMBERS = {
    "melwire": "open",
    "melwire.Encoder": "push flush",
    "melwire.Decoder": "push flush push_many",
    "melwire.PacketEncoder": "push flush",
    "melwire.PacketDecoder": "decode conceal",
    "melwire.stream.Archive": "nodes coverage gaps read blocks source",
    "melwire.stream.Pipeline": "run",
    "melwire.stream.Recorder": "run",
}


def resolve(dotted):
    return pkgutil.resolve_name(dotted)


def parameters(function):
    """Return the names that can be given by position, in order, all names, and the required ones."""
    given = [one for one in inspect.signature(function).parameters.values() if not str(one).startswith("*")]
    return {
        "positional": [one.name for one in given if one.kind is not one.KEYWORD_ONLY],
        "named": [one.name for one in given],
        "required": [one.name for one in given if one.default is one.empty],
    }


def python_names():
    """Return each exported name, with its parameters unless it is an exception or a protocol."""
    names = {}
    for dotted in (
        f"{module}.{name}" for module in MODULES for name in importlib.import_module(module).__all__
    ):
        if dotted not in _UNDOCUMENTED:
            is_called = not dotted.endswith(("Error", "Warning", ".DecoderPlugin", ".Stream"))
            names[dotted] = parameters(resolve(dotted)) if is_called else None
    for dotted in (f"{owner}.{name}" for owner, members in _MEMBERS.items() for name in members.split()):
        names[dotted] = parameters(resolve(dotted))
    return names


def _flags_of(parser, words):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, child in action.choices.items():
                if len(words) > 1 or name == words[0]:
                    yield from _flags_of(child, [*words, name])
        for flag in action.option_strings:
            yield " ".join([*words[1:], flag]) + " VALUE" * (action.nargs != 0)


def flags():
    """Return lines such as "encode --bitrate VALUE" and "models import --name VALUE"."""
    (commands,) = (action.choices for action in parser_of("--help")._actions if action.choices)
    return sorted({line for command in commands for line in _flags_of(parser_of(command), [command])})


def key_paths(value, path=""):
    """Return the path of every key in a JSON value, such as "damage[].reason"."""
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, f"{path}[]")}
    if not isinstance(value, dict):
        return set()
    return {found for key in value for found in (f"{path}.{key}", *key_paths(value[key], f"{path}.{key}"))}


def file_commands(folder, stored):
    """Return the exit status and the JSON keys of the file commands, on good and bad input."""
    (folder / "tree").mkdir()
    soundfile.write(folder / "tree/talk.wav", voice(0.3), RATE)
    (folder / "tree/broken.wav").write_bytes(b"RIFF")
    (folder / "tree/notes.txt").write_text("not audio")
    shutil.copy(stored / "files/speech.mlw", folder / "good.mlw")
    damaged = bytearray((folder / "good.mlw").read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (folder / "damaged.mlw").write_bytes(damaged)
    found = {}
    for line in (
        "encode tree/talk.wav talk.mlw",
        "encode tree coded -j 1",
        "decode good.mlw good.wav",
        "decode damaged.mlw damaged.wav",
        "strip good.mlw base.mlw",
        "info good.mlw",
        "info damaged.mlw",
        "verify good.mlw damaged.mlw",
        "verify tree/notes.txt",
        "compare tree/talk.wav talk.mlw",
    ):
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
            status = main([*line.split(), "--json"])
        found[line] = {"status": status, "keys": sorted(key_paths(json.loads(printed.getvalue())))}
    return found


def export_keys(folder, stored):
    """Return the JSON keys of an export that has gaps."""
    archive = shutil.copytree(stored / "archive", folder / "archive")
    span = ("--from", "2025-06-15T15:06:40Z", "--to", "2025-06-15T15:06:52Z")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        assert main(["export", str(archive), *span, str(folder / "span.wav"), "--json"]) == 0
    return sorted(key_paths(json.loads(printed.getvalue())))


def metric_names(text):
    return sorted(set(re.findall(r"^# TYPE (.+)$", text, re.MULTILINE)))
