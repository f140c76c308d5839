"""How fast Chromium decodes 48 kHz stereo, in how much memory, and what a shared page adds to its audio.

    python bench/browser_decoding.py MUSIC [--minutes 10]

The music is repeated to that length. Speed is by the CPU time of the page's thread. Needs Chromium and Node.
"""

import argparse
import functools
import shutil
import subprocess
import tempfile
import threading
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import soundfile
import soxr
from playwright.sync_api import sync_playwright
from timing import MELWIRE

import melwire
from melwire.codec.container.writer import FileWriter
from melwire.codec.packets import EncoderSettings

PACKAGE = Path(__file__).parents[1] / "libmelwire" / "js"
RATE_HZ, BITRATES_KBPS, LOOP_S = 48_000, (48, 128), 20
OPEN = """async (name) => {
  const { Decoder } = await import("/src/index.js");
  window.decoder = await Decoder.open(await (await fetch(name)).blob());
}"""
READ = (
    "async (stop) => { while (decoder.position < stop && (await decoder.read())); return decoder.position; }"
)
WATCH_MEMORY = """
const instantiate = WebAssembly.instantiate;
WebAssembly.instantiate = async (...values) => (window.loaded = await instantiate(...values));
"""


def repeated_file(audio, kbps, seconds):
    encoder = melwire.load_model().packet_encoder(RATE_HZ, 2, EncoderSettings(kbps))
    packets, writer = encoder.push(audio), FileWriter(encoder.info, {})
    pieces = [writer.write(replace(packets[at % len(packets)], index=at)) for at in range(seconds)]
    return b"".join([*pieces, writer.close()])


def measure(page, name, seconds):
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_s():
        return next(
            m["value"] for m in session.send("Performance.getMetrics")["metrics"] if m["name"] == "ThreadTime"
        )

    def held_mb():
        session.send("HeapProfiler.collectGarbage")
        heap = session.send("Runtime.getHeapUsage")
        wasm_bytes = page.evaluate("loaded.instance.exports.memory.buffer.byteLength")
        return (heap["usedSize"] + heap["backingStorageSize"]) / 1e6, wasm_bytes / 1e6

    started_s = cpu_s()
    page.evaluate(OPEN, name)
    for part_s in seconds // 10, seconds:
        decoded_s = page.evaluate(READ, part_s * RATE_HZ) / RATE_HZ
        speed, (script_mb, wasm_mb) = decoded_s / (cpu_s() - started_s), held_mb()
        print(
            f"{name}, after {decoded_s:.0f} s: {speed:.0f} times real time, "
            f"{script_mb:.1f} MB in JavaScript and {wasm_mb:.1f} MB in WebAssembly"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("music")
    parser.add_argument("--minutes", type=int, default=10)
    args = parser.parse_args()
    music, rate_hz = soundfile.read(args.music, dtype="float32", always_2d=True)
    audio = np.ascontiguousarray(soxr.resample(music[: LOOP_S * rate_hz], rate_hz, RATE_HZ)[:, [0, -1]])
    subprocess.run(["node", PACKAGE / "tools" / "assemble.js"], check=True)

    with tempfile.TemporaryDirectory() as name, sync_playwright() as driver:
        folder, seconds = Path(name), 60 * args.minutes
        shutil.copytree(PACKAGE / "src", folder / "src")
        SimpleHTTPRequestHandler.log_message = lambda *_: None
        server = ThreadingHTTPServer(
            ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=name)
        )
        threading.Thread(target=server.serve_forever, daemon=True).start()
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        print(f"Chromium {browser.version}")
        for kbps in BITRATES_KBPS:
            (mlw := folder / f"{kbps}kbps.mlw").write_bytes(repeated_file(audio, kbps, seconds))
            (page := browser.new_page()).add_init_script(WATCH_MEMORY)
            page.goto(f"http://127.0.0.1:{server.server_port}/")
            measure(page, mlw.name, seconds)

        subprocess.run([*MELWIRE, "decode", "-q", mlw, shared := folder / "shared.html"], check=True)
        beside_bytes = shared.stat().st_size - mlw.stat().st_size * 4 / 3
        print(f"A shared page has {beside_bytes / 1e6:.2f} MB beside its audio in base64")


if __name__ == "__main__":
    main()
