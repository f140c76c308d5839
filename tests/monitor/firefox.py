"""The system's Firefox, driven over WebDriver BiDi. Playwright drives only a build of its own."""

import asyncio
import contextlib
import itertools
import json
import os
import subprocess

import aiohttp

from ..stream.helpers import until

# It looks up no name, and starts none of its background services.
_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "browser.region.network.url": "",
    "browser.newtabpage.enabled": False,
    "browser.safebrowsing.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
}


class FirefoxPage:
    def __init__(self, socket):
        self._socket, self._numbers, self._context, self.errors = socket, itertools.count(), None, []

    async def start(self, script):
        await self._call("session.new", capabilities={})
        await self._call("session.subscribe", events=["log.entryAdded"])
        await self._call("script.addPreloadScript", functionDeclaration=f"() => {{ {script} }}")
        self._context = (await self._call("browsingContext.getTree"))["contexts"][0]["context"]

    async def goto(self, url):
        await self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    async def evaluate(self, expression):
        code, target = f"JSON.stringify(({expression}) ?? null)", {"context": self._context}
        answer = await self._call("script.evaluate", expression=code, target=target, awaitPromise=False)
        assert answer["type"] == "success", answer
        return json.loads(answer["result"]["value"])

    async def click(self, selector):
        box = await self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect()")
        move = {"type": "pointerMove", "x": int(box["x"] + 5), "y": int(box["y"] + box["height"] / 2)}
        steps = [move, *({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        await self._call("input.performActions", context=self._context, actions=[mouse])

    async def _call(self, method, **params):
        await self._socket.send_json(
            {"id": (number := next(self._numbers)), "method": method, "params": params}
        )
        while (message := await self._socket.receive_json()).get("id") != number:
            if message["params"].get("type") == "javascript" and message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextlib.asynccontextmanager
async def firefox_page(executable, profile, env, script):
    """Yield a page on which `script` runs first, and fail if a script on it fails."""
    profile.mkdir()
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _PREFERENCES.items())
    (profile / "user.js").write_text("".join(lines))
    command = [executable, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    env = os.environ | env | {"HOME": str(profile), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    process, address = (
        await asyncio.create_subprocess_exec(*command, env=env, **quiet),
        profile / "WebDriverBiDiServer.json",
    )
    try:
        await until(lambda: address.exists() and address.read_text().endswith("}"))
        url = "ws://127.0.0.1:{ws_port}/session".format(**json.loads(address.read_text()))
        async with aiohttp.ClientSession() as client, client.ws_connect(url, max_msg_size=0) as socket:
            await (page := FirefoxPage(socket)).start(script)
            yield page
            assert page.errors == []
    finally:
        process.terminate()
        await process.wait()
