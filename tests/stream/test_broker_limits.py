"""Brokers that refuse things: each refusal is named, and a limit that can be lived with is."""

import asyncio
import contextlib
import ssl
import time

import numpy as np
import pytest
import soundfile

from melwire.stream import BrokerError, BrokerSettings, LocalBroker, Receiver, Recorder, Sender
from melwire.stream.transport import connection as connections
from melwire.stream.transport import dialler, link
from melwire.stream.transport.base import Limits, Message, RefusedError, TooLargeError
from melwire.stream.transport.link import Link, choose_broker

from .brokers import SWALLOW, Nats, gateway, make_certificates, seconds_heard
from .helpers import blocks, bystander, collect, decoded_files, running, until
from .rig import RATE, Mosquitto, voice

CONNECT, PUBLISH, SUBSCRIBE = 1, 3, 8
either_version = pytest.mark.parametrize("version", ["3.1.1", "5"])


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr(link, "retry_delay_s", lambda _: 0.01)


@pytest.fixture
def limited(need, tmp_path):
    """Starts mosquitto with more settings, and perhaps with an ACL for everyone."""
    need("mosquitto")
    with contextlib.ExitStack() as stack:

        def start(settings="", acl=None):
            if acl is not None:
                (tmp_path / "acl").write_text(acl)
                settings += f"\nacl_file {tmp_path / 'acl'}"
            return stack.enter_context(Mosquitto(tmp_path, f"allow_anonymous true\n{settings}"))

        yield start


@pytest.fixture
def nats(need, tmp_path):
    need("nats-server")
    with contextlib.ExitStack() as stack:
        yield lambda settings="": stack.enter_context(Nats(tmp_path, settings))


async def deliver_shrinking(settings, total_bytes):
    """Publish so many bytes in messages as large as the limits seem to allow."""
    linked, sent_bytes = Link(settings, print), 0

    async def session(connection):
        nonlocal sent_bytes
        await connection.publish(Message("t", b"-"), confirm=True)
        while sent_bytes < total_bytes:
            size = min(total_bytes - sent_bytes, connection.limits.max_payload_bytes)
            with contextlib.suppress(TooLargeError):
                await connection.publish(Message("t", b"x" * size), confirm=True)
                sent_bytes += size

    await linked.keep(session)
    return linked.broker.limits


def bytes_seen(peer):
    return sum(message.payload.count(b"x") for message in peer.seen)


@either_version
@pytest.mark.parametrize("forbidden", ["status", "audio"])
async def test_a_node_that_the_acl_forbids_stops_and_names_the_topic(limited, version, forbidden):
    broker = limited(acl=f"topic readwrite melwire/#\ntopic deny melwire/n/{forbidden}\n")
    with pytest.raises(RefusedError, match=f"publish on melwire/n/{forbidden}; check its ACL"):
        await Sender("n", BrokerSettings(broker.url, mqtt_version=version))(blocks(voice(0.3)))


@either_version
async def test_a_node_that_may_write_but_not_read_works_without_a_word(limited, version, caplog):
    broker = limited(acl="topic write melwire/#\nuser listener\ntopic readwrite #\n")
    sending = BrokerSettings(broker.url, mqtt_version=version)
    assert await seconds_heard(sending, BrokerSettings(broker.url, "listener")) == 2
    assert caplog.text == ""


@either_version
async def test_a_refused_message_that_nobody_waits_for_is_logged_once_and_counted(limited, version, caplog):
    broker = choose_broker(BrokerSettings(limited(acl="topic read #\n").url, mqtt_version=version))
    async with broker.connect(print) as connection:
        for node in "abc":
            await connection.publish(Message(f"melwire/{node}/sync", b""))
        await until(lambda: broker.limits.refused_messages)
    assert [record.message.partition(" publish ")[2] for record in caplog.records] == [
        "on melwire/a/sync; check its ACL"
    ]


async def test_a_burst_of_messages_to_many_topics_is_tried_once(limited):
    connects = []
    async with gateway(
        limited(acl="topic write #\n"), lambda kind, *_: connects.append(kind == CONNECT)
    ) as port:
        broker = choose_broker(BrokerSettings(f"mqtt://127.0.0.1:{port}", mqtt_version="3.1.1"))
        async with broker.connect(print) as connection:
            for node in range(300):
                await connection.publish(Message(f"melwire/{node}/ack", bytes(50)))
    assert sum(connects) == 2


async def test_connections_that_break_now_and_then_teach_no_limit(nats):
    cuts = iter([True, True, False, True, True, False])

    def judge(kind, body, _):
        return b"" if kind == PUBLISH and len(body) > 100 and next(cuts, False) else None

    sizes = [1000, 2000]

    async def session(connection):
        await connection.publish(Message("t", b"-"), confirm=True)
        while sizes:
            await connection.publish(Message("t", bytes(sizes[0])), confirm=True)
            del sizes[0]

    async with gateway(nats(), judge) as port:
        await (linked := Link(f"mqtt://127.0.0.1:{port}", print)).keep(session)
    assert (linked.connections, linked.broker.limits) == (5, Limits())


async def test_an_echo_is_not_delivered_as_a_message(mosquitto):
    seen = []
    async with bystander(mosquitto.url) as peer:
        await peer.say("t", b"old", True)
    async with choose_broker(BrokerSettings(mosquitto.url, mqtt_version="3.1.1")).connect(seen.append) as one:
        await one.subscribe(["last"])
        await one.publish(Message("t", b"trial"), confirm=True)
        await one.publish(Message("last", b""), confirm=True)
    assert seen == [Message("last", b"")]


@either_version
async def test_a_right_that_is_taken_away_is_named_and_retried(limited, tmp_path, version):
    broker, passed = limited(acl="topic readwrite #\n"), []
    linked = Link(BrokerSettings(broker.url, mqtt_version=version), lambda _: None)

    async def session(connection):
        passed.append(await connection.publish(Message("t", b"x"), confirm=True))
        await connection.lost()

    async with running(linked.keep(session)):
        for rule, outcome in (("read", lambda: isinstance(linked.error, RefusedError)), ("readwrite", None)):
            await until(lambda: passed)
            broker.kill()
            (tmp_path / "acl").write_text(f"topic {rule} #\n")
            broker.start()
            await until(outcome or (lambda: len(passed) == 2))


@either_version
@pytest.mark.parametrize("limit", ["message_size_limit 1000", "max_packet_size 1000"])
async def test_a_size_limit_is_learnt_and_everything_arrives_once(limited, version, limit):
    broker = limited(limit)
    async with bystander(broker.url) as peer:
        limits = await deliver_shrinking(BrokerSettings(broker.url, mqtt_version=version), 5000)
        await peer.say("last", b"")
        await until(lambda: peer.on("last"))
    assert bytes_seen(peer) == 5000
    assert 750 <= limits.max_payload_bytes <= 1000


@either_version
@pytest.mark.parametrize("limit", ["message_size_limit 700", "max_packet_size 700"])
async def test_a_backlog_drains_whole_through_a_size_limit(limited, tmp_path, version, limit):
    spooling = {"spool": tmp_path / "spool", "bitrate": 24}
    await Sender("n", LocalBroker(), give_up_s=0, **spooling)(blocks(audio := voice(6)))
    settings = BrokerSettings(limited(limit).url, mqtt_version=version)
    recorder = Recorder(tmp_path / "archive", settings, sync_s=0.1)
    async with running(recorder.run()):
        await recorder.listening.wait()
        await Sender("n", settings, **spooling)(blocks(audio[:0]))
    heard = decoded_files(tmp_path / "archive")
    assert heard.shape == audio.shape
    assert np.corrcoef(heard[:, 0], audio[:, 0])[0, 1] > 0.9


@either_version
def test_commands_that_the_acl_forbids_exit_with_its_name(limited, commands, tmp_path, version):
    soundfile.write(tmp_path / "in.wav", voice(0.3), RATE)
    common = ("--broker", limited(acl="topic read #\n").url, "--mqtt-version", version)
    for command in (("send", "in.wav", "--node", "n"), ("nodes", "--forget", "n")):
        process = commands.start(*command, *common)
        assert process.wait(120) == 1
        assert "publish on melwire/n/status; check its ACL" in process.said()


async def test_a_size_limit_that_was_given_is_kept_without_a_try(mosquitto):
    async with bystander(BrokerSettings(mosquitto.url, max_message_bytes=300)) as peer:
        with pytest.raises(TooLargeError, match="301 bytes on t"):
            await peer.say("t", bytes(301))
        await peer.say("t", bytes(300))
        await until(lambda: peer.seen)
    assert peer.on("t") == [bytes(300)]


@either_version
@pytest.mark.parametrize(
    ("limit", "named"), [("retain_available false", "no retained messages"), ("max_qos 0", "only QoS 0")]
)
async def test_a_missing_feature_is_named_and_done_without(limited, version, limit, named, caplog):
    broker = limited(limit)
    assert await seconds_heard(BrokerSettings(broker.url, mqtt_version=version), broker.url) == 2
    assert caplog.text.count(named) == 2  # once by the sender, and once by the receiver


async def test_a_refusal_is_found_at_qos_0_too(limited, monkeypatch):
    monkeypatch.setattr(connections, "_LAST_ECHO_WAIT_S", 0.1)
    with pytest.raises(RefusedError, match="did not pass on a message on melwire/n/status"):
        await Sender("n", limited("max_qos 0", acl="topic read #\n").url)(blocks(voice(0.3)))


@either_version
async def test_a_keepalive_cap_is_named_and_kept(limited, version, caplog):
    def as_newer_mosquitto(kind, body, _):
        """From 2.0.12 it refuses on 3.1.1 what it cannot shorten."""
        if kind == CONNECT and body[6] == 4 and int.from_bytes(body[8:10]) > 10:
            return bytes([0x20, 2, 0, 2])

    async with gateway(broker := limited("max_keepalive 10"), as_newer_mosquitto) as port:
        sending = BrokerSettings(f"mqtt://127.0.0.1:{port}", mqtt_version=version)
        assert await seconds_heard(sending, BrokerSettings(broker.url, keepalive_s=10)) == 2
    assert caplog.text.count("keepalive of at most 10 s") == 1


@either_version
async def test_a_full_broker_is_named(limited, version):
    settings = BrokerSettings(limited("max_connections 1").url, mqtt_version=version)
    async with contextlib.AsyncExitStack() as holders:
        with pytest.raises(BrokerError, match="limit of connections"):
            for _ in range(10):  # mosquitto's count is not exact
                await holders.enter_async_context(bystander(settings))


async def test_a_quota_of_connections_in_mqtt_5_is_named_and_waited_for(mosquitto, caplog):
    answers = iter([bytes([0x20, 3, 0, 0x97, 0])] * 3)
    async with gateway(mosquitto, lambda *_: next(answers, None)) as port:
        await Link(f"mqtt://127.0.0.1:{port}", print).keep(lambda connection: connection.ping_s())
    assert caplog.text.count("has reached its limit of connections; retrying") == 1


async def test_a_broker_that_hangs_up_on_a_forbidden_topic_is_not_retried_for_ever(mosquitto):
    def judge(kind, body, _):
        if kind == CONNECT and body[6] == 5:
            return bytes([0x20, 2, 0, 1])
        return b"" if kind == PUBLISH and b"/status" in body else None

    async with gateway(mosquitto, judge) as port:
        with pytest.raises(RefusedError, match="on melwire/n/status; check that its ACL"):
            await Sender("n", f"mqtt://127.0.0.1:{port}")(blocks(voice(0.3)))


@either_version
async def test_the_rules_of_aws_iot_core_are_kept(limited, need, tmp_path, version):
    """ALPN on its TLS port, a client id that the policy names, and 8 filters a SUBSCRIBE."""
    need("openssl")
    make_certificates(tmp_path, "broker")
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(tmp_path / "broker.pem", tmp_path / "broker.key")
    tls.set_alpn_protocols(["x-amzn-mqtt-ca"])

    def judge(kind, body, writer):
        protocol = writer.get_extra_info("ssl_object").selected_alpn_protocol()
        return b"" if not protocol or (kind == SUBSCRIBE and body.count(b"melwire/") > 8) else None

    acl = "pattern readwrite melwire/%c/#\nuser listener\ntopic readwrite #\n"
    async with gateway(limited("max_packet_size 131072", acl), judge, tls) as port:
        common = {
            "broker": f"mqtts://127.0.0.1:{port}",
            "ca_file": tmp_path / "ca.pem",
            "mqtt_version": version,
        }
        with pytest.raises(BrokerError, match="alpn"):
            await choose_broker(BrokerSettings(**common)).connect(print).__aenter__()
        common["alpn"] = "x-amzn-mqtt-ca"
        filters = [f"melwire/{node}/status" for node in "abcdefghijklmn"]
        async with bystander(BrokerSettings(username="listener", **common), *filters) as peer:
            await Sender("n", BrokerSettings(client_id="n", **common))(blocks(voice(0.3)))
            await until(lambda: any(b"ended" in status for status in peer.on("n/status")))
            with pytest.raises(RefusedError):
                await Sender("n", BrokerSettings(client_id="other", **common))(blocks(voice(0.3)))


async def test_a_node_keeps_to_the_rules_of_emqx_serverless(mosquitto):
    """10 publishes a second and 10 subscriptions, with packets that would need 50 a second."""
    published, filters = [], []

    def judge(kind, body, _):
        published.append(kind == PUBLISH)
        filters.append(body.count(b"melwire/") + body.count(b"homeassistant/") if kind == SUBSCRIBE else 0)

    async with gateway(mosquitto, judge) as port:
        began_s, sending = time.monotonic(), BrokerSettings(f"mqtt://127.0.0.1:{port}", max_messages_per_s=10)
        assert await seconds_heard(sending, mosquitto.url, packet_ms=20, home_assistant=True) == 2
        assert sum(published) <= 1 + 10 * (time.monotonic() - began_s)
    assert sum(published) < 50
    assert sum(filters) <= 10


async def test_messages_keep_to_a_rate_and_to_their_order(mosquitto):
    async with bystander(BrokerSettings(mosquitto.url, max_messages_per_s=100)) as peer:
        began_s = time.monotonic()
        await asyncio.gather(*(peer.publish(Message("t", bytes([n])), confirm=n % 3 == 0) for n in range(21)))
        assert time.monotonic() - began_s >= 0.2
        await until(lambda: len(peer.seen) == 21)
    assert peer.on("t") == [bytes([n]) for n in range(21)]


@pytest.mark.parametrize(
    ("host", "messages_per_s"),
    [
        ("a1b2-ats.iot.eu-west-1.amazonaws.com", 100),
        ("x1.ala.us-east-1.emqxsl.com", 10),
        ("example.org", None),
    ],
)
def test_a_rented_brokers_rate_is_known_by_its_name(host, messages_per_s):
    assert choose_broker(f"mqtts://{host}").limits.messages_per_s == messages_per_s
    assert (
        choose_broker(BrokerSettings(f"mqtts://{host}", max_messages_per_s=500)).limits.messages_per_s == 500
    )


async def test_two_clients_with_one_id_are_told_so(mosquitto):
    settings = BrokerSettings(mosquitto.url, client_id="twin")
    with pytest.raises(BrokerError, match=r"other client .*id"):
        async with bystander(settings) as first, bystander(settings):
            await first.lost()


@pytest.mark.parametrize("url", ["url", "ws_url"])
async def test_a_stream_crosses_a_broker_that_speaks_only_3_1_1(nats, url, caplog):
    broker = nats()
    assert await seconds_heard(getattr(broker, url), broker.url) == 2
    assert caplog.text == ""
    with pytest.raises(RefusedError, match="this version of MQTT"):
        await collect(Receiver("n", BrokerSettings(broker.url, mqtt_version="5")))


async def test_an_old_broker_that_meets_mqtt_5_with_silence_is_asked_in_it_once(mosquitto, monkeypatch):
    monkeypatch.setattr(dialler, "_BRIEF_TIMEOUT_S", 0.1)
    versions = []

    def judge(kind, body, _):
        versions.extend(body[6:7] if kind == CONNECT else [])
        return SWALLOW if kind == CONNECT and body[6] == 5 else None

    async with gateway(mosquitto, judge) as port:
        broker = choose_broker(f"mqtt://127.0.0.1:{port}")
        for _ in range(2):
            async with broker.connect(print) as connection:
                await connection.ping_s()
    assert versions == [5, 4, 4]


async def test_the_second_brokers_refusals_are_named(nats, monkeypatch):
    monkeypatch.setattr(connections, "_LAST_ECHO_WAIT_S", 0.1)
    rights = 'publish: {deny: "melwire.n.>"}, subscribe: {deny: "melwire.secret.>"}'
    broker = nats(f"authorization {{ users: [{{user: u, password: p, permissions: {{{rights}}}}}] }}")
    settings = BrokerSettings(broker.url, "u", "p")
    with pytest.raises(RefusedError, match="melwire/n/status"):
        await Sender("n", settings)(blocks(voice(0.3)))
    with pytest.raises(RefusedError, match="read melwire/secret/"):
        await collect(Receiver("secret", settings))


async def test_a_size_limit_is_learnt_from_hang_ups_alone(nats):
    def judge(_kind, body, _writer):
        return b"" if len(body) > 4000 else None

    async with gateway(broker := nats(), judge) as port, bystander(broker.url, "t") as peer:
        limits = await deliver_shrinking(f"mqtt://127.0.0.1:{port}", 9000)
        await until(lambda: bytes_seen(peer) >= 9000)
    assert bytes_seen(peer) == 9000
    assert limits.max_payload_bytes <= 4000


async def test_a_limit_of_subscriptions_is_named(nats):
    with pytest.raises(RefusedError, match="limit of subscriptions"):
        await collect(Receiver(list("abcdefghijkl"), nats("max_subscriptions: 10").url))
