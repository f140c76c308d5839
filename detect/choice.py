"""The one way to find a detector by what a user wrote."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from ..codec.errors import InputError, MelwireError, ModelError
from ..config.detect import DEFAULT_DETECTOR, split_detector
from .detector import Detector, DetectorSpec, Scorer
from .scanner import DetectorSet

GROUP = "melwire.detectors"
AnyDetector = Detector | str | os.PathLike[str]
_FORMS = "unusual, birdnet:MODEL.tflite, silero:MODEL.onnx, a .toml file, or a file from `melwire learn`"
_MODEL_SUFFIXES = (".onnx", ".tflite", ".xml", ".pb", ".pdmodel")


def open_detector(
    name: str | os.PathLike[str] = DEFAULT_DETECTOR,
    *,
    device: str = "CPU",
    precision: str | None = None,
    threads: int = 1,
) -> Detector:
    """Load NAME, NAME:FILE or FILE, and check it. A network without state runs `threads` windows at once."""
    kind, source = split_detector(name) if isinstance(name, str) else ("", Path(name))
    device = device.upper()
    if kind == "unusual":
        from .unusual import Unusual

        return Unusual(source)
    if kind == "birdnet":
        from .birdnet import BirdNet

        return BirdNet(source, device, precision, threads)
    if kind == "silero":
        from .silero import Silero

        return Silero(source, device, precision)
    if kind or source is None:
        return _open_plugin(kind, source, device, precision)
    if source.suffix.lower() == ".toml":
        from .described import DescribedModel

        return DescribedModel(source, device, precision, threads)
    if source.suffix.lower() in _MODEL_SUFFIXES:
        raise ModelError(
            f"{source} does not say what it hears; put birdnet: or silero: before it, "
            "or describe it in a .toml file"
        )
    from .learnt import LearntDetector

    return LearntDetector.load(source)


def _open_plugin(name: str, source: Path | None, device: str, precision: str | None) -> Detector:
    from importlib.metadata import entry_points

    entries = {entry.name: entry for entry in entry_points(group=GROUP)}
    if name not in entries:
        raise ModelError(f"there is no detector {name!r}; give {', '.join([*sorted(entries), _FORMS])}")
    try:
        detector = entries[name].load()(source, device, precision)
    except MelwireError:
        raise
    except Exception as error:  # other people's code
        raise ModelError(
            f"the detector {name} ({entries[name].value}) failed to load: {error!r}; repair or uninstall it"
        ) from error
    return _checked(detector)


def _checked(detector: object) -> Detector:
    if not isinstance(detector, Detector) or not isinstance(detector.spec, DetectorSpec):
        raise ModelError(
            f"{detector!r:.80} is not a detector, which has a `DetectorSpec` as `spec`, and `scorer()`"
        )
    return detector


@dataclass(frozen=True)
class DetectorChoice:
    """Detectors by name, or loaded. With names alone it can be pickled, and each process loads them once."""

    detectors: tuple[AnyDetector, ...] = (DEFAULT_DETECTOR,)
    threshold: float | None = None
    device: str = "CPU"
    precision: str | None = None
    threads: int = 1

    def load(self) -> DetectorSet:
        if not self.detectors:
            raise InputError(f"no detector was named; give {_FORMS}")
        loaded = [
            open_detector(one, device=self.device, precision=self.precision, threads=self.threads)
            if isinstance(one, str | os.PathLike)
            else _checked(one)
            for one in self.detectors
        ]
        return DetectorSet(_named_apart(loaded), self.threshold)

    def files(self) -> list[Path]:
        """Return those that the detectors are loaded from."""
        found = [
            source for one in self.detectors if isinstance(one, str) and (source := split_detector(one)[1])
        ]
        for description in [path for path in found if path.suffix.lower() == ".toml"]:
            from .described import read_description

            found += [value for value in read_description(description).values() if isinstance(value, Path)]
        return found


@lru_cache(maxsize=1)
def loaded_once(choice: DetectorChoice, run_id: str) -> DetectorSet:
    """A cluster's worker outlives a run, after which a model's file may change."""
    return choice.load()


class _Renamed:
    def __init__(self, detector: Detector, name: str) -> None:
        self._detector, self.spec = detector, replace(detector.spec, name=name)

    def scorer(self) -> Scorer:
        return self._detector.scorer()


def _named_apart(detectors: Iterable[Detector]) -> Sequence[Detector]:
    """An event's identity rests on its detector's name."""
    counts: Counter[str] = Counter()
    named = []
    for detector in detectors:
        counts[name := detector.spec.name] += 1
        named.append(detector if counts[name] == 1 else _Renamed(detector, f"{name}-{counts[name]}"))
    return named
