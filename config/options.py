"""How a setting is declared and checked. One declaration serves Python, flags, environment and TOML."""

import dataclasses
import math
import numbers
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..codec.errors import InputError

_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


class Option(NamedTuple):
    kind: type  # bool, int, float, str, Path, dict for KEY=VALUE pairs, or tuple for several texts
    help: str
    metavar: str | None = None
    limits: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    pattern: tuple[str, str] | None = None  # a regular expression, and the same in words
    check: Callable[[Any], object] | None = None  # raises InputError
    secret: bool = False  # has no flag, since other users can read a process's arguments
    variable: bool = True  # False where a variable that is set for a node would do harm to other files
    names_file: Callable[[str, Path], bool] | None = None  # for text that may be a path, seen from a folder
    commas_separate: bool = True  # False for several texts that may hold commas themselves
    seen_from: Callable[[Any, Path], Any] | None = None  # anchors the paths within a value to a folder

    @property
    def allowed(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.pattern:
            return self.pattern[1]
        if self.limits:
            number = "a whole number" if self.kind is int else "a number"
            return f"{number} from {self.limits[0]:.10g} to {self.limits[1]:.10g}"
        return {bool: "true or false", Path: "a path", dict: "KEY=VALUE pairs"}.get(self.kind, "text")

    def accept(self, value: object, origin: str) -> Any:
        """Return `value`, which may be text, as this option's kind; `origin` names it in an error."""
        if isinstance(value, str) and not value:
            raise InputError(f"{origin} is empty; give {self.allowed}, or leave it out")
        try:
            converted = self._convert(value)
        except (ValueError, KeyError, OverflowError):
            shown = "that value" if self.secret else repr(value)
            raise InputError(f"{origin}: {shown} is not allowed; give {self.allowed}") from None
        try:
            if self.check:
                self.check(converted)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
        return converted

    def _convert(self, value: object) -> object:
        if self.kind is bool:
            return _TRUTHS[str(value).strip().lower()]
        if self.kind is dict:
            return _pairs(value)
        if self.kind is tuple:
            items = value if isinstance(value, list | tuple) else [value]
            one = self._replace(kind=str)
            splits = -1 if self.commas_separate else 0
            texts = [
                str(one._convert(part.strip())) for item in items for part in str(item).split(",", splits)
            ]
            return tuple(dict.fromkeys(texts))
        if isinstance(value, bool) or not isinstance(value, str | numbers.Real | os.PathLike):
            raise ValueError
        text = os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
        if self.limits:
            number = float(text)
            if not self.limits[0] <= number <= self.limits[1] or (self.kind is int and math.modf(number)[0]):
                raise ValueError
            return self.kind(number)
        unlisted = self.choices and text not in self.choices
        if not text or "\0" in text or unlisted or (self.pattern and not re.fullmatch(self.pattern[0], text)):
            raise ValueError
        return self.kind(text)


def _pairs(value: object) -> dict[str, str]:
    if isinstance(value, str):
        value = value.split(",")
    if isinstance(value, list):
        value = dict(str(pair).split("=", 1) for pair in value)
    if not isinstance(value, dict) or any(isinstance(item, dict | list) for item in value.values()):
        raise ValueError
    return {str(key): str(item) for key, item in value.items()}


def setting(default: Any, kind: type, help: str, metavar: str | None = None, **rules: Any) -> Any:
    """Declare a field of a `Settings` class; `rules` are the rest of `Option`."""
    return use(Option(kind, help, metavar, **rules), default)


def use(option: Option, default: Any = None, **changes: Any) -> Any:
    """Declare a field from an option that several commands share, with what differs here."""
    option = option._replace(**changes)
    if option.kind is dict:
        return dataclasses.field(default_factory=dict, metadata={"option": option})
    return dataclasses.field(default=default, repr=not option.secret, metadata={"option": option})


@dataclass(frozen=True)
class Settings:
    """A group of settings, each checked when the group is made."""

    def __post_init__(self) -> None:
        for name, option in self.options().items():
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, option.accept(value, name))

    @classmethod
    def options(cls) -> dict[str, Option]:
        return {field.name: field.metadata["option"] for field in dataclasses.fields(cls)}
