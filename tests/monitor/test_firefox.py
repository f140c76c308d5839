import numpy as np

from melwire.stream import Sender

from ..stream.helpers import EPOCH_S, running, talking
from ..stream.pulse import SoundServer
from .firefox import firefox_page
from .serving import TAP, serving, until_true
from .test_archive_page import BRIGHT_PLACES
from .test_live_page import LOUD, painted


async def test_both_pages_load_and_play(local, record, need, tmp_path):
    firefox = need("firefox-esr", "firefox")
    need("pulseaudio")  # without an output, Firefox's audio clock stands still
    record("n", EPOCH_S, 2, 1000)
    with SoundServer() as speaker:
        async with (
            serving(local, **record.settings) as url,
            firefox_page(firefox, tmp_path / "profile", speaker.env, TAP) as page,
        ):
            await page.goto(url)
            async with running(Sender("n", local)(talking())):
                await until_true(page, f"{painted(300)} > 300")
                await page.click(".listen")
                await until_true(page, f"{LOUD} && context.currentTime > played[0].when")

            await page.goto(f"{url}archive#node=n&from=2027-01-15T08:00:00Z&to=2027-01-15T08:00:04Z")
            await until_true(
                page,
                "document.querySelector('#plot[aria-busy=false]') && document.querySelector('.recorded')",
            )
            assert 0.48 < max(await page.evaluate(f"({BRIGHT_PLACES})()")) < 0.52
            await page.click("#plot")
            await until_true(page, "played.length && context.currentTime > played[0].when")
            (chunk,) = await page.evaluate("played.map((one) => ({ ...one, samples: [...one.samples] }))")
    assert np.abs(np.fft.rfft(chunk["samples"], chunk["rate"])).argmax() == 1000
