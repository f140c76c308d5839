"""A node as one Home Assistant device, by MQTT discovery. Its entities read the node's status and events."""

import asyncio
import logging
import math

from ...config.send import SendSettings
from ..tasks import wait
from ..transport.base import Connection, Message, RefusedError, TooLargeError
from ..wire.control import expiry_s, pack_json
from ..wire.topics import topic

_MIN_ANNOUNCEMENT_SPACING_S = 2
# A status is empty once its node has been forgotten, and then Home Assistant defines no `value_json`.
_WITH_STATUS = "{% set s = value_json | default({}) %}"
_IS_ONLINE = "s.get('state') == 'online'"
# A switch cannot expire as a sensor does, so it checks the age of the status that the broker kept.
_CAN_MUTE = f"{_IS_ONLINE} and s.get('commands') and now().timestamp() < s.sent_s + s.expires_s"

log = logging.getLogger("melwire")


def removal(prefix: str, node: str) -> Message:
    return Message(f"{prefix}/device/melwire/{node}/config", b"", retained=True)


def _template(expression: str) -> str:
    return f"{_WITH_STATUS}{{{{ {expression} }}}}"


def announcement(prefix: str, node: str, status_s: float, has_events: bool = False) -> Message:
    from importlib.metadata import version  # slow to import

    def entity(platform: str, name: str, value: str, **options: object) -> dict[str, object]:
        expiry = {} if platform == "switch" else {"expire_after": math.ceil(expiry_s(status_s))}
        return {"platform": platform, "name": name, "value_template": _template(value), **expiry, **options}

    # A figure that the status lacks renders as None, which a sensor takes for "unknown".
    measured, diagnostic = {"state_class": "measurement"}, {"entity_category": "diagnostic"}
    components = {
        "level": entity(
            "sensor",
            "Sound level",
            "s.get('level_db')",
            unit_of_measurement="dBFS",
            icon="mdi:waveform",
            **measured,
        ),
        "bitrate": entity(
            "sensor",
            "Bitrate",
            "s.get('bitrate_kbps') if 'level_db' in s else None",
            device_class="data_rate",
            unit_of_measurement="kbit/s",
            **measured,
            **diagnostic,
        ),
        "gaps": entity("sensor", "Gaps", "s.get('gaps')", state_class="total_increasing", **diagnostic),
        "sound": entity(
            "binary_sensor",
            "Sound detected",
            "{True: 'ON', False: 'OFF'}.get(s.get('sound'))",
            device_class="sound",
        ),
        "microphone": entity(
            "binary_sensor",
            "Microphone problem",
            "'ON' if s.get('source') == 'lost' else 'OFF'",
            device_class="problem",
        ),
        "mute": entity(
            "switch",
            "Mute",
            "'ON' if s.get('muted') else 'OFF'",
            icon="mdi:microphone-off",
            command_topic=topic(node, "set"),
            payload_on='{"mute":true}',
            payload_off='{"mute":false}',
            state_on="ON",
            state_off="OFF",
            availability_template=_template(f"'online' if {_CAN_MUTE} else 'offline'"),
        ),
    }
    if has_events:  # labels are users' text, so none is written into a template
        events: dict[str, object] = {"state_topic": topic(node, "events"), "icon": "mdi:ear-hearing"}
        components["event"] = events | {
            "platform": "event",
            "name": "Sound event",
            "event_types": ["detected"],
            "value_template": "{{ dict(value_json, event_type='detected') | tojson }}",
        }
        components["last_event"] = events | {
            "platform": "sensor",
            "name": "Last sound",
            "value_template": "{{ value_json.label }}",
            "json_attributes_topic": topic(node, "events"),
            "force_update": True,  # so that the history shows a label that comes again
        }
    config = {
        "device": {"identifiers": [f"melwire_{node}"], "name": node, "model": "Melwire node"},
        "origin": {"name": "Melwire", "sw_version": version("melwire")},
        "state_topic": topic(node, "status"),
        "availability_topic": topic(node, "status"),
        "availability_template": _template(f"'online' if {_IS_ONLINE} else 'offline'"),
        "components": {
            key: {**part, "unique_id": f"melwire_{node}_{key}"} for key, part in components.items()
        },
    }
    return removal(prefix, node)._replace(payload=pack_json(config))


class Announcer:
    """Does nothing unless the settings ask for it. A broker that will not have it stops no audio."""

    def __init__(self, node: str, settings: SendSettings) -> None:
        self._node, self._settings, self._prefix = node, settings, settings.home_assistant_prefix
        is_wanted = settings.home_assistant and not settings.home_assistant_remove
        self.filters = [f"{self._prefix}/status"] if is_wanted else []
        self._due = asyncio.Event()

    def on_message(self, message: Message) -> None:
        if message.topic in self.filters and message.payload == b"online":  # Home Assistant has started
            self._due.set()

    async def withdraw(self, connection: Connection) -> None:
        if self._settings.home_assistant_remove:
            await self._publish(connection, removal(self._prefix, self._node))

    async def run(self, connection: Connection) -> None:
        """Runs while connected."""
        while True:
            if self.filters:
                await self._publish(
                    connection,
                    announcement(
                        self._prefix, self._node, self._settings.status_s, self._settings.has_detectors
                    ),
                )
            await asyncio.sleep(_MIN_ANNOUNCEMENT_SPACING_S)
            await wait(self._due, None)

    @staticmethod
    async def _publish(connection: Connection, message: Message) -> None:
        try:
            await connection.publish(message, confirm=True)
        except (RefusedError, TooLargeError) as error:
            log.warning("Home Assistant was not told: %s", error)
