"""A second synthesis, in numpy from docs/format.md, must give the audio that the compiled kernel gives."""

import numpy as np
import pytest

import melwire
from melwire.codec.mdct import _kernel
from melwire.codec.mdct import geometry as g
from melwire.codec.packets import EncoderSettings
from melwire.models import find_pack

from . import reference_parser
from .integers import parse

FRAMES = 12


def spread(values, centres, at):
    return np.interp(np.arange(at) if isinstance(at, int) else at, centres, values)


def window(half):
    return np.sin(np.pi / 2 * np.sin(np.pi * (np.arange(2 * half) + 0.5) / (2 * half)) ** 2)


def tilt(hz):
    return np.sqrt(1 + (hz / 500) ** 2)


def signs(frame, channel, bins):
    x = ((8 * frame + channel) * 800 + np.arange(bins)).astype(np.uint32)
    x = (x ^ x >> 16) * np.uint32(0x7FEB352D)
    x = (x ^ x >> 15) * np.uint32(0x846CA68B)
    return np.where(x >> 31, -1, 1)


def comb(magnitudes):
    lags_s, k = (2.2 + np.arange(144) / 12) / 1000, np.arange(len(magnitudes))
    wave, root = np.cos(2 * np.pi * 25 * np.outer(lags_s, k + 0.5)), np.sqrt(magnitudes[:56])
    pattern = root / (1e-9 + np.array([root[max(0, at - 5) : at + 6].mean() for at in range(56)])) - 1
    fit = wave[:, :56] @ pattern * (1 - 20 * lags_s) / 28
    weights = np.exp(60 * fit) / np.exp(60 * fit).sum()
    depth = np.clip(5 * (weights @ fit - 0.2), 0, 0.9) * ((k - 30) / 20).clip(0, 1) * (k < 192)
    return np.sqrt(1 + depth * (weights @ ((1 + wave) ** 3 / 2.5 - 1)))


def mdct_basis(hop, bins):
    phases = np.pi / hop * np.outer(np.arange(2 * hop) + 0.5 + hop / 2, np.arange(bins) + 0.5)
    return window(hop)[:, None] * np.cos(phases)


def excitation(pitch, glide, phase):
    now, before = 2.5 * 2 ** (3 * np.array([pitch, pitch - glide]) / 256)
    t = (np.arange(512) + 0.5) / 256 - 1
    turns = phase / 32768 + t * now / 2 + t**2 * (now - before) / 4
    pulses = np.cos(2 * np.pi * np.outer(turns, np.arange(1, 250 // now + 1))).sum(1)
    return pulses @ mdct_basis(256, 256) * np.sqrt(now) / 128


def saturated(x):
    return x / np.sqrt(1 + 4 * x**2)


def dequantise(sizes, record, detail, outputs, sign):
    v, scale, head, predicted, share = detail
    bins, (c0, c1, c2, c3) = len(v), outputs[230:282].reshape(4, 13)

    def mix(values, bins=bins):
        return spread(values, g.MIX_CENTRES[: len(values)], bins)

    log_steps = head[193:230].clip(-4096, 2560)
    if sizes.tones:
        step = 2 ** (reference_parser.spread(log_steps, g.STEP_CENTRES, bins) / 256)
    else:
        step = spread(2 ** (log_steps / 256), g.STEP_CENTRES, bins)
    noise = spread(outputs[193:230], g.STEP_CENTRES, g.FINE_CENTRES)
    fill = 2 ** (outputs[506:699] - np.log2(tilt(25 * g.FINE_CENTRES)) / 2 + noise).clip(-20, 10)
    busy = scale / (4096 + scale)
    coded = v + (mix(np.tanh(c0) / 2) + mix(np.tanh(c1) / 2) * busy) / np.where(v, v, 1)
    wanted = spread(fill, g.FINE_CENTRES, bins) / step + mix(2 ** np.minimum(c2 - 3, 2)) * (busy - 1 / 17)
    wanted *= share / 256
    neighbours = np.convolve(v != 0, [1, 0, 1], "same")
    near = 1 + mix(2 ** np.minimum(c3, 2) - 1) * neighbours / 2
    filled = saturated(wanted) * near * sign
    if not sizes.pitch:
        filled *= comb(step * np.abs(np.where(v, v, filled)))
    elif record[g.PITCH]:
        low, (depth, voicing, gain, pulse_near) = min(bins, 256), outputs[709:749].reshape(4, 10)
        voicing, teeth = 1 / (1 + np.exp(-voicing)), reference_parser.teeth(int(record[g.PITCH]))[:low] / 256
        combed = saturated(wanted[:low] * 2 ** (mix(depth, low) * teeth).clip(-6, 6)) * mix(1 - voicing, low)
        pulses = saturated(wanted[:low]) * mix(voicing * 2 ** np.minimum(gain, 3), low)
        pulses *= 1 + mix(2 ** np.minimum(pulse_near, 2) - 1, low) * neighbours[:low] / 2
        filled[:low] = combed * (near * sign)[:low] + pulses * excitation(*record[g.PITCH :].tolist())[:low]
    return step * (np.where(v, coded, filled) + predicted / 8)


def subframe_changes(segment, hop, unit, outputs):
    q, added = hop // 4, np.zeros(len(segment))
    used = min(q + 1, 201)
    triangles = np.array([spread(row, g.TEMPORAL_CENTRES, used) for row in np.eye(28)])
    for s, (target, strength) in enumerate(outputs[282:506].reshape(2, 4, 28).transpose(1, 0, 2)):
        span = slice(s * hop // 4, s * hop // 4 + 2 * q)
        spectrum = np.fft.rfft(segment[span] * window(q))[:used]
        power = (
            tilt(100 * g.TEMPORAL_CENTRES)
            / np.gradient(g.TEMPORAL_CENTRES)
            * (triangles @ np.abs(spectrum) ** 2)
        )
        measured = np.log2(power / (hop * q) / unit**2 + 2.0**-18) / 2
        change = 2 ** ((target - measured).clip(-6, 2) / (1 + np.exp(-strength))) - 1
        added[span] += np.fft.irfft(spectrum * (change @ triangles), 2 * q) * window(q)
    return added


def impact_change(around, hop, band, width, power, hits):
    """`around` is the block, in units of the level, with `hop // 20` samples on either side."""

    def under(edge):
        reach = min(hop // 20, 4 * hop // edge) * (5 * edge < 4 * hop)
        n = np.arange(-reach, reach + 1)
        taps = np.sinc(n * edge / hop) * np.cos(np.pi / 2 * n / (reach + 1)) ** 2
        return np.convolve(around, taps / taps.sum(), "same")[hop // 20 :][:hop]

    def aim(found, stated, step):
        miss = np.abs(stated - found)
        return found + np.sign(stated - found) * np.clip(2 * miss - step, 0, miss)

    def sums(values):
        return np.array([values[cell * hop // 64 : (cell + 2**width) * hop // 64].sum() for _, cell in hits])

    def crests(y):
        return np.log2(sums(y**4) / hop + 1e-18) / 2 - power_log2

    edges = 48, 104, 184, 288, 460, 800
    lower, upper = [(lower, upper) for upper in edges for lower in edges if lower < upper][band - 1]
    y = x = under(upper) - under(lower)
    power_log2 = aim(np.log2(np.mean(x**2) + 1e-9), (power - 16) / 1.5, 1 / 1.5)
    wanted, gains, rest_gain = aim(crests(x), (np.array(hits)[:, 0] + 1) / 3, 1 / 3), 1, 1
    for _ in range(3):
        before, gains = gains, (gains * 2 ** ((wanted - crests(y)) / 2)).clip(0.5, 8)
        held, rest = sums(y**2) @ (gains / before) ** 2, np.sum(y**2) - sums(y**2).sum()
        rest_gain = np.clip(
            rest_gain * np.sqrt(max(hop * 2**power_log2 - held, 0) / max(rest, 1e-9)), 1 / 8, 1
        )
        cells = np.full(64, rest_gain)
        for (_, cell), gain in zip(hits, gains, strict=True):
            cells[cell : cell + 2**width] = gain
        y = x * np.interp((np.arange(hop) + 0.5) * 64 / hop, np.arange(64) + 0.5, cells)
    return y - x


def with_peak(powers, column):
    """`powers` are the fine bands', in units of the level."""
    height, place = divmod(int(column) % 65536, 1024)
    at, spans = np.interp(place / 4, np.arange(193), g.FINE_CENTRES), np.gradient(g.FINE_CENTRES)
    bins = np.arange(max(0, int(at) - 2), int(at) + 4)
    shares = 4.0 ** -((bins - at) ** 2)
    lobe = np.array([spread(row, g.FINE_CENTRES, bins.clip(max=799)) for row in np.eye(193)]) @ shares
    rest = powers / 2 ** (height / 2) * spans
    cap = next(cap for cap in 0.5 ** np.arange(1, 99) if np.minimum(rest, cap).sum() <= 1 / 8)
    return np.maximum(lobe / shares.sum(), np.minimum(rest, cap)) / spans * 2 ** (height / 2)


def through_networks(model, audio, rate_hz, output="audio"):
    """Return a packet's records, the float decoder's outputs, the second parser, and the kernel's result."""
    channels = audio.shape[1]
    encoder = model.packet_encoder(rate_hz, channels, EncoderSettings(quality=5, packet_ms=20 * FRAMES))
    (packet,), bins = encoder.push(audio.astype(np.float32)), min(encoder.info.frame_samples, 800)
    parsed = parse(_kernel.Coder(model.library, channels, bins, FRAMES), packet.payload, FRAMES)
    network = model.networks(prefers_built_in=False)("decoder", FRAMES, channels, 0, 0)
    records = parsed.records.reshape(FRAMES, channels, -1)
    network.inputs[:], network.past[:] = parsed.decoder_inputs.reshape(FRAMES, channels, -1), 0
    network.run()
    parser = reference_parser.Parser(channels, bins, find_pack(model.name))
    parser.packet(packet.payload, FRAMES)
    return records, network.outputs.copy(), parser, model.packet_decoder(encoder.info, output).push(packet)


@pytest.mark.parametrize("hz", [440, 7300, 19_900])
def test_the_kernel_draws_a_peak_as_the_specification_says(signals, hz):
    tone = signals.tone(FRAMES / 50, 48_000, hz=hz)[:, None]
    records, outputs, _, decoded = through_networks(melwire.load_model("melwire-2"), tone, 48_000, "frames")
    record, outputs = records[-1, 0], outputs[-1, 0]
    assert record[g.PEAK]
    frames, low = outputs[:193].astype(float), g.FINE_CENTRES[g.FINE_CENTRES < 256]
    if record[g.PITCH]:
        teeth = reference_parser.teeth(int(record[g.PITCH]))[low] / 256
        frames[: len(low)] += spread(outputs[699:709], g.MIX_CENTRES[:10], low) * teeth
    powers = with_peak(4**frames / tilt(25 * g.FINE_CENTRES), record[g.PEAK])
    levels_db = 10 * np.log10(powers * 2.0 ** (record[g.LEVEL] - 89)).clip(min=-14)
    assert np.abs(decoded.frames[-1, 0] - levels_db)[:-1].max() < 0.01


@pytest.mark.parametrize("impacts", [False, True])
@pytest.mark.parametrize(("rate_hz", "channels"), [(8000, 1), (44100, 2)])
def test_the_kernel_synthesises_as_the_specification_says(each_model, signals, rate_hz, channels, impacts):
    model, hop = each_model, rate_hz // 100 * 2
    bins, voices = min(hop, 800), [signals.voice(FRAMES / 50, rate_hz, seed) for seed in (0, 1)]
    if impacts:
        voices = np.random.default_rng(0).normal(0, 0.02, np.shape(voices))
        voices[0][:: hop // 2 + 3] += 0.6
    turn = np.linspace(0, 3, len(voices[0]))[:, None] - np.arange(channels)
    sound = voices[0][:, None] * np.cos(turn) + 0.2 * voices[1][:, None]
    records, all_outputs, parser, decoded = through_networks(model, sound, rate_hz)
    assert any(parser.impacts) == (impacts and model.sizes.impacts)

    basis = np.sqrt(2) * mdct_basis(hop, bins)
    plain, changes, sharpened = np.zeros((3, channels, (FRAMES + 1) * hop))
    for frame, channel in zip(*np.nonzero(records[:, :, g.LEVEL]), strict=True):
        row, start, detail = (frame, channel), frame * hop, parser.details[frame * channels + channel]
        unit, outputs = 2 ** ((records[row][g.LEVEL] - 89) / 2), all_outputs[row]
        found = dequantise(model.sizes, records[row], detail, outputs, signs(*row, bins))
        plain[channel, start : start + 2 * hop] += basis @ found * unit
        segment = slice(start, start + hop + hop // 4)
        changes[channel, segment] += subframe_changes(plain[channel, segment], hop, unit, outputs)
        if stated := parser.impacts[frame * channels + channel]:
            around = np.pad(plain[channel] + changes[channel], hop // 20)[start:][: hop + 2 * (hop // 20)]
            sharpened[channel, start : start + hop] = impact_change(around / unit, hop, *stated) * unit
    audio = (plain + changes + sharpened)[:, hop:-hop]
    if channels == 2:
        steps = np.unwrap(records[:, 0, g.ANGLE] % 128, period=128)
        assert len(set(steps)) > 1
        angle = np.interp(np.arange(audio.shape[1]) / hop - 1, np.arange(FRAMES), steps) * np.pi / 64
        turned = (audio[0] + 1j * audio[1]) * np.exp(1j * angle)
        audio = np.stack([turned.real, turned.imag])
    assert signals.snr_db(audio.T, decoded.audio) > 60
