"""Makes a command's flags from its settings, and reads them back."""

import argparse
import dataclasses
import os

from ..codec.errors import InputError
from ..config.common import ModelSettings
from ..config.loading import Values, flag_name, gather, groups_of, pick
from ..config.wording import as_flags
from ..models import ModelChoice

_TITLES = {"BrokerSettings": "broker", "ModelSettings": "model"}


def add_settings(parser: argparse.ArgumentParser, command: str, positional: str = "") -> None:
    """Add --config, and a flag for each of the command's settings but the one that is `positional`."""
    parser.add_argument(
        "--config",
        metavar="FILE.toml",
        help="a file of settings; flags beat variables such as MELWIRE_MODEL, which beat this file",
    )
    for group in groups_of(command):
        place = parser.add_argument_group(title) if (title := _TITLES.get(group.__name__)) else parser
        for field in dataclasses.fields(group):
            # Values stay text, and absent flags stay None, so that `gather` can check and rank them.
            option, flag = field.metadata["option"], flag_name(field.name)
            help = as_flags(option.help).replace("%", "%%")
            if field.name == positional:
                place.add_argument(field.name, nargs="?", metavar=field.name.upper(), help=help)
            elif option.kind is bool:
                place.add_argument(flag, action=argparse.BooleanOptionalAction, help=help)
            elif not option.secret:
                if field.default not in (None, (), dataclasses.MISSING):
                    help += f" (default: {field.default})"
                action = "append" if option.kind in (dict, tuple) or field.name == "model" else "store"
                place.add_argument(flag, action=action, metavar=option.metavar, help=help)


def read_settings(command: str, args: argparse.Namespace, positional: str = "") -> Values:
    """Return what the flags, the variables, the file and its preset give; `pick` adds the defaults."""
    *other_models, model = getattr(args, "model", None) or [None]  # the last encodes, and all decode
    values = gather(command, vars(args) | {"model": model}, os.environ)
    if other_models:
        values["other_models"] = tuple(other_models)
    if positional and positional not in values:
        raise InputError(f"{positional.upper()} is missing; see `melwire {command} --help`")
    return values


def chosen_model(values: Values, *, strict: bool = False) -> ModelChoice:
    """Unless `strict`, the model is a preference: a stream of a bundled model is decoded by that one."""
    settings = pick(ModelSettings, values)
    return ModelChoice(
        settings.model,
        settings.device and settings.device.upper(),
        settings.precision,
        strict,
        values.get("other_models", ()),
    )
