"""Choosing the band for audio that is coded as it comes, and cannot be read again."""

import contextlib
from collections.abc import Callable

from ..codec.errors import InputError
from ..codec.file_encoder import FileEncoder
from ..codec.types import Floats
from .ultrasound import MAX_ORDINARY_RATE_HZ, UltrasoundMeter, depends_on_the_sound, needs_full_band

MakeEncoder = Callable[[bool], FileEncoder]  # takes whether the full band is wanted


class BandChoosingEncoder:
    """A file's header states its band, so the choice cannot wait for a late call.

    With `full_band` None, high rates therefore get the full band, and ordinary rates get it if the first
    packet needs it. Whatever is then left out is measured.
    """

    def __init__(self, make: MakeEncoder, sample_rate: int, channels: int, full_band: bool | None) -> None:
        is_ordinary = sample_rate <= MAX_ORDINARY_RATE_HZ
        self.file = make(not is_ordinary if full_band is None else full_band)
        self.written_bytes = 0
        self._make, self._kbps = make, self.file.stream.bitrate
        is_open = full_band is None and is_ordinary and depends_on_the_sound(sample_rate)
        self._first: list[Floats] | None = [] if is_open else None
        self._meter, self._is_metered = UltrasoundMeter(sample_rate, channels), True

    def push(self, audio: Floats) -> bytes:
        if self._first is None:
            return self._code(audio)
        missing = self.file.info.packet_samples - sum(map(len, self._first))
        self._first.append(audio[:missing].copy())
        return self._choose() + self._code(audio[missing:]) if len(audio) >= missing else b""

    def flush(self) -> bytes:
        return self._choose() + self._counted(self.file.flush())

    def lost_share(self) -> float:
        """After `flush`: the share of the energy that was ultrasound, and was not kept."""
        return 0.0 if self.file.info.full_band else self._meter.lost_share()

    def settle(self, needs_it: bool) -> None:
        """Before any audio: the whole recording has been judged, so nothing is left to find in it."""
        if needs_it != self.file.info.full_band:
            self.file = self._make(needs_it)
        self._first, self._is_metered = None, needs_it

    def _choose(self) -> bytes:
        first, self._first, info = self._first or [], None, self.file.info
        if first and needs_full_band(first, info.sample_rate, info.channels):
            full, kbps = self._make(True), self.file.stream.bitrate
            with contextlib.suppress(InputError):  # it is too low for the full band
                if kbps is not None and kbps != self._kbps:  # it was set meanwhile
                    full.stream.set_bitrate(kbps)
                self.file = full
        return b"".join(map(self._code, first))

    def _code(self, audio: Floats) -> bytes:
        if self._is_metered and not self.file.info.full_band:
            self._meter.push(audio)
        return self._counted(self.file.push(audio))

    def _counted(self, data: bytes) -> bytes:
        self.written_bytes += len(data)
        return data
