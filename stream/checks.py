"""What `melwire doctor` asks about live audio."""

import asyncio

from ..config.broker import BrokerSettings
from .io.devices import SoundCard, list_cards
from .transport.base import BrokerError
from .transport.mqtt import MqttBroker

_TIMEOUT_S = 10


def sound_cards() -> list[str]:
    """Return every card as `send` or `receive` would name it."""
    microphones = [_describe_card("mic", card) for card in list_cards("capture")]
    return microphones + [_describe_card("speaker", card) for card in list_cards("playback")]


def _describe_card(kind: str, card: SoundCard) -> str:
    notes = {
        "default": card.is_default,
        "records a speaker": card.is_monitor,
        f"cannot be opened: {card.problem}": card.problem,
    }
    return f"{kind}:{card.name}" + "".join(f" ({note})" for note, applies in notes.items() if applies)


async def describe_broker(settings: BrokerSettings) -> str:
    """Log in once and time a request, publishing nothing. Raises BrokerError with the reason."""
    broker = MqttBroker(settings)
    try:
        async with asyncio.timeout(_TIMEOUT_S), broker.connect(lambda _: None) as connection:
            round_trip_ms = 1000 * await connection.ping_s()
    except TimeoutError:
        raise BrokerError(f"{broker.url} did not answer in {_TIMEOUT_S} s; check the host and port") from None
    facts = [f"{broker.url}, MQTT {broker.version}", f"a round trip took {round_trip_ms:.1f} ms"]
    if broker.profile.declared:
        facts.append(f"its limits: {', '.join(broker.profile.declared)}")
    if broker.limits.messages_per_s:
        facts.append(f"publishing keeps to {broker.limits.messages_per_s:g} messages a second")
    return "; ".join(facts)
