"""A node as one Home Assistant device, by MQTT discovery. Its entities all read the node's status."""

from ..transport.base import Message
from ..wire.control import pack_json
from ..wire.topics import topic


def birth_topic(prefix: str) -> str:
    return f"{prefix}/status"


def removal(prefix: str, node: str) -> Message:
    return Message(f"{prefix}/device/melwire/{node}/config", b"", retained=True)


def announcement(prefix: str, node: str) -> Message:
    from importlib.metadata import version  # slow to import

    def sensor(name: str, key: str, **options: object) -> dict[str, object]:
        # The last will has no figures, and a sensor takes None for "unknown".
        template = f"{{{{ value_json.get('{key}') }}}}"
        return {"platform": "sensor", "name": name, "value_template": template, **options}

    measured = {"state_class": "measurement"}
    diagnostic = {"entity_category": "diagnostic"}
    components: dict[str, dict[str, object]] = {
        "level": sensor(
            "Sound level", "level_db", unit_of_measurement="dBFS", icon="mdi:waveform", **measured
        ),
        "bitrate": sensor(
            "Bitrate",
            "bitrate_kbps",
            device_class="data_rate",
            unit_of_measurement="kbit/s",
            **measured,
            **diagnostic,
        ),
        "gaps": sensor("Gaps", "gaps", state_class="total_increasing", **diagnostic),
        "mute": {
            "platform": "switch",
            "name": "Mute",
            "icon": "mdi:microphone-off",
            "command_topic": topic(node, "set"),
            "payload_on": '{"mute":true}',
            "payload_off": '{"mute":false}',
            "value_template": "{{ 'ON' if value_json.get('muted') else 'OFF' }}",
            "state_on": "ON",
            "state_off": "OFF",
        },
    }
    config = {
        "device": {"identifiers": [f"melwire_{node}"], "name": node, "model": "Melwire node"},
        "origin": {"name": "Melwire", "sw_version": version("melwire")},
        "state_topic": topic(node, "status"),
        "availability_topic": topic(node, "status"),
        "availability_template": "{{ 'online' if value_json.state == 'online' else 'offline' }}",
        "components": {
            key: {**part, "unique_id": f"melwire_{node}_{key}"} for key, part in components.items()
        },
    }
    return removal(prefix, node)._replace(payload=pack_json(config))
