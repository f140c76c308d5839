"""A path, or "-" for a standard stream."""

import os

PathOrDash = str | os.PathLike[str]


def is_dash(path: PathOrDash) -> bool:
    return os.fspath(path) == "-"
