"""The broker interface over MQTT: agrees on a version, and explains a connection that is refused or lost."""

import contextlib
from collections.abc import AsyncIterator

from ...config.broker import BrokerSettings
from .base import BrokerError, Deliver, Message, RefusedError
from .connection import InFlight, MqttConnection
from .dialler import DeclinedError, Dialler, UnansweredError
from .profile import Code, Profile
from .session import EndedError, Session


class MqttBroker:
    def __init__(self, settings: BrokerSettings) -> None:
        self._settings, self._dialler = settings, Dialler(settings)
        self.url = self._dialler.url
        self.profile = Profile(settings, self.url, self._dialler.address.host)
        self.limits = self.profile.limits
        self.version: str | None = None  # of the last connection; None until a login has worked
        self._may_speak_5 = True  # until it says that it does not
        self._has_fallen_back = False

    @contextlib.asynccontextmanager
    async def connect(self, deliver: Deliver, will: Message | None = None) -> AsyncIterator[MqttConnection]:
        session = await self._open(will)
        self.version = "5" if session.is_v5 else "3.1.1"
        connection = MqttConnection(session, self.profile, deliver, self._ask_about)
        try:
            yield connection
            await connection.settle()
            await session.say_goodbye()
        except EndedError:
            raise await self._explain_end(session, connection.unanswered) from None
        finally:
            await connection.close()

    async def _open(self, will: Message | None) -> Session:
        """Each try that fails on a limit teaches that limit, so this ends."""
        while True:
            try:
                return await self._open_any_version(will)
            except DeclinedError as error:
                # mosquitto answers a keepalive over its cap with "bad client id" on 3.1.1.
                is_vague = error.code == Code.BAD_CLIENT_ID and self._settings.mqtt_version == "3.1.1"
                if not self.profile.give_up(error.code) and not (is_vague and await self._ask_for_limits()):
                    raise self._explain_refusal(error) from None
            except UnansweredError:
                if self._settings.mqtt_version != "3.1.1" or not await self._ask_for_limits():
                    raise

    async def _open_any_version(self, will: Message | None) -> Session:
        wanted, client_id = self._settings.mqtt_version, self._settings.client_id
        if wanted != "auto":
            return await self._dial(will, client_id, v5=wanted == "5")
        if self._may_speak_5 and not self._has_fallen_back:
            try:
                return await self._dial(will, client_id, v5=True, impatient=self.version != "5")
            except DeclinedError as error:
                if error.code != Code.UNSUPPORTED_VERSION:
                    raise
            except UnansweredError:  # which is how some old brokers take a CONNECT of MQTT 5
                if self.version == "5":
                    raise
        self._has_fallen_back = False  # if this fails, MQTT 5 may tell why
        session = await self._dial(will, client_id, v5=False)
        self._has_fallen_back = True
        return session

    async def _dial(
        self, will: Message | None, client_id: str | None, *, v5: bool, impatient: bool = False
    ) -> Session:
        try:
            session = await self._dialler.open(
                v5=v5,
                keepalive_s=self.profile.keepalive_s,
                client_id=client_id,
                will=will and will._replace(retained=will.retained and self.limits.retains),
                will_qos=self.limits.max_qos,
                impatient=impatient,
            )
        except DeclinedError as error:
            if v5 and error.code == Code.UNSUPPORTED_VERSION:
                self._may_speak_5 = False
            raise
        if v5:
            self.profile.adopt(session.properties)
        return session

    @contextlib.asynccontextmanager
    async def _aside(self) -> AsyncIterator[Session | None]:
        """Yield a brief second session over MQTT 5, which says what 3.1.1 cannot; None if there is none."""
        session = None
        if self._may_speak_5:
            with contextlib.suppress(BrokerError):
                session = await self._dial(None, None, v5=True, impatient=True)
        try:
            yield session
        finally:
            if session:
                with contextlib.closing(session):
                    await session.say_goodbye()

    async def _ask_for_limits(self) -> bool:
        """Return whether the broker declares a limit that was not known."""
        before = self.profile.declared
        async with self._aside():
            return self.profile.declared != before

    async def _ask_about(self, message: Message) -> bool:
        if not self.limits.max_qos:
            return False
        async with self._aside() as session:
            if session is None:
                return False
            try:
                reason = await session.answer(session.publish(message._replace(retained=False)))
            except EndedError:
                if error := self._blame(session, message):
                    raise error from None
                return False
        if reason.is_failure:
            raise self.profile.refusal(message, reason.value, str(reason))
        return True

    def _explain_refusal(self, error: DeclinedError) -> BrokerError:
        user, client_id = self._settings.username, self._settings.client_id
        if error.code in (Code.QUOTA_EXCEEDED, Code.CONNECTION_RATE_EXCEEDED):
            return BrokerError(f"{self.url} has reached its limit of connections")
        if error.code in (Code.BAD_LOGIN, Code.NOT_AUTHORISED):
            refused = f"the password or user name of {user!r}" if user else "a client without a login"
            text = f"{refused}; check `username=` and its password"
            if self._dialler.has_padded_password:
                text += ", which starts or ends with a space"
            elif error.code == Code.NOT_AUTHORISED:
                text += (
                    " (some brokers say the same of a wrong `client_id=`, or at their limit of connections)"
                )
        elif error.code == Code.BAD_CLIENT_ID:
            refused = f"the client id {client_id!r}" if client_id else "a random client id"
            text = f"{refused}; give the `client_id=` that it expects, or a shorter `keepalive_s=`"
        elif error.code == Code.UNSUPPORTED_VERSION:
            text = "this version of MQTT; give `mqtt_version=auto`"
        elif error.code == Code.TOO_LARGE:
            text = "the last will as over its size limit; raise that, or give fewer tags"
        else:
            return error
        return RefusedError(f"{self.url} refused {text}", worked_before=self.version is not None)

    async def _explain_end(self, session: Session, unanswered: list[InFlight]) -> BrokerError:
        code = session.reason.value if session.reason else 0
        lost = f"lost the connection to {self.url}"
        if code == Code.KEEPALIVE_TIMEOUT:
            return BrokerError(f"{lost}, which fell silent")
        if code == Code.SESSION_TAKEN_OVER:
            return BrokerError(f"{lost} to another client with the same id; give each its own `client_id=`")
        if code in (Code.QUOTA_EXCEEDED, Code.RATE_TOO_HIGH):
            return BrokerError(f"{lost} by passing its quota; lower `max_messages_per_s=`")
        if unanswered:
            message = unanswered[0].message
            error = self._blame(session, message) if session.is_v5 else await self._blame_hang_up(message)
            if error:
                self.limits.refused_messages += not unanswered[0].is_awaited
                return error
        self.profile.doubt_all()  # it may come back with other limits
        if self.profile.give_up(code) or code > Code.PROTOCOL_ERROR:
            return BrokerError(f"{lost}: {session.reason}")
        if client_id := self._settings.client_id:
            return BrokerError(f"{lost}; if it recurs, check that no other client has the id {client_id!r}")
        return BrokerError(lost)

    def _blame(self, session: Session, message: Message) -> BrokerError | None:
        """Return the refusal of `message` that the end of a session of MQTT 5 means, if any."""
        code = session.reason.value if session.reason else 0
        # mosquitto's message_size_limit says "too large" in a PUBACK. MQTT forbids that, and paho hangs up.
        is_malformed = code == Code.PROTOCOL_ERROR and not session.is_brokers_reason
        if code == Code.TOO_LARGE or (is_malformed and message.payload):
            return self.profile.refused_size(message)
        if code in (Code.NOT_AUTHORISED, Code.BAD_TOPIC):
            return self.profile.refusal(message, code, str(session.reason))
        return None

    async def _blame_hang_up(self, message: Message) -> BrokerError | None:
        """On 3.1.1, hanging up is a broker's only way to refuse a message."""
        profile = self.profile
        if profile.knows_topic(message) and not profile.is_larger(message):
            return None
        if await self._ask_for_limits():
            return BrokerError(f"{self.url} hung up, since it allows {' and '.join(profile.declared)}")
        try:
            return None if await self._ask_about(message) else profile.note_hang_up(message)
        except BrokerError as error:
            return error
