"""Gathers a command's settings. Flags beat the environment, which beats the file, which beats a preset."""

import pkgutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from ..codec.errors import InputError
from .common import split_raw
from .options import Option, Settings
from .text import read_text

Group = TypeVar("Group", bound=Settings)
Groups = tuple[type[Settings], ...]
Values = dict[str, Any]

# Groups go by their names here, so that a command starts without making those of the others.
_BROKER, _MODEL = "broker:BrokerSettings", "common:ModelSettings"
_SHARED = (_BROKER, _MODEL)  # these may also stand at the top of a file
COMMANDS = {
    "encode": ("files:EncodeSettings", _MODEL),
    "decode": ("files:DecodeSettings", _MODEL),
    "play": (_MODEL,),
    "info": (_MODEL,),
    "verify": (_MODEL,),
    "strip": (_MODEL,),
    "cut": (_MODEL,),
    "compare": (_MODEL,),
    "send": ("send:SourceSettings", "send:SendSettings", *_SHARED),
    "receive": ("receive:ReceiveSettings", *_SHARED),
    "intercom": ("intercom:IntercomSettings", *_SHARED),
    "record": ("record:RecordSettings", _BROKER),
    "export": (_MODEL,),
    "detect": ("detect:DetectSettings", *_SHARED),
    "learn": (_MODEL,),
    "nodes": (_BROKER,),
    "monitor": ("monitor:MonitorSettings", *_SHARED),
    "train": ("common:ModelName",),
    "doctor": _SHARED,
    "demo": (_MODEL,),
}
_PRESETS = Path(__file__).with_name("presets")
_BACKSLASH_ADVICE = "and put a path with backslashes in single quotes"
# Two ways to give one thing: either, in a higher layer, replaces both.
_RIVALS = ({"password", "password_file"}, {"token", "token_file"}, {"bitrate", "quality"})


def flag_name(key: str) -> str:
    return "--" + key.replace("_", "-")


def groups_of(command: str | None) -> Groups:
    """Return a command's groups of settings, or for None those that the top of a file may give."""
    names = COMMANDS[command] if command else _SHARED
    return tuple(pkgutil.resolve_name(f"{__package__}.{name}") for name in names)


def _options(groups: Groups) -> dict[str, Option]:
    return {name: option for group in groups for name, option in group.options().items()}


def gather(command: str, flags: Mapping[str, Any], environment: Mapping[str, str]) -> Values:
    """Return every value given for `command`, checked. `flags["config"]` may name a TOML file."""
    options = _options(groups_of(command))
    path = flags.get("config") or environment.get("MELWIRE_CONFIG")
    variables = {key: environment.get(_variable_name(key)) for key in options if options[key].variable}
    values: Values = {}
    for layer in (
        read_file(Path(path), command) if path else {},
        _accept({key: text for key, text in variables.items() if text}, options, _variable_name),
        _accept({key: flags[key] for key in options if flags.get(key) is not None}, options, flag_name),
    ):
        for rivals in _RIVALS:
            if layer.keys() & rivals:
                values = {key: value for key, value in values.items() if key not in rivals}
        values |= layer
    return _over_preset(values, command)


def from_arguments(group: type[Settings], arguments: Mapping[str, Any], preset_of: str = "") -> Values:
    """Check Python keyword arguments against `group`. `preset_of` names a command whose presets they take."""
    options = group.options()
    if preset_of:
        options["preset"] = _options(groups_of(preset_of))["preset"]
    for key in arguments.keys() - options.keys():
        raise InputError(f"{key} is not an option; {_suggest(key, options)}")
    given = {key: value for key, value in arguments.items() if value is not None}
    return _over_preset(_accept(given, options, str), preset_of)


def pick(group: type[Group], values: Values) -> Group:
    return group(**{key: values[key] for key in group.options() if key in values})


def _variable_name(key: str) -> str:
    return f"MELWIRE_{key.upper()}"


def _over_preset(values: Values, command: str) -> Values:
    if "preset" not in values:
        return values
    return read_file(_PRESETS / f"{values['preset']}.toml", command) | values


def _accept(given: Values, options: dict[str, Option], origin: Callable[[str], str]) -> Values:
    """Check one layer. RATE:CHANNELS:FORMAT in `raw` comes out as three settings."""
    values = {key: options[key].accept(value, origin(key)) for key, value in given.items()}
    if "raw" in values:
        parts = split_raw(values.pop("raw"))
        for key, text in parts.items():
            value = text if key == "raw" else options[key].accept(text, origin("raw"))
            if values.setdefault(key, value) != value:
                raise InputError(
                    f"{origin('raw')} says {value}, but {origin(key)} says {values[key]}; give only one"
                )
        if "rate" in parts:  # that spelling is complete, so a preset's channels must not show through
            values.setdefault("channels", 1)
    return values


def read_file(path: Path, command: str) -> Values:
    """Check the whole file, and return what it holds for `command`."""
    import tomllib  # most commands are run without a file

    try:
        document = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}; use plain spaces and straight quotes, {_BACKSLASH_ADVICE}"
        ) from None
    tables = {name: document.pop(name) for name in COMMANDS if isinstance(document.get(name), dict)}
    values = _read_table(path, document, None)
    sections = {name: _read_table(path, table, name) for name, table in tables.items()}
    return values | sections.get(command, {})


def _read_table(path: Path, table: Values, section: str | None) -> Values:
    def origin(key: str) -> str:
        return f"{path}: {section}.{key}" if section else f"{path}: {key}"

    options = _options(groups_of(section) + groups_of(None))
    given = {}
    for written, value in table.items():
        key = written.replace("-", "_")
        if key not in options:
            raise InputError(f"{origin(written)} is not a setting; {_advice(key, options, section)}")
        if key in given:
            raise InputError(f"{origin(written)} is given twice; remove one")
        given[key] = value
    values, folder = _accept(given, options, origin), path.parent.absolute()
    for key, value in values.items():
        option = options[key]
        if option.seen_from:
            values[key] = option.seen_from(value, folder)
        elif option.kind is Path or (option.names_file and option.names_file(value, folder)):
            values[key] = option.kind(_seen_from(folder, Path(value), origin(key)))
    return values


def _seen_from(folder: Path, path: Path, origin: str) -> Path:
    if min(str(path)) < " ":  # TOML reads the \t of "C:\temp" as a tab
        raise InputError(f"{origin}: {str(path)!r} holds a control character; remove it, {_BACKSLASH_ADVICE}")
    try:
        return folder / path.expanduser()
    except RuntimeError:
        raise InputError(f"{origin}: {path.parts[0]} has no home folder; give the whole path") from None


def _advice(key: str, allowed: Iterable[str], section: str | None) -> str:
    if homes := [f"[{name}]" for name in COMMANDS if key in _options(groups_of(name))]:
        return f"it belongs under {' or '.join(homes)}"
    return _suggest(key, allowed if section else [*allowed, *(f"[{name}]" for name in COMMANDS)])


def _suggest(key: str, allowed: Iterable[str]) -> str:
    import difflib

    near = difflib.get_close_matches(key.lower(), allowed, n=1)
    return (f"did you mean {near[0]}? " if near else "") + f"allowed here: {', '.join(allowed)}"
