"""When the sun rises and sets, by the Astronomical Almanac's low-precision formulas for its place."""

import math

from ...config.time_syntax import Position

_DAY_S = 86_400
_J2000_S = 946_728_000
_HORIZON_DEG = -0.833  # of its centre when its top shows, after refraction
_CIVIL_TWILIGHT_DEG = -6.0
_EVENTS = {  # the sun's height, and the side of noon
    "dawn": (_CIVIL_TWILIGHT_DEG, -1),
    "sunrise": (_HORIZON_DEG, -1),
    "noon": (0.0, 0),
    "sunset": (_HORIZON_DEG, 1),
    "dusk": (_CIVIL_TWILIGHT_DEG, 1),
}
_REFINEMENTS = 4


def event_s(event: str, mean_noon_s: float, position: Position) -> float:
    """Return the Unix time of an event on the day whose noon, by mean solar time there, is given.

    Where the sun does not pass the event's height, it is the moment when the sun comes nearest: noon in the
    polar night, and midnight in the polar day. So windows change smoothly through those seasons.
    """
    height_deg, side = _EVENTS[event]
    latitude, at_s = math.radians(position.north_deg), mean_noon_s
    for _ in range(_REFINEMENTS):  # the sun moves on between noon and the event
        declination, ahead_s = _sun_at(at_s)
        cosine = math.sin(math.radians(height_deg)) - math.sin(latitude) * math.sin(declination)
        cosine /= math.cos(latitude) * math.cos(declination)
        at_s = mean_noon_s - ahead_s + side * _DAY_S * math.acos(min(1, max(-1, cosine))) / math.tau
    return at_s


def _sun_at(unix_s: float) -> tuple[float, float]:
    """Return its declination in radians, and the equation of time in seconds."""
    days = (unix_s - _J2000_S) / _DAY_S
    mean_longitude = math.radians(280.460 + 0.9856474 * days)
    anomaly = math.radians(357.528 + 0.9856003 * days)
    longitude = mean_longitude + math.radians(1.915 * math.sin(anomaly) + 0.020 * math.sin(2 * anomaly))
    tilt = math.radians(23.439 - 0.0000004 * days)
    right_ascension = math.atan2(math.cos(tilt) * math.sin(longitude), math.cos(longitude))
    ahead = math.remainder(mean_longitude - right_ascension, math.tau)
    return math.asin(math.sin(tilt) * math.sin(longitude)), _DAY_S * ahead / math.tau
