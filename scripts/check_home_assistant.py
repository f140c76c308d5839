"""Check a node's entities in a running Home Assistant. It needs Linux, root, mosquitto and iproute2.

python3.13 -m venv ha && ha/bin/pip install homeassistant
python scripts/check_home_assistant.py ha

The first run adds to that environment what Home Assistant's components require. Home Assistant announces
itself to the network whatever its settings, so the check runs in a network namespace of its own.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from pathlib import Path
from types import SimpleNamespace

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/stream"))
from rig import RATE, RAW, Commands, Microphone, Mosquitto, free_port, s16, voice, wait_for

# Those that it loads unasked, beside the entity platforms.
COMPONENTS = (
    "mqtt http frontend recorder analytics backup bluetooth usb network zeroconf logger automation person "
    "script tag zone hardware conversation assist_pipeline application_credentials"
)
NETWORK = (
    "link set lo up",
    "link add one type veth peer name two",
    "addr add 192.168.77.1/24 dev one",
    "link set one up",
    "link set two up",
)
ENTITIES = {
    "level": "sensor.kitchen_sound_level",
    "bitrate": "sensor.kitchen_bitrate",
    "gaps": "sensor.kitchen_gaps",
    "sound": "binary_sensor.kitchen_sound_detected",
    "microphone": "binary_sensor.kitchen_microphone_problem",
    "mute": "switch.kitchen_mute",
}
START_S, CHANGE_S = 600, 60


def install_requirements(environment):
    package = next(environment.glob("lib/python3*/site-packages/homeassistant"))
    manifests = {
        path.parent.name: json.loads(path.read_text()) for path in package.glob("components/*/manifest.json")
    }
    wanted = [
        *COMPONENTS.split(),
        *(name for name, one in manifests.items() if one.get("integration_type") == "entity"),
    ]
    for name in wanted:
        wanted += [needed for needed in manifests[name].get("dependencies", []) if needed not in wanted]
    requirements = sorted({line for name in wanted for line in manifests[name].get("requirements", [])})
    constraints = package / "package_constraints.txt"
    subprocess.run(
        [environment / "bin/pip", "install", "-q", "--no-compile", "-c", constraints, *requirements],
        check=True,
    )


class HomeAssistant:
    def __init__(self, port):
        self._url, self._token = f"http://127.0.0.1:{port}", ""

    def call(self, path, body=None):
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        with urllib.request.urlopen(
            urllib.request.Request(self._url + path, data, headers), timeout=START_S
        ) as reply:
            return json.load(reply)

    def is_up(self):
        with contextlib.suppress(OSError):
            return self.call("/api/onboarding")

    def set_up(self, broker):
        wait_for(self.is_up, START_S)
        client = {"client_id": self._url + "/"}
        user = {"name": "check", "username": "check", "password": "check", "language": "en"}
        grant = {
            "grant_type": "authorization_code",
            "code": self.call("/api/onboarding/users", client | user)["auth_code"],
        }
        self._token = self.call("/auth/token", urllib.parse.urlencode(client | grant).encode())[
            "access_token"
        ]
        flow = self.call("/api/config/config_entries/flow", {"handler": "mqtt"})["flow_id"]
        made = self.call(
            f"/api/config/config_entries/flow/{flow}", {"broker": "127.0.0.1", "port": broker.port}
        )
        assert made["type"] == "create_entry", made

    def states(self):
        found = {one["entity_id"]: one["state"] for one in self.call("/api/states")}
        return {key: found.get(entity) for key, entity in ENTITIES.items()}

    def state_of(self, entity):
        return next((one for one in self.call("/api/states") if one["entity_id"] == entity), {"state": None})

    def expect(self, situation, **wanted):
        deadline_s = time.monotonic() + CHANGE_S
        while not wanted.items() <= (states := self.states()).items():
            if time.monotonic() > deadline_s:
                sys.exit(f"FAILED {situation}: wanted {wanted}, but found {states}")
            time.sleep(0.5)
        print(f"ok {situation}: {states}", flush=True)
        return states

    def switch(self, position):
        self.call(f"/api/services/switch/turn_{position}", {"entity_id": ENTITIES["mute"]})


def check(home, broker, commands):
    def start(*options):
        node = ("--node", "kitchen", "--status-s", 1, "--bitrate", 12, "--broker", broker.url)
        sender = commands.connected("send", "-", *RAW, *node, *options, stdin=subprocess.PIPE)
        spare = os.fdopen(os.dup(sender.stdin.fileno()), "wb")  # so that stopping does not end the pipe
        return sender, Microphone(SimpleNamespace(stdin=spare))

    unavailable = dict.fromkeys(ENTITIES, "unavailable")
    sender, microphone = start("--home-assistant")
    states = home.expect("sending", sound="on", microphone="off", mute="off", bitrate="12.0", gaps="0")
    assert -40 < float(states["level"]) < -10
    home.switch("on")
    home.expect("muted", mute="on", sound="off")
    home.switch("off")
    home.expect("unmuted", mute="off", sound="on")
    microphone.stop()
    home.expect("a dead microphone", microphone="on", level="unknown", sound="unknown", mute="off")
    sender.kill()
    home.expect("killed", **unavailable)

    sender, _ = start()
    home.expect("restarted without --home-assistant", sound="on", mute="unavailable")
    sender.kill()
    sender, _ = start("--home-assistant")
    home.expect("restarted with it", sound="on", mute="off")
    time.sleep(3)  # for the broker to save the retained status
    broker.kill()
    sender.kill()
    home.expect("the broker is down", **unavailable)
    time.sleep(10)
    broker.start()
    home.expect("the broker replays the dead node's status", microphone="off", mute="unavailable")
    home.expect("that status has expired", **unavailable)

    assert commands.start("nodes", "--forget", "kitchen", "--broker", broker.url).wait(CHANGE_S) == 0
    home.expect("forgotten", **dict.fromkeys(ENTITIES))


def check_events(home, broker, commands):
    node = ("--node", "yard", "--home-assistant", "--detector", "unusual", "--broker", broker.url)
    sender = commands.connected("send", "-", *RAW, *node, stdin=subprocess.PIPE)
    wait_for(lambda: home.state_of("event.yard_sound_event")["state"] == "unknown", CHANGE_S)
    sender.stdin.write(s16(np.pad(voice(1), ((3 * RATE, 15 * RATE), (0, 0)))))
    sender.stdin.flush()
    wait_for(lambda: home.state_of("sensor.yard_last_sound")["state"] == "unusual", CHANGE_S)
    for entity in "event.yard_sound_event", "sensor.yard_last_sound":
        attributes = home.state_of(entity)["attributes"]
        assert attributes["label"] == "unusual" and 2.5 <= attributes["start_s"] <= 3, attributes
        print(f"ok {entity}: {attributes}", flush=True)
    sender.kill()


def run(environment, folder):
    for line in NETWORK:
        subprocess.run(["ip", *line.split()], check=True)
    port, log = free_port(), folder / "hass.log"
    (folder / "configuration.yaml").write_text(f"http:\n  server_host: 127.0.0.1\n  server_port: {port}\n")
    persistence = (
        f"allow_anonymous true\npersistence true\nautosave_interval 1\npersistence_location {folder}/"
    )
    with Mosquitto(folder, persistence) as broker, Commands(folder) as commands, log.open("wb") as output:
        hass = subprocess.Popen(
            [environment / "bin/hass", "--skip-pip", "-c", folder], stdout=output, stderr=output
        )
        try:
            home = HomeAssistant(port)
            home.set_up(broker)
            check_events(home, broker, commands)
            check(home, broker, commands)
        except BaseException:
            print(log.read_text()[-4000:], file=sys.stderr)
            raise
        finally:
            hass.kill()
            hass.wait()
    complaints = [
        line
        for line in log.read_text().splitlines()
        if any(level in line for level in ("ERROR", "WARNING"))
        and any(word in line.lower() for word in ("mqtt", "template", "kitchen"))
        and "connect" not in line.lower()  # the broker was stopped on purpose
    ]
    print("\n".join(complaints) or "ok Home Assistant logged no complaint about the node")
    return bool(complaints)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("environment", type=Path, help="a Python environment with Home Assistant in it")
    parser.add_argument("--outside", help=argparse.SUPPRESS)
    args = parser.parse_args()
    network = str(Path("/proc/self/ns/net").readlink())
    if args.outside in (None, network):
        install_requirements(args.environment)
        os.execvp("unshare", ["unshare", "--net", sys.executable, *sys.argv, "--outside", network])
    with tempfile.TemporaryDirectory() as folder:
        return run(args.environment.resolve(), Path(folder))


if __name__ == "__main__":
    sys.exit(main())
