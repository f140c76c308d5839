"""Runs a test's JavaScript on the packed package, in Node, Chromium or Firefox.

A script is the body of an async function of `melwire` and `input`. Bytes and float32 arrays travel both ways.
"""

import asyncio
import base64
import contextlib
import functools
import json
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "libmelwire" / "js"
CHROMIUM_NAMES = "chromium", "chromium-browser", "google-chrome"
# After prepareTap, `heard` has all that a page plays.
TAP = """
window.heard = [];
const connect = AudioNode.prototype.connect;
const code = `registerProcessor("tap", class extends AudioWorkletProcessor {
  process([channels]) { this.port.postMessage(channels); return true; } })`;
window.prepareTap = async (sampleRate) => {
  const context = new AudioContext({ sampleRate });
  await context.audioWorklet.addModule("data:text/javascript," + encodeURIComponent(code));
  const tap = new AudioWorkletNode(context, "tap", { channelCount: 2, channelCountMode: "explicit" });
  tap.port.onmessage = ({ data }) => data[0]?.forEach((left, at) => heard.push([left, data[1][at]]));
  tap.connect(context.destination);
  AudioNode.prototype.connect = function (to) {
    return connect.call(this, to === context.destination ? tap : to);
  };
  window.AudioContext = function (options) {
    return (options?.sampleRate ?? sampleRate) === sampleRate && context;
  };
};
"""
_MODULE = """
import * as melwire from %(package)s;
const kinds = { Uint8Array, Float32Array };
const bufferOf = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer;
const revive = (_, value) => (value?.$kind ? new kinds[value.$kind](bufferOf(value.data)) : value);
function replace(_, value) {
  if (!ArrayBuffer.isView(value)) return value;
  const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  const data = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return { $kind: value.constructor.name, data };
}
async function test(input) { %(body)s }
const finish = (outcome) => %(finish)s(JSON.stringify(outcome, replace));
test(JSON.parse(%(input)s, revive)).then(
  (result) => finish({ result }), (error) => finish({ failure: `${error}\\n${error.stack}` }));
"""


def install_package(folder):
    """Pack the package as a fresh clone would, and install it in `folder`."""
    clone, fresh = folder / "clone", shutil.ignore_patterns("*.mlwm", "LICENSE", "*.tgz")
    shutil.copytree(PACKAGE, clone / "libmelwire" / "js", ignore=fresh)
    for path in "LICENSE", "models":
        (clone / path).symlink_to(ROOT / path)
    (folder / "package.json").write_text('{"type": "module"}')
    options = ["--offline", "--no-audit", "--no-update-notifier", "--cache", folder / "cache"]
    run = functools.partial(subprocess.run, check=True, capture_output=True)
    run(["npm", "pack", *options, "--pack-destination", folder], cwd=clone / "libmelwire" / "js")
    run(["npm", "install", *options, *folder.glob("*.tgz")], cwd=folder)


def _pack(value):
    if isinstance(value, bytes):
        return {"$kind": "Uint8Array", "data": base64.b64encode(value).decode()}
    return _pack(value.astype("<f4").tobytes()) | {"$kind": "Float32Array"}


def _unpack(value):
    if "$kind" not in value:
        return value
    data = base64.b64decode(value["data"])
    return data if value["$kind"] == "Uint8Array" else np.frombuffer(data, "<f4")


def _module(body, inputs, package, finish):
    text = json.dumps(json.dumps(inputs, default=_pack))
    return _MODULE % {"package": json.dumps(package), "body": body, "input": text, "finish": finish}


def _result(text):
    outcome = json.loads(text, object_hook=_unpack)
    assert "failure" not in outcome, outcome["failure"]
    return outcome.get("result")


def audio_of(decoded):
    return np.stack(decoded["channelData"], axis=1)


def run_in_node(folder, body, **inputs):
    (folder / "test.js").write_text(_module(body, inputs, "melwire", "console.log"))
    done = subprocess.run(["node", "test.js"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return _result(done.stdout)


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextlib.asynccontextmanager
async def chromium_page(executable, *flags):
    """Yield a page, and fail if a script on it fails."""
    playwright = pytest.importorskip("playwright.async_api")
    async with playwright.async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=executable, args=flags)
        page, errors = await browser.new_page(), []
        page.on("pageerror", errors.append)
        try:
            yield page
            assert errors == []
        finally:
            await browser.close()


async def run_in_page(page, folder, body, **inputs):
    finish = "((text) => { window.outcome = text; })"
    (folder / "test.js").write_text(_module(body, inputs, "./node_modules/melwire/src/index.js", finish))
    (folder / "test.html").write_text('<!doctype html><script type="module" src="test.js"></script>')
    with serving(folder) as url:
        await page.goto(url + "test.html")
        while not (text := await page.evaluate("window.outcome")):
            await asyncio.sleep(0.1)
    return _result(text)
