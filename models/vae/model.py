"""Load a VAE pack as a `CodecModel`."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np

from ...codec.errors import ModelError
from ...codec.packets import EncoderSettings, Output, StreamInfo, check_model
from ...codec.types import Floats
from ..graphs import Graph, open_graph
from ..packs import Pack
from ..plugins import DecoderPlugin, open_plugin
from ..runtime import check_device
from .decoder import VaeDecoder
from .encoder import VaeEncoder
from .entropy import LatentCoder
from .fitting import check_decoder, check_encoder
from .spec import Spec
from .synthesis import GriffinLim, OverlapAdd, Synthesiser, Vocoder

ENCODER_FILE, ENTROPY_FILE = "encoder.xml", "entropy.json"


class VaeModel:
    """Each graph is opened when first needed: a sender never loads the decoder."""

    has_latents_per_frame = False

    def __init__(self, pack: Pack, device: str, precision: str | None) -> None:
        check_device(device, precision)
        self._pack, self._device, self._precision = pack, device, precision
        self.spec = Spec.read(pack.manifest, f"the manifest of {pack.folder}")
        path = pack.path(ENTROPY_FILE)
        try:
            document = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise ModelError(f"{path} is not JSON ({error}); import the model again") from None
        self._coder = LatentCoder.read(document, str(path), self.spec.latents.features)
        decoding = self.spec.decoding
        self._files = {
            name: self._path(name) for name in (ENCODER_FILE, decoding.file, decoding.vocoder) if name
        }

    def _path(self, name: str) -> Path:
        if name.endswith(".xml"):
            self._pack.path(f"{name.removesuffix('.xml')}.bin")  # its weights must be checked too
        return self._pack.path(name)

    @property
    def name(self) -> str:
        return self._pack.name

    @property
    def model_id(self) -> bytes:
        return self._pack.model_id

    @property
    def band_centres_hz(self) -> Floats:
        return self.spec.front_end.edges_hz[1:-1].astype(np.float32)

    def _open(self, name: str) -> Graph:
        return open_graph(self._files[name], device=self._device, precision=self._precision, moments=False)

    @cached_property
    def encoder_graph(self) -> Graph:
        graph = self._open(ENCODER_FILE)
        check_encoder(graph, self.spec)
        return graph

    @cached_property
    def decoder_plugin(self) -> DecoderPlugin:
        decoding = self.spec.decoding
        source = self._files.get(decoding.file)
        plugin = open_plugin(decoding.plugin, source, device=self._device, precision=self._precision)
        check_decoder(plugin, self.spec)
        return plugin

    @cached_property
    def vocoder(self) -> Vocoder | None:
        name = self.spec.decoding.vocoder
        return Vocoder(self._open(name), self.spec.front_end) if name else None

    @cached_property
    def _synthesiser(self) -> Synthesiser:
        return self.vocoder or GriffinLim(self.spec.front_end)

    def packet_encoder(self, sample_rate: int, channels: int, settings: EncoderSettings) -> VaeEncoder:
        info = settings.stream_info(sample_rate, channels, self.model_id)
        return VaeEncoder(self.spec, self.encoder_graph, self._coder, info, settings)

    def packet_decoder(
        self, info: StreamInfo, output: Output = "audio", with_frames: bool = True
    ) -> VaeDecoder:
        check_model(info, self)
        overlap_add = OverlapAdd(self._synthesiser, info.sample_rate) if output == "audio" else None
        return VaeDecoder(self.spec, self.decoder_plugin, self._coder, info, output, overlap_add)


def load(pack: Pack, device: str = "CPU", precision: str | None = None) -> VaeModel:
    return VaeModel(pack, device, precision)
