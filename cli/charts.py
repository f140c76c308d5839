"""Spectrograms as a PNG: titled panels with labelled axes and a colour bar.

save_panels("out.png", [Panel.of_audio("Original", audio, 16000), Panel.of_audio("Decoded", decoded, 16000)])
"""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from ..codec.types import Floats
from ..files import spectrogram
from ..storage.atomic import create_file
from ..storage.paths import PathOrDash

_WIDTH, _HEIGHT = 1000, 280  # of a panel's plot, in pixels
_STRIP_WIDTH = 1600
_LEFT, _RIGHT, _ABOVE, _BELOW = 72, 100, 36, 50
_RANGE_DB, _DIFFERENCE_DB = 80, 20
_KNEE_HZ = 700  # the frequency axis is linear below this and logarithmic above, like the mel scale
_INK = (30, 30, 30)
_LEVEL_COLOURS = [(4, 4, 18), (50, 16, 100), (130, 36, 120), (205, 65, 85), (248, 145, 45), (252, 250, 185)]
_DIFFERENCE_COLOURS = [(25, 70, 160), (130, 175, 220), (250, 250, 250), (240, 155, 120), (170, 25, 40)]

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


@dataclass(frozen=True)
class Panel:
    title: str
    content: spectrogram.Spectrogram
    is_difference: bool = False  # drawn around 0 dB, on a scale of its own

    @classmethod
    def of_audio(cls, title: str, audio: Floats, sample_rate: int) -> Self:
        return cls(title, spectrogram.of_audio(audio, sample_rate))

    @classmethod
    def of_frames(cls, title: str, frames_db: Floats, band_centres_hz: Floats, duration_s: float) -> Self:
        return cls(title, spectrogram.of_frames(frames_db, band_centres_hz, duration_s))


def save_panels(path: PathOrDash, panels: Sequence[Panel], *, force: bool = False) -> None:
    with create_file(path, force=force) as file:
        write_panels(file, panels)


def write_panels(file: BinaryIO, panels: Sequence[Panel]) -> None:
    """Draw the panels one under another. All but differences share a colour scale."""
    top_db = max((_top_db(panel.content) for panel in panels if not panel.is_difference), default=0)
    pitch = _ABOVE + _HEIGHT + _BELOW
    image = Image.new("RGB", (_LEFT + _WIDTH + _RIGHT, pitch * len(panels)), "white")
    for row, panel in enumerate(panels):
        limits_db = (-_DIFFERENCE_DB, _DIFFERENCE_DB) if panel.is_difference else (top_db - _RANGE_DB, top_db)
        _draw_panel(image, panel, row * pitch + _ABOVE, limits_db)
    image.save(file, "PNG")


def strip_jpeg(content: spectrogram.Spectrogram) -> bytes:
    """Draw the plot alone, to serve as a timeline."""
    fractions: NDArray[np.floating] = np.zeros((1, 1))
    if len(content.levels_db):
        fractions = 1 + (_to_pixels(content, _STRIP_WIDTH) - _top_db(content)) / _RANGE_DB
    _colour(np.nan_to_num(fractions), _LEVEL_COLOURS).save(jpeg := io.BytesIO(), "JPEG", quality=75)
    return jpeg.getvalue()


def _top_db(content: spectrogram.Spectrogram) -> int:
    return 10 * math.ceil(float(content.levels_db.max(initial=-60)) / 10 - 0.5)


def _font(size: int) -> Font:
    try:
        return ImageFont.truetype("DejaVuSans.ttf", size)  # Pillow's own font has no accented letters
    except OSError:
        return ImageFont.load_default(size + 1)


def _warp(frequency_hz: Floats | float) -> NDArray[np.float64]:
    return np.log1p(np.asarray(frequency_hz, np.float64) / _KNEE_HZ)


def _colour(fractions: NDArray[np.floating], colours: list[tuple[int, int, int]]) -> Image.Image:
    stops = np.linspace(0, 1, len(colours))
    planes = [np.interp(fractions, stops, plane) for plane in zip(*colours, strict=True)]
    return Image.fromarray(np.stack(planes, axis=-1).round().astype(np.uint8))


def _to_pixels(content: spectrogram.Spectrogram, width: int = _WIDTH) -> NDArray[np.float32]:
    """Return the level at each pixel, highest frequency first."""
    oversampled = 4 * _HEIGHT  # so that bands narrower than a pixel are averaged, not skipped
    places = _warp(content.band_centres_hz)
    rows = (np.arange(oversampled)[::-1] + 0.5) / oversampled * places[-1]
    bands = np.searchsorted((places[1:] + places[:-1]) / 2, rows)
    levels = Image.fromarray(np.ascontiguousarray(content.levels_db.T[bands], np.float32))
    return np.asarray(levels.resize((width, _HEIGHT), Image.Resampling.BOX))


def _draw_panel(image: Image.Image, panel: Panel, top: int, limits_db: tuple[int, int]) -> None:
    draw, font, title_font = ImageDraw.Draw(image), _font(12), _font(15)
    colours = _DIFFERENCE_COLOURS if panel.is_difference else _LEVEL_COLOURS
    low_db, high_db = limits_db
    if len(panel.content.levels_db):
        fractions = (_to_pixels(panel.content) - low_db) / (high_db - low_db)
        image.paste(_colour(np.nan_to_num(fractions), colours), (_LEFT, top))
    draw.rectangle((_LEFT - 1, top - 1, _LEFT + _WIDTH, top + _HEIGHT), outline=_INK)
    title = "".join(letter if letter.isprintable() else "?" for letter in panel.title[-300:])
    while draw.textlength(title, title_font) > _WIDTH:
        title = "..." + title[4:]
    draw.text((_LEFT, top - 10), title, _INK, title_font, "ls")
    _draw_time_axis(draw, font, top + _HEIGHT, panel.content)
    _draw_frequency_axis(draw, font, top, float(panel.content.band_centres_hz[-1]))
    _draw_upright(image, font, "Frequency (kHz)", 10, top)

    bar_left = _LEFT + _WIDTH + 14
    image.paste(_colour(np.linspace(1, 0, _HEIGHT)[:, None].repeat(16, axis=1), colours), (bar_left, top))
    draw.rectangle((bar_left - 1, top - 1, bar_left + 16, top + _HEIGHT), outline=_INK)
    for level_db in range(low_db, high_db + 1, 10):
        y = top + (high_db - level_db) / (high_db - low_db) * (_HEIGHT - 1)
        draw.line((bar_left + 16, y, bar_left + 20, y), _INK)
        draw.text((bar_left + 24, y), str(level_db), _INK, font, "lm")
    _draw_upright(image, font, "Difference (dB)" if panel.is_difference else "Level (dB)", bar_left + 58, top)


def _draw_time_axis(draw: ImageDraw.ImageDraw, font: Font, y: int, content: spectrogram.Spectrogram) -> None:
    unit, unit_s = (
        ("h", 3600) if content.duration_s > 18_000 else ("min", 60) if content.duration_s > 600 else ("s", 1)
    )
    start, span = content.start_s / unit_s, max(content.duration_s, 1e-3) / unit_s
    decade = 10 ** math.floor(math.log10(span / 12))
    step = next(decade * factor for factor in (1, 2, 5, 10) if span / (decade * factor) <= 12)
    for tick in range(math.ceil(start / step - 1e-9), math.floor((start + span) / step + 1e-9) + 1):
        x = _LEFT + (tick * step - start) / span * (_WIDTH - 1)
        draw.line((x, y, x, y + 5), _INK)
        draw.text((x, y + 8), f"{tick * step:.9g}", _INK, font, "mt")
    draw.text((_LEFT + _WIDTH / 2, y + 28), f"Time ({unit})", _INK, font, "mt")


def _draw_frequency_axis(draw: ImageDraw.ImageDraw, font: Font, top: int, highest_hz: float) -> None:
    for frequency_hz in (0, *(250 * 2**octave for octave in range(10))):
        if frequency_hz <= highest_hz:
            y = top + (1 - float(_warp(frequency_hz) / _warp(highest_hz))) * (_HEIGHT - 1)
            draw.line((_LEFT - 6, y, _LEFT - 1, y), _INK)
            draw.text((_LEFT - 9, y), f"{frequency_hz / 1000:g}", _INK, font, "rm")


def _draw_upright(image: Image.Image, font: Font, text: str, left: int, top: int) -> None:
    label = Image.new("RGB", (_HEIGHT, 18), "white")
    ImageDraw.Draw(label).text((_HEIGHT / 2, 9), text, _INK, font, "mm")
    image.paste(label.rotate(90, expand=True), (left, top))
