"""A loaded pack of the MDCT codec: libmelwire's model, and the choice of an engine for each stream."""

import hashlib
from functools import cached_property

import numpy as np

from ..codec.errors import ModelError
from ..codec.mdct import _kernel
from ..codec.mdct import geometry as g
from ..codec.mdct.sizes import Sizes
from ..codec.mdct.streams import MdctDecoder, MdctEncoder
from ..codec.packets import EncoderSettings, Output, StreamInfo, check_model
from ..codec.types import Floats
from .flat import flat_weights, read_sizes
from .packs import Pack

# Unless a device is named, the built-in engine takes packets of up to so many frames. A call to OpenVINO
# costs about five frames' work before it has done any.
_BUILT_IN_ENCODING_FRAMES, _BUILT_IN_DECODING_FRAMES = 4, 5


def load_library_model(pack: Pack) -> _kernel.Model:
    flat = flat_weights(pack)
    try:
        return _kernel.Model(flat)
    except ModelError:
        raise ModelError(
            f"{pack.folder} has tables, graphs or sizes that do not fit each other; make the pack again"
        ) from None


def known_answer(model: _kernel.Model, sizes: Sizes) -> str:
    """Parse a fixed payload through every integer layer and table, and hash what comes out."""
    frames, channels = 3, 2
    records = (np.arange(frames * channels * g.RECORD) * 7 % 11 // 4 - 1).reshape(frames, channels, -1)
    records[:, :, :4] = [
        [[70 + frame - 2 * side, -100, 16, g.MAX_BINS] for side in range(2)] for frame in range(frames)
    ]
    if sizes.limiter:
        records[:, :, g.CEILING] = 30
    if sizes.pitch:
        records[:, :, g.PITCH] = 101 + 7 * np.arange(frames)[:, None]
    coder = _kernel.Coder(model, channels, g.MAX_BINS, frames)
    payload = coder.encode(records.astype(np.int16).tobytes())
    coder.reset()
    base_bytes = int(coder.parse(payload, frames)[1])
    coder.reset()
    # A base layer that is sound, then arbitrary bytes for the detail.
    parsed = coder.parse(
        (payload + bytes(3))[: base_bytes + 3] + hashlib.shake_128(b"melwire").digest(2048), frames
    )
    return hashlib.sha256(payload + parsed[3] + parsed[4]).hexdigest()[:16]


class MdctModel:
    """The CodecModel of the MDCT codec."""

    has_latents_per_frame = True

    def __init__(self, pack: Pack, device: str | None, precision: str | None) -> None:
        self.pack, self._device, self._precision = pack, device or "CPU", precision
        self._is_device_named = bool(device or precision)
        self.name, self.model_id = pack.name, pack.model_id
        self.band_centres_hz: Floats = (g.FINE_CENTRES * g.BIN_HZ).astype(np.float32)
        self.sizes, self.library = read_sizes(pack), load_library_model(pack)
        if known_answer(self.library, self.sizes) != pack.manifest.get("known_answer"):
            raise ModelError(
                f"this build of Melwire gets {pack.name}'s known answer wrong, so it would corrupt streams; "
                "reinstall it, without compiler flags of your own"
            )
        if self._device != "CPU" or precision is not None:
            from .runtime import check_device

            check_device(self._device, precision)

    @cached_property
    def _openvino(self) -> "_kernel.Networks":
        from .mdct_graphs import OpenVinoNetworks  # here, since many streams never need OpenVINO

        return OpenVinoNetworks(self.pack, self.sizes, self._device, self._precision)

    def networks(self, prefers_built_in: bool) -> "_kernel.Networks":
        return None if prefers_built_in and not self._is_device_named else self._openvino

    def _least_frames(self, info: StreamInfo) -> int:
        """A graph always runs a whole packet, so the built-in engine takes a mostly empty last one."""
        return 0 if self._is_device_named else info.packet_frames // 2

    def packet_encoder(self, sample_rate: int, channels: int, settings: EncoderSettings) -> MdctEncoder:
        info = settings.stream_info(sample_rate, channels, self.model_id, g.MAX_BINS)
        networks = self.networks(info.packet_frames <= _BUILT_IN_ENCODING_FRAMES)
        library = _kernel.Encoder(self.library, info, networks, self._least_frames(info))
        return MdctEncoder(library, info, settings)

    def packet_decoder(
        self, info: StreamInfo, output: Output = "audio", with_frames: bool = True
    ) -> MdctDecoder:
        check_model(info, self)
        networks = (
            None if output == "latents" else self.networks(info.packet_frames <= _BUILT_IN_DECODING_FRAMES)
        )
        library = _kernel.Decoder(self.library, info, networks, self._least_frames(info))
        return MdctDecoder(library, info, output, with_frames)
