"""The files in config/deploy, installed and run as docs/brokers.md says."""

import contextlib
import getpass
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import pytest

from melwire.cli.main import main
from melwire.stream import BrokerError, BrokerSettings, Receiver, Recorder, Sender
from melwire.stream.checks import describe_broker
from melwire.stream.transport.base import RefusedError

from .brokers import make_certificates, seconds_heard
from .helpers import blocks, bystander, collect, running
from .rig import Mosquitto, archived_packets, free_port, logins, voice, wait_for

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "config/deploy"
USERS = ("n", "other", "recorder", "listener", "door", "hall", "kitchen")


def uncommented(text):
    """A setting that is switched off has no space after its #."""
    return re.sub(r"(?m)^#(?=\S)", "", text)


def moved(text, broker, folder):
    """Return a mosquitto.conf with its files in `folder`, and its listeners on free ports of loopback."""
    tls_port, wss_port = free_port(), free_port()
    broker.tls_url, broker.wss_url = f"mqtts://127.0.0.1:{tls_port}", f"wss://127.0.0.1:{wss_port}"
    ports = {"1883": broker.port, "8883": tls_port, "8884": wss_port}
    text = re.sub(r"(?m)^listener (\d+).*", lambda line: f"listener {ports[line[1]]} 127.0.0.1", text)
    return text.replace("/etc/mosquitto", str(folder))


@pytest.fixture
def deployed(need, tmp_path):
    """The shipped configuration, with all that it offers switched on."""
    need("mosquitto"), need("mosquitto_passwd"), need("openssl")
    (tmp_path / "certs").mkdir()
    make_certificates(tmp_path / "certs", "broker", "n")
    (acl := tmp_path / "melwire.acl").write_text(uncommented((DEPLOY / "melwire.acl").read_text()))
    logins(tmp_path, {user: f"{user} secret" for user in USERS}, acl)
    (tmp_path / "passwords").rename(tmp_path / "melwire.passwords")
    broker, text = Mosquitto(tmp_path), uncommented((DEPLOY / "mosquitto.conf").read_text())
    broker.has_websockets = b"Websockets support not available" not in Path(need("mosquitto")).read_bytes()
    text = text if broker.has_websockets else text.partition("listener 8884")[0]
    broker.config.write_text(f"user {getpass.getuser()}\n{moved(text, broker, tmp_path)}")
    broker.login = lambda user, url=broker.url, **more: BrokerSettings(url, user, f"{user} secret", **more)
    broker.ca_file = tmp_path / "certs/ca.pem"
    with broker:
        yield broker


@pytest.mark.parametrize("version", ["3.1.1", "5"])
async def test_the_acl_lets_each_role_work_and_no_node_hear_or_imitate_another(deployed, tmp_path, version):
    (secret := tmp_path / "password").write_text("n secret\n")
    node = BrokerSettings(deployed.url, "n", password_file=secret, mqtt_version=version)
    listener, recorder = (deployed.login(user, mqtt_version=version) for user in ("listener", "recorder"))
    async with bystander(deployed.login("other", mqtt_version=version)) as other:
        assert await seconds_heard(node, listener) == 2
        async with running(Recorder(tmp_path / "archive", recorder).run()):
            await Sender("n", node, spool=tmp_path / "spool")(blocks(voice(1)))
        with pytest.raises(RefusedError):
            await other.say("melwire/n/audio", b"forged")
    assert len(archived_packets(tmp_path / "archive")) == 11
    assert other.seen == []


async def test_the_acl_lets_an_intercom_pair_hear_each_other_and_nobody_else(deployed, caplog):
    for speaker, hearer in (("door", "hall"), ("hall", "door")):
        assert await seconds_heard(deployed.login(speaker), deployed.login(hearer), speaker) == 2
    async with bystander(deployed.login("door"), "melwire/n/#") as door:
        await door.say("melwire/hall/sync", b"")
        assert await seconds_heard(deployed.login("n"), deployed.login("listener")) == 2
        with pytest.raises(RefusedError):
            await door.say("melwire/hall/audio", b"forged")
    assert (door.seen, caplog.text) == ([], "")


@pytest.mark.parametrize("version", ["3.1.1", "5"])
async def test_a_refused_password_is_said_plainly(deployed, version):
    wrong = BrokerSettings(deployed.url, "n", "guess", mqtt_version=version)
    with pytest.raises(BrokerError, match="refused the password or user name of 'n'"):
        await Sender("n", wrong)(blocks(voice(1)))
    with pytest.raises(BrokerError, match="ends with a space"):
        await describe_broker(BrokerSettings(deployed.url, "n", "n secret ", mqtt_version=version))
    with pytest.raises(BrokerError, match="refused a client without a login"):
        await collect(Receiver("n", deployed.url))


@pytest.mark.usefixtures("either_loop")
async def test_tls_with_a_client_certificate(deployed, tmp_path):
    files = {"cert_file": tmp_path / "certs/n.pem", "key_file": tmp_path / "certs/n.key"}
    trusting = BrokerSettings(deployed.tls_url, ca_file=deployed.ca_file, **files)
    assert await seconds_heard(trusting, deployed.login("listener")) == 2
    with pytest.raises(BrokerError, match="check `ca_file=`"):
        await describe_broker(BrokerSettings(deployed.tls_url, **files))
    with pytest.raises(BrokerError, match="client certificate"):
        await describe_broker(BrokerSettings(deployed.tls_url, ca_file=deployed.ca_file))


@pytest.mark.parametrize("version", ["3.1.1", "5"])
async def test_a_stream_crosses_secure_websockets_both_ways(deployed, version):
    if not deployed.has_websockets:
        pytest.skip("this mosquitto was built without WebSockets")
    more = {"url": f"{deployed.wss_url}/mqtt?key=a", "ca_file": deployed.ca_file, "mqtt_version": version}
    assert await seconds_heard(deployed.login("n", **more), deployed.login("listener", **more)) == 2
    async with bystander(deployed.login("listener")) as peer:
        await peer.ping_s()
    assert b'"ended"' in peer.on("status")[0]


def test_the_doctor_logs_in_as_any_role_and_names_flags(deployed, monkeypatch, capsys, tmp_path):
    certificate = ["--cert-file", tmp_path / "certs/n.pem", "--key-file", tmp_path / "certs/n.key"]
    monkeypatch.setattr("melwire.cli.doctor._headroom", lambda *_: "")

    def doctor(*flags):
        return main(["doctor", *map(str, flags)]), capsys.readouterr().out.partition("Broker")[2]

    code, said = doctor("--broker", deployed.tls_url, "--ca-file", deployed.ca_file, *certificate)
    assert code == 0 and "MQTT 5; a round trip took" in said and "at most 2097152 bytes" in said
    code, said = doctor("--broker", deployed.tls_url, *certificate)
    assert code == 1 and "check --ca-file," in said
    monkeypatch.setenv("MELWIRE_PASSWORD", "n secret")
    assert doctor("--broker", deployed.url, "--username", "n", "--mqtt-version", "3.1.1")[0] == 0
    code, said = doctor("--broker", deployed.url, "--username", "other")
    assert code == 1 and "check --username" in said


async def test_the_mosquitto_recipe_works_once_the_broker_has_given_up_root(need):
    need("mosquitto"), need("mosquitto_passwd"), need("openssl")
    if getpass.getuser() != "root" or subprocess.run(["id", "mosquitto"], capture_output=True).returncode:
        pytest.skip("the recipe needs root, and the user that mosquitto's package makes")
    recipe = re.search(
        r"```sh\n(sudo [^`]*mosquitto_passwd[^`]*)```", (ROOT / "docs/brokers.md").read_text()
    )[1]
    with tempfile.TemporaryDirectory() as name:  # other users cannot enter pytest's folders
        (folder := Path(name)).chmod(0o755)
        make_certificates(folder, "broker")
        shutil.copytree(DEPLOY, folder / "config/deploy")
        for line in recipe.replace("/etc/mosquitto", f"{folder}/etc").splitlines()[:-1]:
            program, *arguments = shlex.split(line, comments=True)[1:]
            subprocess.run(
                [need(program), *arguments],
                input=b"secret\nsecret\n",
                cwd=folder,
                umask=0o077,  # so that an old mosquitto_passwd makes its file as a new one does
                check=True,
                capture_output=True,
            )
        broker = Mosquitto(folder)
        broker.config.write_text(
            moved((folder / "etc/conf.d/melwire.conf").read_text(), broker, folder / "etc")
        )
        with broker:
            assert "Uid:\t0" not in Path(f"/proc/{broker.process.pid}/status").read_text()
            login = BrokerSettings(broker.tls_url, "kitchen", "secret", ca_file=folder / "ca.pem")
            async with bystander(login) as node:
                await node.say("melwire/kitchen/audio", b"allowed")
                with pytest.raises(RefusedError):
                    await node.say("melwire/hall/audio", b"forged")


def test_each_live_command_has_a_user_of_its_own_in_the_group_that_reads_the_archive():
    unit = dict(re.findall(r"(?m)^(\w+)=(.*)", (DEPLOY / "melwire@.service").read_text()))
    groups = dict(re.findall(r"(?m)^u (\S+) -:(\S+)", (DEPLOY / "melwire.sysusers").read_text()))
    assert "DynamicUser" not in unit  # whose folders only root can enter
    for command in "send", "record", "monitor", "receive", "intercom":
        assert groups[unit["User"].replace("%i", command)] == unit["Group"]


def start_unit(bwrap, unit, instance, folder):
    """Run the unit's command as systemd does: not as root, and with only its own folders to write."""
    text = unit.replace("%i", instance).replace("/etc/melwire", "/run/etc")
    settings = re.findall(r"(?m)^(\w+)=(.*)", text)
    environment = {"PATH": os.defpath}
    command = [bwrap, "--unshare-user", "--uid", "61234", "--gid", "61234", "--die-with-parent"]
    command += ["--ro-bind", "/", "/", "--dev", "/dev", "--chdir", "/"]
    command += [word for place in ("/run", "/var/lib", "/var/cache") for word in ("--tmpfs", place)]
    command += ["--ro-bind", folder / "etc", "/run/etc"]
    (folder / "var/lib/melwire" / instance).mkdir(parents=True)
    command += ["--ro-bind", folder / "var/lib/melwire", "/var/lib/melwire"]
    for key, value in settings:
        if key == "Environment":
            environment |= dict(pair.split("=") for pair in value.split())
        elif key == "EnvironmentFile" and (file := folder / value.removeprefix("-/run/")).exists():
            environment |= dict(line.split("=") for line in file.read_text().splitlines())
        elif place := {"StateDirectory": "var/lib", "CacheDirectory": "var/cache"}.get(key):
            (folder / place / value).mkdir(parents=True, exist_ok=True)
            (folder / place / value).chmod(int(dict(settings)[f"{key}Mode"], 8))
            command += ["--bind", folder / place / value, f"/{place}/{value}"]
    command += [word for place in ("/run", "/var/lib", "/var/cache") for word in ("--remount-ro", place)]
    command += [sys.executable, "-m", "melwire", *dict(settings)["ExecStart"].split()[1:]]
    with (folder / f"{instance}.log").open("wb") as log:
        return subprocess.Popen(
            command, env=environment, stdout=log, stderr=log, umask=int(dict(settings)["UMask"], 8)
        )


@pytest.mark.parametrize("home", [True, False], ids=["as shipped", "without HOME"])
def test_a_node_a_recorder_and_a_monitor_of_its_archive_run_as_services(deployed, need, tmp_path, home):
    bwrap = need("bwrap")
    pytest.importorskip("aiohttp", reason="it comes with the `monitor` extra")
    if subprocess.run(
        [bwrap, "--unshare-user", "--ro-bind", "/", "/", "true"], capture_output=True
    ).returncode:
        pytest.skip("this system allows no user namespaces")
    unit = (DEPLOY / "melwire@.service").read_text()
    unit = unit if home else re.sub("Environment=HOME.*", "", unit)
    (etc := tmp_path / "etc").mkdir()
    config = (DEPLOY / "melwire.toml").read_text().replace("mqtts://broker.example.org:8883", deployed.url)
    config = config.replace("[monitor]", f"[monitor]\nport = {(port := free_port())}")
    (etc / "monitor.environment").write_text("MELWIRE_PASSWORD=listener secret\n")
    (etc / "melwire.toml").write_text(config.replace('"mic"', '"mic:null"') + "sync_s = 0.1\n")
    (etc / "send.environment").write_text("MELWIRE_PASSWORD=kitchen secret\n")
    (etc / "record.environment").write_text("MELWIRE_PASSWORD=recorder secret\n")
    services = [start_unit(bwrap, unit, instance, tmp_path) for instance in ("record", "send")]
    try:
        archive = tmp_path / "var/lib/melwire/record"
        wait_for(lambda: list(archive.glob("kitchen/**/*.mlw*")) or any(one.poll() for one in services))
        said = (tmp_path / "send.log").read_text() + (tmp_path / "record.log").read_text()
        assert [service.poll() for service in services] == [None, None], said
        assert said.count("connected to") == 2
        for path in archive, *archive.rglob("*"):
            with contextlib.suppress(FileNotFoundError):  # a draft
                assert path.stat().st_mode & 0o077 == (0o050 if path.is_dir() else 0o040), path
        services.append(start_unit(bwrap, unit, "monitor", tmp_path))
        wait_for(lambda: "http://" in (tmp_path / "monitor.log").read_text() or services[-1].poll())
        assert services[-1].poll() is None, (tmp_path / "monitor.log").read_text()
        browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with browser.open(f"http://127.0.0.1:{port}/archive/nodes", timeout=60) as answer:
            assert b"kitchen" in answer.read()
    finally:
        for service in services:
            service.kill()
            service.wait()
