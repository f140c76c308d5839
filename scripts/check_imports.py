"""Check the layout's import rules, which docs/architecture.md explains. Exits 1 if one is broken."""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

_BELOW_FILES = {"codec", "models", "audio", "config", "storage"}
MAY_IMPORT = {
    "codec": set(),
    "models": {"codec"},
    "storage": {"codec.errors"},
    "audio": {"codec.attachments", "codec.errors", "codec.types", "storage"},
    "config": {"codec.errors"},
    "files": _BELOW_FILES,
    "detect": {*_BELOW_FILES, "files"},
    "stream": {*_BELOW_FILES, "files", "detect"},
    "monitor": {*_BELOW_FILES, "files", "detect", "stream"},
    "training": {"codec", "models", "audio", "storage"},
    "cli": {*_BELOW_FILES, "files", "detect", "stream", "monitor", "training"},
}
ONLY_IN = {"torch": "training/", "diffusers": "training/", "openvino": "models/runtime.py"}
NOT_IN = {
    "codec": {"asyncio", "datetime", "io", "os", "pathlib", "socket", "soundfile", "subprocess", "time"},
    "audio": {"asyncio"},
    "files": {"asyncio"},
    "detect": {"asyncio"},
}


def imports(path: Path, place: Path) -> Iterator[tuple[int, str]]:
    """Yield each import's line and dotted name; those of the project start with "melwire."."""
    package = ["melwire", *(place.parts[1:-1] if place.parts[0] == "api" else place.parts[:-1])]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = package[: len(package) - node.level + 1] if node.level else []
            for alias in node.names:
                yield node.lineno, ".".join(filter(None, [*base, node.module, alias.name]))


def is_allowed(place: Path, name: str) -> bool:
    folder, (top, _, rest) = place.parts[0], name.partition(".")
    if top == "melwire":
        if folder == "api":  # its own modules stand at the top of the package
            return rest.partition(".")[0] != "training"
        return any(f"{rest}.".startswith(f"{allowed}.") for allowed in {folder, *MAY_IMPORT[folder]})
    return place.as_posix().startswith(ONLY_IN.get(top, "")) and top not in NOT_IN.get(folder, ())


def main(root: Path) -> int:
    broken = [
        f"{path.relative_to(root)}:{line}: may not import {name}"
        for folder in [*MAY_IMPORT, "api"]
        for path in sorted((root / folder).rglob("*.py"))
        for line, name in imports(path, path.relative_to(root))
        if not is_allowed(path.relative_to(root), name)
    ]
    print("\n".join(broken) or "The import rules hold.")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1]))
