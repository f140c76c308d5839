"""How a recorder fetches a node's model pack, a piece at a time. A message is a line of JSON, and bytes."""

import json
import re
from dataclasses import dataclass

from ...codec.errors import BitstreamError
from .control import pack_json

MAX_PIECE_BYTES = 1 << 17
_MODEL_ID = re.compile("[0-9a-f]{16}")


@dataclass(frozen=True)
class PackMessage:
    """Without a `file` it is a node's offer, or a recorder's last word: it has the pack, or a `refusal`.

    With one it is a recorder's request for the bytes from `offset` on, or some of those from a node.
    """

    model: str
    file: str = ""
    offset: int = 0
    is_last: bool = False  # the file ends with this piece
    refusal: str = ""
    data: bytes = b""

    def pack(self) -> bytes:
        return (
            pack_json({key: value for key, value in vars(self).items() if value and key != "data"})
            + b"\n"
            + self.data
        )


def unpack_pack_message(payload: bytes) -> PackMessage:
    header, _, data = payload.partition(b"\n")
    try:
        message = PackMessage(**json.loads(header), data=data)
        kinds = [type(value) for value in vars(message).values()]
        if (
            kinds == [str, str, int, bool, str, bytes]
            and _MODEL_ID.fullmatch(message.model)
            and message.offset >= 0
        ):
            return message
    except (ValueError, TypeError, RecursionError):
        pass
    raise BitstreamError("a message about a pack is malformed")
