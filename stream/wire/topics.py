"""Node names, and the topics made of them."""

import re
from typing import Literal

from ...codec.errors import InputError
from ...config.common import NODE_NAME

Leaf = Literal[
    "status",
    "audio",
    "backlog",
    "ack",
    "sync",
    "set",
    "events",
    "eventbacklog",
    "eventack",
    "pack",
    "packack",
]
ANY_NODE = "+"

_NAME = re.compile(NODE_NAME[0])
_TOPIC = re.compile(rf"melwire/({NODE_NAME[0]})/([a-z]+)")


def check_node_name(name: str | None) -> str:
    if name is None:
        raise InputError("no node was named; give `node=NAME`")
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a node; give {NODE_NAME[1]}")
    return name


def topic(node: str, leaf: Leaf) -> str:
    return f"melwire/{node}/{leaf}"


def split_topic(name: str) -> tuple[str, str] | None:
    """Return the node and the leaf; None if no valid node could own the topic."""
    match = _TOPIC.fullmatch(name)
    return (match[1], match[2]) if match else None
