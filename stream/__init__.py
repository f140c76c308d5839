"""Live audio: sources, stages and sinks, joined by bounded queues, in one process or through MQTT."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..audio.pcm import RawFormat as RawFormat
    from ..config.broker import BrokerSettings as BrokerSettings
    from .archive.read.archive import Archive as Archive
    from .archive.write.recorder import Recorder as Recorder
    from .blocks import Block as Block
    from .io.microphone import read_card as read_card
    from .io.sinks import FileSink as FileSink
    from .io.sources import read_audio as read_audio
    from .io.speaker import CardSink as CardSink
    from .io.url_source import read_url as read_url
    from .mixing import Mixer as Mixer
    from .node.sender import Sender as Sender
    from .pipeline import Pipeline as Pipeline
    from .queues import Queue as Queue
    from .receiver import Receiver as Receiver
    from .stages.branch import Branch as Branch
    from .stages.detection import Detect as Detect
    from .stages.event_sink import EventSink as EventSink
    from .stages.features import LogMel as LogMel
    from .stages.features import Resample as Resample
    from .stages.features import Windows as Windows
    from .transport.base import BrokerError as BrokerError
    from .transport.local import LocalBroker as LocalBroker

# Imported on first use, so that the file commands do not load asyncio.
_HOMES = {
    "Archive": ".archive.read.archive",
    "Block": ".blocks",
    "Branch": ".stages.branch",
    "BrokerError": ".transport.base",
    "BrokerSettings": "..config.broker",
    "CardSink": ".io.speaker",
    "Detect": ".stages.detection",
    "EventSink": ".stages.event_sink",
    "FileSink": ".io.sinks",
    "LocalBroker": ".transport.local",
    "LogMel": ".stages.features",
    "Mixer": ".mixing",
    "Pipeline": ".pipeline",
    "Queue": ".queues",
    "RawFormat": "..audio.pcm",
    "Receiver": ".receiver",
    "Recorder": ".archive.write.recorder",
    "Resample": ".stages.features",
    "Sender": ".node.sender",
    "Windows": ".stages.features",
    "read_audio": ".io.sources",
    "read_card": ".io.microphone",
    "read_url": ".io.url_source",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name], __name__), name)
