"""Files of labels, and the names that users give them by."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from ..codec.errors import InputError, ModelError
from ..config.text import read_text

_NAME_COLUMNS = ("display_name", "label", "name")


def read_labels(path: Path) -> tuple[str, ...]:
    """Read one label a line, or from a .csv file the column display_name, label or name."""
    try:
        text = read_text(path).strip()
        lines = text.split("\n")
        if path.suffix.lower() == ".csv":
            header, *rows = list(csv.reader(io.StringIO(text), skipinitialspace=True)) or [[]]
            titles = [title.strip().lower() for title in header]
            if not (columns := [titles.index(name) for name in _NAME_COLUMNS if name in titles]):
                raise ModelError(
                    f"{path} has no column of labels; call it {' or '.join(_NAME_COLUMNS)}, "
                    "with commas between the columns"
                )
            lines = ["".join(row[columns[0] : columns[0] + 1]) for row in rows]
    except (InputError, csv.Error) as error:
        raise ModelError(f"the labels cannot be read: {error}") from None
    return tuple(label for line in lines if (label := line.strip()))


def labels_named(name: str, labels: Iterable[str]) -> set[str]:
    """Find labels in any case, and BirdNET's "Turdus merula_Eurasian Blackbird" by either of its names."""
    wanted, known = name.casefold(), list(labels)
    return {label for label in known if label.casefold() == wanted} or {
        label for label in known if wanted in label.casefold().split("_", 1)
    }
