"""What is known of one broker, from settings, from its own word and from messages that passed or failed."""

import enum
import logging
import re

from paho.mqtt.properties import Properties

from ...config.broker import BrokerSettings
from .base import BrokerError, Limits, Message, RefusedError, TooLargeError

# The documented publishes a second and payload bytes of one connection.
_SERVICES = {
    r".+\.iot\.[a-z0-9-]+\.amazonaws\.com(\.cn)?": (100, 128 << 10),  # AWS IoT Core
    r".+\.emqxsl\.(com|cn)": (10, 1_000_000),  # EMQX Serverless
}
_HEADER_BYTES = 10  # of a PUBLISH at most, without its topic
_LONGEST_TOPIC_BYTES = 80  # that carries audio
_HANG_UPS_TO_BLAME = 3

log = logging.getLogger("melwire")


class Code(enum.IntEnum):
    """MQTT 5's reason codes, as which paho also reports those of 3.1.1."""

    PROTOCOL_ERROR = 0x82
    UNSUPPORTED_VERSION = 0x84
    BAD_CLIENT_ID = 0x85
    BAD_LOGIN = 0x86
    NOT_AUTHORISED = 0x87
    KEEPALIVE_TIMEOUT = 0x8D
    SESSION_TAKEN_OVER = 0x8E
    BAD_TOPIC = 0x90
    TOO_LARGE = 0x95
    RATE_TOO_HIGH = 0x96
    QUOTA_EXCEEDED = 0x97
    NO_RETAIN = 0x9A
    NO_QOS = 0x9B
    CONNECTION_RATE_EXCEEDED = 0x9F


class Profile:
    def __init__(self, settings: BrokerSettings, url: str, host: str) -> None:
        self.url = url
        self.keepalive_s = self._wanted_keepalive_s = settings.keepalive_s
        self.login = f"the user {settings.username!r}" if settings.username else "this client"
        documented = next((found for hosts, found in _SERVICES.items() if re.fullmatch(hosts, host)), None)
        rate, size = documented or (None, Limits.max_payload_bytes)
        self.limits = Limits(settings.max_message_bytes or size, settings.max_messages_per_s or rate)
        self._max_packet_bytes: int | None = None  # as declared
        self.unreadable: set[str] = set()  # topics that we may write, but that give no echo
        self.retained_turns_s: dict[str, float] = {}  # by topic: when the next retained message may go
        self.passed_filters: set[str] = set()
        self._passed_topics: set[str] = set()
        self._hang_ups: dict[str, list[int]] = {}  # by topic: the sizes of the trials that ended in one
        self._ever_passed: set[str] = set()  # topics
        self._passed_bytes, self._refused_bytes = 0, self.limits.max_payload_bytes + 1
        self._said: set[str] = set()

    def warn_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            log.warning("%s", text)

    @property
    def declared(self) -> list[str]:
        """The limits that the broker has stated, in words."""
        limits = {
            f"packets of at most {self._max_packet_bytes} bytes": self._max_packet_bytes,
            "no retained messages": not self.limits.retains,
            "only QoS 0": not self.limits.max_qos,
            f"a keepalive of at most {self.keepalive_s} s": self.keepalive_s < self._wanted_keepalive_s,
        }
        return [words for words, applies in limits.items() if applies]

    def adopt(self, properties: Properties | None) -> None:
        """Take in the limits that a CONNACK of MQTT 5 declares."""
        if not getattr(properties, "RetainAvailable", 1):
            self.give_up(Code.NO_RETAIN)
        if not getattr(properties, "MaximumQoS", 1):
            self.give_up(Code.NO_QOS)
        if 0 < (cap_s := getattr(properties, "ServerKeepAlive", 0)) < self.keepalive_s:
            self.warn_once(f"{self.url} allows a keepalive of at most {cap_s} s, so that is used")
            self.keepalive_s = cap_s
        if packet_bytes := getattr(properties, "MaximumPacketSize", 0):
            self._max_packet_bytes = packet_bytes
            self._tighten(max(packet_bytes - _HEADER_BYTES - _LONGEST_TOPIC_BYTES, packet_bytes // 2))

    def give_up(self, code: int) -> bool:
        """Do without the feature that `code` refuses; return whether it names one that was in use."""
        if code == Code.NO_RETAIN and self.limits.retains:
            self.limits.retains = False
            self.warn_once(
                f"{self.url} keeps no retained messages, so a node is seen only while it is sending"
            )
            return True
        if code == Code.NO_QOS and self.limits.max_qos:
            self.limits.max_qos = 0
            self.warn_once(f"{self.url} allows only QoS 0, so messages are checked by their echo")
            return True
        return False

    def check_size(self, message: Message) -> None:
        size = len(message.payload)
        if size >= self._refused_bytes:
            raise self._too_large(message, f"it takes none of {self._refused_bytes} bytes or more")
        if (
            self._max_packet_bytes
            and size + len(message.topic.encode()) + _HEADER_BYTES > self._max_packet_bytes
        ):
            raise self._too_large(message, f"its limit is {self._max_packet_bytes} bytes a packet")

    def is_larger(self, message: Message) -> bool:
        """Return whether nothing of its size has passed yet."""
        return len(message.payload) > self._passed_bytes

    def knows_topic(self, message: Message) -> bool:
        return message.topic in self._passed_topics

    def note_passed(self, message: Message) -> None:
        self._passed_topics.add(message.topic)
        self._ever_passed.add(message.topic)
        self._passed_bytes = max(self._passed_bytes, len(message.payload))
        if len(message.payload) >= min(self._hang_ups.get(message.topic, [0])):
            self._hang_ups.pop(message.topic, None)

    def note_hang_up(self, message: Message) -> BrokerError:
        """Blame a trial for a broker's hanging up, once it has happened too often for the network's doing."""
        sizes = self._hang_ups.setdefault(message.topic, [])
        sizes.append(len(message.payload))
        text = (
            f"hung up on a message of {sizes[-1]} bytes on {message.topic}; if that recurs, check that "
            f"its ACL lets {self.login} publish there, and its limits on size, QoS and retained messages"
        )
        if len(sizes) < _HANG_UPS_TO_BLAME:
            return BrokerError(f"{self.url} {text}")
        del self._hang_ups[message.topic]
        if self.is_larger(message) and self._passed_bytes:
            return self.refused_size(message)
        return self.forbidden(message, text.replace("if that recurs, ", ""))

    def doubt_all(self) -> None:
        self._passed_topics.clear()
        self._passed_bytes = 0

    def refused_size(self, message: Message) -> TooLargeError:
        if not self.is_larger(message):  # the limit has been lowered
            self._passed_bytes = 0
        # The limit lies between the largest message that passed and this one.
        self._tighten(max(self._passed_bytes, len(message.payload) * 3 // 4))
        self._refused_bytes = min(self._refused_bytes, len(message.payload))
        return self._too_large(message, "that is over its size limit")

    def refusal(self, message: Message, code: int, name: str) -> BrokerError:
        """Return the error that a reason code means for a PUBLISH."""
        if code == Code.TOO_LARGE:
            return self.refused_size(message)
        if code in (Code.NOT_AUTHORISED, Code.BAD_TOPIC):
            return self.forbidden(
                message, f"does not let {self.login} publish on {message.topic}; check its ACL"
            )
        if code in (Code.QUOTA_EXCEEDED, Code.RATE_TOO_HIGH):
            return BrokerError(f"{self.url} refused a message over its quota; lower `max_messages_per_s=`")
        return BrokerError(f"{self.url} refused a message on {message.topic}: {name}")

    def refused_filter(self, topic_filter: str, code: int) -> RefusedError:
        if code == Code.QUOTA_EXCEEDED:
            cause = "it is at its limit of subscriptions; name fewer nodes, and do not shard"
        else:
            cause = "check its ACL, and its limit of subscriptions"
        return RefusedError(
            f"{self.url} does not let {self.login} read {topic_filter}: {cause}",
            worked_before=topic_filter in self.passed_filters,
        )

    def forbidden(self, message: Message, text: str) -> RefusedError:
        self._passed_topics.discard(message.topic)
        return RefusedError(f"{self.url} {text}", worked_before=message.topic in self._ever_passed)

    def _tighten(self, payload_bytes: int) -> None:
        self.limits.max_payload_bytes = min(self.limits.max_payload_bytes, payload_bytes)

    def _too_large(self, message: Message, limit: str) -> TooLargeError:
        return TooLargeError(
            f"{self.url} does not take {len(message.payload)} bytes on {message.topic}: {limit}"
        )
