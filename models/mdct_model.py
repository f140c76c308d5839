"""A loaded pack of the MDCT codec."""

import hashlib
import threading
from dataclasses import asdict, astuple
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..codec.errors import ModelError
from ..codec.mdct import _kernel
from ..codec.mdct import geometry as g
from ..codec.mdct.decoder import MdctDecoder
from ..codec.mdct.encoder import MdctEncoder
from ..codec.mdct.frames import FrameStream
from ..codec.mdct.networks import NetworkPool
from ..codec.mdct.reading import Reader
from ..codec.mdct.sizes import Sizes
from ..codec.packets import EncoderSettings, Output, StreamInfo, check_model
from ..codec.types import Floats
from .packs import Pack

if TYPE_CHECKING:
    from .mdct_graphs import BoundNetwork

# The integer path's files: the layers, one after another, and the frequency tables.
INTEGER_FILES = {"weights.bin": "i1", "steps.bin": "<i4", "biases.bin": "<i4", "tables.bin": "<u4"}
CONCEALMENT_GRAPH = "gaps.xml"  # without it, a gap repeats the last spectrum and fades evenly
# A model's id covers only these, so its encoder and its concealment can improve and orphan no file.
DECODING_FILES = [*INTEGER_FILES, "decoder.xml", "decoder.bin"]
_KEPT_READERS = 16  # of shapes that no stream uses any more


def known_answer(tables: "_kernel.Tables", sizes: Sizes) -> str:
    """Parse a fixed payload through every integer layer and table, and hash what comes out."""
    frames, channels, digest = 3, 2, hashlib.sha256()
    coder = _kernel.new_coder(tables, channels, g.MAX_BINS, frames)
    records = (
        (np.arange(frames * channels * g.RECORD) * 7 % 11 // 4 - 1)
        .astype(np.int16)
        .reshape(frames, channels, -1)
    )
    records[:, :, :4] = [
        [[70 + frame - 2 * side, -100, 16, g.MAX_BINS] for side in range(2)] for frame in range(frames)
    ]
    if sizes.limiter:
        records[:, :, g.CEILING] = 30
    if sizes.pitch:
        records[:, :, g.PITCH] = 101 + 7 * np.arange(frames)[:, None]
    out = np.zeros(frames * channels * g.MAX_BINS, np.uint8)
    size = _kernel.encode(coder, frames, records, None, np.zeros(len(out), np.float32), out)
    digest.update(out[:size].tobytes())
    # A base layer that is sound, then arbitrary bytes for the detail.
    parsed = _kernel.decode(coder, frames, out[:size].tobytes(), records, False)
    payload = out[: int(parsed[1] if parsed else 0) + 3].tobytes() + hashlib.shake_128(b"melwire").digest(
        2048
    )
    _kernel.decode(coder, frames, payload, records, True)
    for part in _kernel.bin_symbols(coder):
        digest.update(part)
    return digest.hexdigest()[:16]


def read_sizes(pack: Pack) -> Sizes:
    stated = pack.manifest.get("sizes", {})
    kinds = {name: type(value) for name, value in asdict(Sizes()).items()}
    if not isinstance(stated, dict) or any(
        type(value) is not kinds.get(name) for name, value in stated.items()
    ):
        raise ModelError(f"{pack.folder} has sizes or tools that this Melwire does not know; upgrade Melwire")
    return Sizes(**stated)


def load_tables(pack: Pack) -> "_kernel.Tables":
    try:
        return _kernel.new_tables(
            astuple(read_sizes(pack)),
            *(np.fromfile(pack.path(name), kind) for name, kind in INTEGER_FILES.items()),
        )
    except (ValueError, OverflowError) as error:
        raise ModelError(
            f"{pack.folder} has unusable integer tables: {error}; make the pack again"
        ) from error


class MdctModel:
    """The CodecModel of the MDCT codec. Graphs are compiled when first needed, once for each shape."""

    has_latents_per_frame = True

    def __init__(self, pack: Pack, device: str, precision: str | None) -> None:
        self._pack, self._device, self._precision = pack, device, precision
        self.name, self.model_id = pack.name, pack.model_id
        self.band_centres_hz: Floats = (g.FINE_CENTRES * g.BIN_HZ).astype(np.float32)
        self.sizes, self.tables = read_sizes(pack), load_tables(pack)
        if known_answer(self.tables, self.sizes) != pack.manifest.get("known_answer"):
            raise ModelError(
                f"this build of Melwire gets {pack.name}'s known answer wrong, so it would corrupt streams; "
                "reinstall it, without compiler flags of your own"
            )
        if device != "CPU" or precision is not None:
            from .runtime import check_device

            check_device(device, precision)
        self._compiled: dict[tuple[str, int, int, range], Any] = {}
        self.pool = cache(partial(NetworkPool, self))
        self.reader = lru_cache(_KEPT_READERS)(partial(Reader, self))
        self._concealer: Any = None
        self._lock = threading.Lock()

    def float_network(
        self, name: str, frames: int, channels: int, omitted: range = range(0)
    ) -> "BoundNetwork":
        from .graph_cache import cached  # here, since reading latents alone needs no OpenVINO
        from .mdct_graphs import BoundNetwork, compile_network

        with self._lock:
            if (key := (name, frames, channels, omitted)) not in self._compiled:
                self._pack.path(f"{name}.bin")
                xml, where = self._pack.path(f"{name}.xml"), (self._device, self._precision)
                self._compiled[key] = cached(
                    f"{self._pack.digest} {key}",
                    *where,
                    partial(compile_network, xml, self.sizes, frames, channels, omitted, *where),
                )
            return BoundNetwork(self._compiled[key])

    def gap_gains(self, history: Floats) -> Floats | None:
        if CONCEALMENT_GRAPH not in self._pack.manifest["files"]:
            return None
        from .graph_cache import cached
        from .mdct_graphs import compile_concealer

        with self._lock:
            if self._concealer is None:
                self._pack.path("gaps.bin")  # raises unless the manifest vouches for it
                compile_ = partial(compile_concealer, self._pack.path(CONCEALMENT_GRAPH))
                compiled = cached(f"{self._pack.digest} gaps", "CPU", None, compile_)
                self._concealer = compiled.create_infer_request()
            gains: Floats = self._concealer.infer(history[None])[0][0]
        return gains

    def packet_encoder(self, sample_rate: int, channels: int, settings: EncoderSettings) -> MdctEncoder:
        info = settings.stream_info(sample_rate, channels, self.model_id, g.MAX_BINS)
        return MdctEncoder(self, info, settings)

    def packet_decoder(self, info: StreamInfo, output: Output = "audio") -> MdctDecoder:
        check_model(info, self)
        return MdctDecoder(self, info, output)

    def frame_stream(self, channels: int) -> FrameStream:
        return FrameStream(self, channels)
