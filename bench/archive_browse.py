"""How long the archive's page takes in Chromium, on a month of one node.

python bench/archive_browse.py [--days 30] [--bitrate 12] [--view-hours 3]

Each figure runs from opening the address, or from a click, until the page has drawn or sound is due. The
listing and the cached view are each timed on a monitor that has just started, in a browser that has not.
"""

import argparse
import contextlib
import random
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from archive_month import START_S, build_month
from live_rig import rig
from playwright.sync_api import sync_playwright

from melwire.stream.archive.spans import iso_time

DAY_S, PLAYS = 86_400, 10
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# Notes, in ms since the page was asked for, when each thing was first seen.
WATCH = """
window.seen = {};
const signs = { listed: ".recorded", progress: "#progress:not([hidden])", drawn: "#plot[aria-busy=false]" };
new MutationObserver(() => {
  for (const name in signs) if (document.querySelector(signs[name])) seen[name] ??= performance.now();
}).observe(document, { subtree: true, childList: true, attributes: true });
addEventListener("pointerup", () => { seen.clicked = performance.now(); delete seen.heard; }, true);
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (whenS) {
  seen.heard ??= performance.now() + 1000 * (whenS - this.context.currentTime);
  start.call(this, whenS);
};
"""


@contextlib.contextmanager
def monitor(folder):
    with rig.Commands(folder) as commands:
        flags = "--archive", "archive", "--archive-only", "--cache-dir", "cache", "--port", 0
        process = commands.start("monitor", *flags, stdout=subprocess.PIPE, text=True)
        yield re.search(r"http://\S+", process.stdout.readline())[0]


def open_view(page, url, from_s, length_s):
    """The query differs each time, so that the page is loaded afresh."""
    view = f"from={iso_time(1000 * from_s)}&to={iso_time(1000 * (from_s + length_s))}"
    page.goto(f"{url}archive?{time.monotonic_ns()}#{view}")


def seen_s(page, what):
    return rig.wait_for(lambda: page.evaluate(f"seen.{what}"), 3600) / 1000


def slowest_play_s(page):
    """Click at random places of the view."""
    delays_s = []
    for _ in range(PLAYS):
        page.locator("#plot").click(position={"x": random.uniform(5, 1300), "y": 100})
        delays_s.append(seen_s(page, "heard") - seen_s(page, "clicked"))
    page.get_by_role("button", name="Stop").click()
    return max(delays_s)


def measure(page, days, kbps, view_hours):
    with tempfile.TemporaryDirectory() as name:
        folder, day_s = Path(name), START_S + days // 2 * DAY_S
        build_month(folder / "archive", days, kbps)
        size_bytes = sum(path.stat().st_size for path in folder.rglob("*.mlw"))
        time.sleep(2)  # the archive lists a folder that has just changed again each time
        with monitor(folder) as url:
            open_view(page, url, day_s, 60)  # so that the browser's own start is not timed
            seen_s(page, "drawn")
        with monitor(folder) as url:
            open_view(page, url, day_s, 60)
            listing_s = seen_s(page, "listed")
            open_view(page, url, day_s, 3600 * view_hours)
            progress_s, uncached_s = seen_s(page, "progress"), seen_s(page, "drawn")
        cache_bytes = sum(path.stat().st_size for path in folder.rglob("*.summary"))
        with monitor(folder) as url:
            open_view(page, url, day_s, 3600 * view_hours)
            cached_s = seen_s(page, "drawn")
            open_view(page, url, START_S, days * DAY_S)
            seen_s(page, "listed")
            play_s = slowest_play_s(page)
    print(
        f"{days} days, {size_bytes / 1e6:.0f} MB: coverage in {listing_s:.2f} s; "
        f"a cached view of {view_hours:g} h in {cached_s:.2f} s; "
        f"the slowest of {PLAYS} minutes plays in {play_s:.2f} s, while the rest is being summarised.\n"
        f"  Uncached, that view shows progress after {progress_s:.2f} s, is done in {uncached_s:.0f} s, "
        f"and takes {cache_bytes / 1e6:.1f} MB of cache.",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--bitrate", type=float, default=12)
    parser.add_argument("--view-hours", type=float, default=3)
    args = parser.parse_args()
    random.seed(0)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1440, "height": 900}, timezone_id="UTC")
        page.add_init_script(WATCH)
        measure(page, args.days, args.bitrate, args.view_hours)


if __name__ == "__main__":
    main()
