"""The library's messages name keyword arguments. A command shows them as its flags."""

import re

_ARGUMENT = re.compile(r"`([a-z][a-z0-9_]*)=([^`]*)`")
_OTHER_NAMES = {"sample_rate": "rate", "tags": "tag"}


def as_flags(message: str) -> str:
    """Turn `ca_file=` into --ca-file, `model=DIR` into --model DIR, and `pace=False` into --no-pace."""
    return _ARGUMENT.sub(_flag, message)


def _flag(argument: re.Match[str]) -> str:
    name, value = _OTHER_NAMES.get(argument[1], argument[1]).replace("_", "-"), argument[2].strip('"')
    if value == "False":
        return f"--no-{name}"
    if value.startswith("-") and value != "-":  # which would be taken for a flag of its own
        return f"--{name}={value}"
    return f"--{name}" if value in ("", "True") else f"--{name} {value}"
