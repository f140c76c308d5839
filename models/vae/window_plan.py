"""Which latent rows travel in which packet.

A decoder must answer each packet with that packet's sound, so a packet carries every row that its sound
needs and that no earlier packet has carried. The encoder is the one that waits.
"""

from dataclasses import dataclass

from ...codec.packets import Packet, StreamInfo
from .spec import Spec


@dataclass(frozen=True)
class WindowPlan:
    spec: Spec
    info: StreamInfo

    def mel_row(self, sample: int) -> int:
        """Return the last mel row that stands at or before a sample of the stream."""
        front_end = self.spec.front_end
        return sample * front_end.sample_rate // (self.info.sample_rate * front_end.hop_samples)

    def mel_rows(self, start_sample: int, end_sample: int) -> range:
        """Return the mel rows from which a segment of audio is made; at the start some are negative."""
        margin = self.spec.decoding.margin_rows
        return range(self.mel_row(start_sample) - margin, self.mel_row(end_sample) + margin + 1)

    def _rows_up_to(self, sample: int) -> int:
        last_row = -(-self.mel_rows(sample, sample)[-1] // self.spec.latents.time_stride)
        return last_row + self.spec.decoding.lookahead_rows + 1

    def latent_rows(self, index: int, tail_samples: int | None = None) -> range:
        end_sample = self.info.end_sample(Packet(index, b"", False, tail_samples))
        first = self._rows_up_to(self.info.start_sample(index)) if index else 0
        return range(first, self._rows_up_to(end_sample))
