"""A differentiable twin of the codec: audio in; decoded audio and estimated bits out.

Rows are channels. The last `sides` rows are side channels, each coupled to the row `sides` from the top.
"""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ...codec.mdct import geometry as g
from .detail import Voice, dequantise, quantise
from .frame_error import shown_error, stripe_error
from .gradients import bounded, rounding_gradient
from .networks import FEATURE_SCALE, Networks
from .pitch import Pitch, PitchTrack, pitch_bits
from .spectra import Spectra, earlier, half_overlapping, partner, relative_log2

LATENT_LOG2_SCALES = (-4.0, 5.0)
LATENT_SOFTNESS = 0.12


@dataclass
class Analysed:
    """What the encoder knows of a batch before any network runs."""

    bins: Tensor  # one frame more than the rest: the first stands for the audio before a sync point
    features: Tensor
    fine: Tensor  # the first features, with their harmonics still in
    track: PitchTrack
    levels: Tensor  # (row, frame, 1), 0 where silent
    amplitude: Tensor  # the unrounded level, as an amplitude

    def in_intervals(self, syncs: int) -> "Analysed":
        """Make each sync interval a row of its own, since nothing but the overlap crosses a sync point."""
        parts = self.features, self.fine, self.track.pitch, self.track.glide, self.track.phase, self.levels
        features, fine, pitch, glide, phase, levels = (_split(x, syncs) for x in parts)
        track = PitchTrack(pitch, glide * (earlier(pitch) > 0), phase)
        return replace(self, features=features, fine=fine, track=track, levels=levels)


@dataclass
class Coded:
    audio: Tensor  # (row, sample), without the input's first and last block
    base_bits: Tensor  # (row,), a frame's mean
    detail_bits: Tensor
    frame_error: Tensor
    magnitudes: Tensor
    scales: Tensor
    history: Tensor  # (row, frame, latents then level)
    bins: Tensor


def _split(x: Tensor, syncs: int) -> Tensor:
    return x.reshape(len(x) * syncs, -1, x.shape[2])


def _joined(x: Tensor, syncs: int) -> Tensor:
    return x.reshape(len(x) // syncs, -1, x.shape[2])


def level_unit(levels: Tensor) -> Tensor:
    return torch.exp2((levels - g.LEVEL_ZERO) / 2)


def logistic_bits(value: Tensor, slope: Tensor) -> Tensor:
    size = value.abs()
    return -torch.log2(torch.sigmoid((0.5 - size) * slope) - torch.sigmoid((-0.5 - size) * slope) + 2e-6)


def conditions(levels: Tensor, track: PitchTrack, gains: Tensor, coded_bins: Tensor, sides: int) -> Tensor:
    """Return the conditioning that each network gets for a frame; docs/format.md lists the entries."""
    primary = partner(levels, sides)
    coupled = primary > 0
    quality = (g.QUALITY_PER_LEVEL * torch.where(coupled, primary, levels) + gains).clamp(0, g.MAX_QUALITY)
    knots = torch.arange(6, device=levels.device)
    fresh = earlier(levels) == 0
    rise = (~fresh * (levels - earlier(levels))).clamp(-12, 12) / 4
    below = (coupled * (primary - levels)).clamp(-16, 16) / 8
    bandwidth = ((coded_bins - 1) // g.BANDWIDTH_CLASS_BINS == knots[:4]).expand(-1, levels.shape[1], -1)
    hats = (1 - (quality / g.QUALITY_KNOT - knots).abs()).clamp(min=0)
    columns = [hats, rise, rise.abs(), fresh, coupled, below, (below - 0.5).clamp(min=0), bandwidth]
    voiced = track.pitch > 0
    columns += [voiced, voiced * (track.pitch - 128) / 64, track.glide / 8, track.glide.abs() / 8]
    return torch.cat([column.float() for column in columns], -1) * (levels > 0)


class Simulation(nn.Module):
    """The codec at one sample rate."""

    untilt: Tensor
    step_to_fine: Tensor

    def __init__(self, networks: Networks, rate_hz: int) -> None:
        super().__init__()
        self.networks, self.spectra, self.pitch = networks, Spectra(rate_hz), Pitch()
        self.register_buffer("untilt", -0.5 * torch.tensor(g.tilt(g.FINE_CENTRES * g.BIN_HZ)).log2())
        self.register_buffer("step_to_fine", torch.tensor(g.spread_matrix(g.STEP_CENTRES, g.FINE_CENTRES)))

    @torch.no_grad()
    def analyse(self, audio: Tensor, sides: int) -> Analysed:
        frames = half_overlapping(audio, self.spectra.hop)
        bins, bin_power, band_power = self.spectra.analyse(frames)
        band_power = band_power[:, 1:]
        amplitude = (band_power[..., : g.FINE].sqrt() @ self.spectra.level_weights)[..., None]
        levels = (2 * amplitude.log2() + g.LEVEL_ZERO).round().clamp(0, g.MAX_LEVEL)
        levels = levels * (levels > partner(levels, sides) - g.SIDE_SILENT_LEVELS)
        unit, sounding = level_unit(levels), levels > 0
        fine, envelope = relative_log2(band_power, unit).tensor_split([g.FINE], -1)
        track = self.pitch.track(bin_power[:, 1:], sounding & ~partner(sounding, sides))
        smooth, depths = self.pitch.take_comb(fine, self.pitch.comb(track))
        features = torch.cat([smooth, envelope, depths], -1) * sounding
        return Analysed(bins, features, fine * sounding, track, levels, amplitude)

    def forward(
        self, whole: Analysed, gains: Tensor, coded_bins: Tensor, sides: int, syncs: int = 1
    ) -> Coded:
        """`gains` is (row, frame, 1) and `coded_bins` (row, 1, 1). A row has `syncs` sync intervals."""
        seen, gains = whole.in_intervals(syncs), _split(gains, syncs)
        coded_bins, sides = coded_bins.repeat_interleave(syncs, 0), sides * syncs
        conditioning = conditions(seen.levels, seen.track, gains, coded_bins, sides)
        sounding, unit = seen.levels > 0, level_unit(seen.levels)
        own, hidden, tables, base_bits = self._code_base(seen, conditioning, sides)
        decoded, _ = self.networks.decoder(torch.cat([own, hidden], -1))
        heads = decoded.split(self.networks.sizes.decoder_heads, -1)
        frames, noise, controls, targets, strengths, shape, harmonics = heads
        frame_depths, voice_controls = harmonics.tensor_split([g.HARMONIC_BANDS], -1)
        voice = Voice(self.pitch.comb(seen.track), self.pitch.excitation(seen.track), seen.track.pitch > 0)
        stripes = stripe_error(shape, frames)
        frames = frames + self.pitch.at_centres(voice.comb * (frame_depths @ self.pitch.from_bands))

        live = sounding * (torch.arange(self.spectra.hop, device=conditioning.device) < coded_bins)
        fill = torch.exp2((shape + self.untilt + noise @ self.step_to_fine).clamp(-20, 10))
        entropy_heads = tables.split(self.networks.sizes.entropy_heads, -1)
        detail = quantise(
            self.spectra, _split(whole.bins[:, 1:], syncs) / unit * live, unit, entropy_heads, voice, sides
        )
        restored = dequantise(self.spectra, detail, fill, controls, voice, voice_controls)
        heard = restored * (unit * live), unit, targets, torch.where(sounding, strengths, -30)
        restored, unit, targets, strengths = (_joined(x, syncs) for x in heard)
        bins = torch.cat([whole.bins[:, :1], restored], 1)
        audio = self.spectra.restore_envelope(self.spectra.synthesise(bins), unit, targets, strengths)

        described = torch.cat([shape, _split(targets, syncs), frame_depths], -1)
        misses = F.smooth_l1_loss(described, seen.features[..., : described.shape[-1]], reduction="none")
        misses = misses.mean(-1, keepdim=True) + shown_error(frames, seen.fine) + stripes
        base_bits = _joined(base_bits, syncs).mean((1, 2))
        detail_bits = _joined(detail.bits * live, syncs).sum(-1).mean(1)
        frame_error, history = (
            (misses * sounding).mean(),
            _joined(torch.cat([own[..., : g.LATENTS], seen.levels], -1), syncs),
        )
        return Coded(
            audio,
            base_bits,
            detail_bits,
            frame_error,
            detail.magnitudes,
            detail.scales * live,
            history,
            bins[:, 1:],
        )

    def _code_base(
        self, seen: Analysed, conditioning: Tensor, sides: int
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        nets, sounding = self.networks, seen.levels > 0
        features = seen.features * FEATURE_SCALE
        envelope = features[..., g.FINE : g.FINE + g.SUBFRAMES * g.TEMPORAL]
        proposed, _ = nets.encoder(torch.cat([features, conditioning, partner(envelope, sides)], -1))
        log_precision = nets.precision(conditioning).clamp(-6, 6)
        precision = torch.exp2(log_precision)
        is_coded = torch.arange(g.LATENTS, device=sounding.device) < nets.sizes.coded_latents
        exact = proposed * precision * (sounding & is_coded)
        rounded, nudge = (
            exact.detach().round(),
            rounding_gradient(exact.abs(), 0.5, LATENT_SOFTNESS) * exact.sign(),
        )
        latents = (rounded + nudge) / precision
        own, primary = torch.cat([latents, conditioning], -1), partner(latents, sides)
        tables, hidden = nets.entropy_model(torch.cat([own, primary], -1))

        known = torch.cat([earlier(latents), primary], -1)
        thought = F.relu(nets.prior_hidden(torch.cat([known, conditioning, earlier(hidden)], -1)))
        mean, log_scale = nets.prior_head(torch.cat([thought, known], -1)).chunk(2, -1)
        slope = torch.exp2(-bounded(log_scale + log_precision, *LATENT_LOG2_SCALES))
        centre, floor = mean * precision, exact.detach().floor()
        down_bits, up_bits = (logistic_bits(floor + above - centre, slope) for above in (0, 1))
        bits = torch.where(rounded > floor, up_bits, down_bits) + (up_bits - down_bits).detach() * nudge
        bits = (bits * is_coded).sum(-1, keepdim=True) + pitch_bits(seen.track)

        coupled = partner(sounding, sides)
        around = torch.cat([earlier(hidden), partner(hidden, sides) * coupled], -1)
        rise, log_scale = nets.level_prior(around).chunk(2, -1)
        before = earlier(seen.levels)
        slope = torch.exp2(-bounded(log_scale, *LATENT_LOG2_SCALES))
        bits = bits + torch.where(before > 0, logistic_bits(seen.levels - before - rise, slope), 7)
        return own, hidden, tables, bits * sounding
