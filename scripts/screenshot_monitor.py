"""Retake the monitor's pictures from `melwire demo --monitor`. Needs Chromium and the `dev` extra."""

import io
import re
import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

PICTURES = Path(__file__).parents[1] / "docs/images"
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
FILL_MS = 14_000  # until the live spectrograms are full
SUMMARISING_MS = 600_000


def save(page: Page, name: str) -> None:
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True)))
    picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2).save(PICTURES / name, optimize=True)


def select(page: Page, start: float, end: float) -> None:
    """Drag across these shares of the spectrogram's width."""
    box = page.locator("#plot").bounding_box()
    page.mouse.move(box["x"] + start * box["width"], box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + end * box["width"], box["y"] + 50, steps=2)
    page.mouse.up()


def shoot(url: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1280, "height": 720}, locale="en-GB")
        page.goto(url)
        page.wait_for_timeout(FILL_MS)
        save(page, "monitor.png")
        page.get_by_role("link", name="Recordings of garden").click()
        expect(page.locator("#node")).to_have_text("garden", timeout=SUMMARISING_MS)
        select(page, 3.85 / 24, 9.15 / 24)
        page.get_by_role("button", name="Zoom to selection").click()
        select(page, 0.4, 0.44)
        expect(page.locator("#plot")).to_have_attribute("aria-busy", "false", timeout=SUMMARISING_MS)
        page.get_by_role("button", name="Find unusual moments").click()
        page.get_by_role("button", name="Stop finding").wait_for()
        expect(page.locator("#events")).to_have_attribute("aria-busy", "false", timeout=SUMMARISING_MS)
        page.get_by_role("button", name="Play", exact=True).click()
        save(page, "archive.png")


def main() -> None:
    command = [sys.executable, "-m", "melwire", "demo", "--monitor", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            shoot(next(match[0] for line in demo.stdout if (match := re.search(r"http://\S+", line))))
        finally:
            demo.terminate()


if __name__ == "__main__":
    main()
