"""A monitor in the test's own event loop, and a real browser to look at it."""

import asyncio
import contextlib

import aiohttp
from playwright.async_api import async_playwright, expect

from melwire.config.monitor import MonitorSettings
from melwire.monitor.server import Monitor

from ..stream.helpers import running, until

PHONE = {"viewport": {"width": 320, "height": 700}, "has_touch": True}

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]

# Notes each buffer that a page gives to Web Audio. Playwright fetches typed arrays much faster than others.
TAP = """
window.played = [];
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when) {
  const { buffer, context } = this;
  const [samples, last] = [0, buffer.numberOfChannels - 1].map((channel) => buffer.getChannelData(channel));
  window.context = context;
  const right = buffer.numberOfChannels > 1 ? last.slice() : null;
  window.played.push({ when, rate: buffer.sampleRate, samples: samples.slice(), right });
  start.call(this, when);
};
"""
_OVERFLOWING = """() => [...document.querySelectorAll("body *:not(#plot *, #axis *)")].filter((one) => {
  const { left, right, width } = one.getBoundingClientRect();
  const limit = one.parentElement.closest(".card")?.getBoundingClientRect().right ?? innerWidth;
  const isCut = one.matches("button, dd, p, li, h2") && one.scrollWidth > one.clientWidth + 1;
  return width && (left < 0 || right > limit || isCut);
}).map((one) => one.outerHTML.slice(0, 80))"""


@contextlib.asynccontextmanager
async def serving(broker, **settings):
    """Yield the monitor's URL. With no broker it serves only an archive."""
    urls = []
    monitor = Monitor(broker, MonitorSettings(**{"port": 0, "archive_only": broker is None, **settings}))
    async with running(monitor.run(urls.append)) as (task,):
        await until(lambda: urls or task.done())
        yield urls[0] if urls else task.result()


@contextlib.asynccontextmanager
async def client_of(broker, **settings):
    async with (
        serving(broker, **settings) as url,
        aiohttp.ClientSession(url, cookie_jar=aiohttp.CookieJar(unsafe=True)) as client,
    ):
        yield client


async def until_true(page, expression):
    """Playwright's own wait evaluates text in the page, which the page's policy forbids."""
    while not await page.evaluate(expression):
        await asyncio.sleep(0.05)


async def overflowing(page):
    """Return the elements that stick out of the window or out of their card, or whose text is cut off."""
    return await page.evaluate(_OVERFLOWING)


@contextlib.asynccontextmanager
async def launched(chromium):
    expect.set_options(timeout=60_000)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        try:
            yield browser
        finally:
            await browser.close()


@contextlib.asynccontextmanager
async def page_in(browser, **options):
    """Yield a page, and fail if a script on it fails. Nothing glides, so a place that was measured holds."""
    context, errors = await browser.new_context(reduced_motion="reduce", **options), []
    page = await context.new_page()
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: errors.append(error))
    await page.add_init_script(TAP)
    try:
        yield page
    finally:
        await context.close()
        assert errors == []


@contextlib.asynccontextmanager
async def browsing(chromium, **options):
    async with launched(chromium) as browser, page_in(browser, **options) as page:
        yield page
