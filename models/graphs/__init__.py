"""Stream OpenVINO graphs that were exported for whole clips."""

from .graph import CannotStreamError, Family, Graph, shape_text
from .open_graph import open_graph

__all__ = ["CannotStreamError", "Family", "Graph", "open_graph", "shape_text"]
