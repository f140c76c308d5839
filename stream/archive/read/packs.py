"""Finds each stream's model among several packs."""

from collections.abc import Callable, Iterable

from ....codec.errors import BitstreamError
from ....codec.packets import CodecModel, StreamInfo

GetModel = Callable[[StreamInfo], CodecModel]


def first_that_fits(choices: Iterable[GetModel]) -> GetModel:
    *others, last = choices

    def get_model(info: StreamInfo) -> CodecModel:
        for choice in others:
            try:
                return choice(info)
            except BitstreamError:  # it is another model
                continue
        return last(info)

    return get_model
