"""The example of a call, with a file as Chromium's microphone."""

import asyncio
import shutil
import sys

import numpy as np
import soundfile

from ..conftest import voice
from .engines import ROOT, TAP, chromium_page

RATE_HZ, STEP = 48_000, 240


def likeness(part, heard):
    """How well the best stretch of `heard` matches `part`, in the rise and fall of its bands."""

    def levels(audio):
        windows = np.lib.stride_tricks.sliding_window_view(audio, 8 * STEP)[::STEP] * np.hanning(8 * STEP)
        return np.abs(np.fft.rfft(windows)[:, 4:120]) ** 0.5

    wanted, found = levels(part), levels(heard)
    stretches = (found[at : at + len(wanted)] for at in range(len(found) - len(wanted)))
    return max(np.corrcoef(wanted.ravel(), one.ravel())[0, 1] for one in stretches if one.any())


def best_likeness(spoken, heard):
    """Of its half-seconds, since a busy machine may interrupt any one."""
    return max(likeness(part, heard) for part in np.split(spoken, 2 * len(spoken) // RATE_HZ))


async def test_each_side_hears_the_other(tmp_path, project, chromium):
    shutil.copytree(project / "node_modules/melwire/src", tmp_path / "libmelwire/js/src")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    spoken, answer = voice(2, RATE_HZ, seed=3), voice(2, RATE_HZ, seed=4)
    soundfile.write(tmp_path / "microphone.wav", spoken, RATE_HZ)
    soundfile.write(tmp_path / "talk.wav", answer, RATE_HZ)
    command = sys.executable, "examples/browser_call.py", "talk.wav", "heard.wav"
    program = await asyncio.create_subprocess_exec(*command, cwd=tmp_path, stdout=asyncio.subprocess.PIPE)
    flags = (
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={tmp_path / 'microphone.wav'}",
        "--autoplay-policy=no-user-gesture-required",
    )
    try:
        async with chromium_page(chromium, *flags) as page:
            await page.add_init_script(TAP)
            await page.goto((await program.stdout.readline()).decode().split()[-1])
            await page.evaluate(f"prepareTap({RATE_HZ})")
            await page.click("button")
            await page.get_by_text("You are in the call").wait_for()
            await page.wait_for_function(f"() => heard.filter(([left]) => left).length > {1.5 * RATE_HZ}")
            await page.wait_for_timeout(1000)
            await page.click("button")
            await page.get_by_text("The call has ended").wait_for()
            in_browser = np.array(
                (await page.evaluate("heard.map(([left]) => left).join()")).split(","), float
            )
        assert await program.wait() == 0
    finally:
        if program.returncode is None:
            program.kill()
    in_python = soundfile.read(tmp_path / "heard.wav")[0]
    found = [best_likeness(said, heard) for said in (spoken, answer) for heard in (in_python, in_browser)]
    assert min(found[0], found[3]) > 0.9 and max(found[1], found[2]) < 0.8
