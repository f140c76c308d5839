"""Finding events in audio: windows, detectors, events and their formats."""

from .choice import open_detector
from .detector import Detector, DetectorSpec, Scorer, StatelessScorer
from .events import Event

__all__ = ["Detector", "DetectorSpec", "Event", "Scorer", "StatelessScorer", "open_detector"]
