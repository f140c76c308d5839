"""melwire learn EXAMPLES OUT"""

import argparse
import contextlib
import shlex
from collections import Counter
from pathlib import Path

from ..audio.source import ByteSource
from ..codec.errors import InputError, MelwireError
from ..config.wording import as_flags
from ..detect.learning import BACKGROUND, Example, example_of, learn, read_levels
from ..detect.sound_files import SoundFile, sound_files
from ..models import ModelChoice
from ..storage.atomic import create_file
from .flags import add_settings, chosen_model, read_settings
from .progress import EXIT_DAMAGED, Progress, print_json, print_line, say

_FEWEST_FILES = 2  # one to hold out, and one to learn from
_MOST_LABELS = 200


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "examples",
        metavar="EXAMPLES",
        type=Path,
        help=f"a folder with a folder of recordings for each label; those in `{BACKGROUND}` give no events",
    )
    parser.add_argument("out", metavar="OUT", type=Path, help="the detector's file, such as yard.npz")
    parser.add_argument("-f", "--force", action="store_true", help="replace OUT if it exists")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    add_settings(parser, "learn")


def run(args: argparse.Namespace) -> int:
    model = chosen_model(read_settings("learn", args))
    with create_file(args.out, force=args.force) as file:
        examples, left_out = _read_examples(args.examples, model)
        detector, guesses = learn(args.out.stem, examples)
        detector.save(file)
    files = Counter(example.label for example in examples)
    right = Counter(guess for example, guess in zip(examples, guesses, strict=True) if guess == example.label)
    mistakes = [
        (example, guess) for example, guess in zip(examples, guesses, strict=True) if guess != example.label
    ]
    if args.json:
        print_json(
            {
                "output": str(args.out),
                "files": len(examples),
                "accuracy": round(right.total() / len(examples), 4),
                "labels": {label: {"files": count, "right": right[label]} for label, count in files.items()},
                "mistakes": [
                    {"file": one.name, "label": one.label, "taken_for": guess} for one, guess in mistakes
                ],
                "left_out": left_out,
            }
        )
    else:
        for label, count in files.items():
            wrong = Counter(guess for example, guess in mistakes if example.label == label)
            others = "".join(f"; {times} taken for {guess}" for guess, times in wrong.most_common(3))
            print_line(f"{label:<{max(map(len, files))}}  {right[label]} of {count} right{others}")
        total = len(examples)
        print_line(f"accuracy on held-out files: {right.total() / total:.0%} ({right.total()} of {total})")
        if BACKGROUND not in files:
            say(f"other sounds may be taken for these; put some in {args.examples / BACKGROUND}")
        say(f"use it with: melwire detect IN --detector {shlex.quote(str(args.out))}")
    return EXIT_DAMAGED if left_out else 0


def _read_examples(folder: Path, model: ModelChoice) -> tuple[list[Example], list[str]]:
    """Return them, and the files that cannot be used."""
    layout = "give a folder that has a folder of recordings for each label"
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; {layout}")
    homes = [
        home
        for home in sorted(folder.iterdir())
        if home.is_dir() and not home.name.startswith((".", "__MACOSX"))
    ]
    labels = {home: BACKGROUND if home.name.lower() == BACKGROUND else home.name for home in homes}
    if not 2 <= len(set(labels.values())) <= _MOST_LABELS:
        raise InputError(
            f"{folder} has {len(homes)} folder(s); {layout}, 2 to {_MOST_LABELS} with any `{BACKGROUND}`"
        )
    examples, left_out = [], []

    def leave_out(path: Path, reason: object) -> None:
        left_out.append(str(path))
        say(f"melwire: {path} is left out: {as_flags(str(reason))}")

    paths = [(label, path) for home, label in labels.items() for path in sound_files(home, leave_out)]
    with Progress(len(paths)) as progress:
        for label, path in paths:
            try:
                examples.append(_read_example(path, label, model))
            except (MelwireError, OSError) as error:
                leave_out(path, error)
            progress.advance()
    counts = Counter(example.label for example in examples)
    for home, label in labels.items():
        if counts[label] < (fewest := 1 if label == BACKGROUND else _FEWEST_FILES):
            raise InputError(
                f"{home} has {counts[label]} usable recording(s); give {fewest} or more, or remove it"
            )
    return examples, left_out


def _read_example(path: Path, label: str, model: ModelChoice) -> Example:
    with (
        ByteSource.open(path.absolute()) as source,
        contextlib.closing(SoundFile(source, model, audio=False, frames=True)) as file,
    ):
        example = example_of(str(path), label, read_levels(file))
    if label != BACKGROUND and not len(example.sounding):
        raise InputError("it is silent")
    return example
