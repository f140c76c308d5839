"""RTSP and HTTP sources, through ffmpeg."""

import contextlib
import os
import re
import shutil
import subprocess
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from typing import IO
from urllib.parse import SplitResult, urlsplit

import numpy as np

from ...codec.arguments import as_number
from ...codec.errors import InputError
from ...codec.packets import FRAMES_PER_S
from ...codec.types import Floats
from ..blocks import Block, block_frames, check_format
from ..tasks import Worker
from .reopening import InputLostError, OnProblem, keep_reading
from .tls import SourceTrust

URL_SCHEMES = ("rtsp://", "rtsps://", "http://", "https://")
_PROTOCOLS = "rtsp,rtp,srtp,udp,tcp,tls,http,https,crypto"  # so that a playlist cannot name local files
_SECRETS = re.compile(r"(?<=://)\S*@|\?\S+")
_RTSP_OPTIONS = ["-rtsp_flags", "prefer_tcp", "-allowed_media_types", "audio"]
_RTSPS_PORT = 322
# When a camera's timestamps get 0.1 s ahead, more than their jitter, ffmpeg fills in zeros.
# An offset on all real samples tells the two apart.
_OFFSET = np.float32(1e-30)
_KEEP_TIME = f"aeval=val(ch)+{_OFFSET}:c=same,aresample=async=1:min_hard_comp=0.1"


def read_url(
    url: str,
    *,
    sample_rate: int = 16_000,
    channels: int = 1,
    block_ms: int = 20,
    stall_s: float = 10,
    source_ca: str | os.PathLike[str] | None = None,
    source_verify: bool = True,
    on_problem: OnProblem | None = None,
) -> AsyncIterator[Block]:
    """Yield a camera's or a station's sound for ever; ffmpeg is restarted when it stalls or ends.

    A certificate must be valid, by the authorities in the file `source_ca` or else the system's, unless
    `source_verify` is off. `on_problem` is as for `read_card`.
    """
    name = _SECRETS.sub("", url)
    address = _parse(url, name)
    if not (ffmpeg := shutil.which("ffmpeg")):
        raise InputError(f"reading {name} needs ffmpeg, which is not on PATH; install it")
    sample_rate, channels = check_format(sample_rate, channels)
    block_samples = block_frames(block_ms) * (sample_rate // FRAMES_PER_S)
    if not as_number(stall_s, "stall_s") > 0:
        raise InputError(f"stall_s is {stall_s}; give a time above 0")
    trust = SourceTrust(source_ca, source_verify)
    is_camera = address.scheme.startswith("rtsp")

    async def play() -> AsyncGenerator[Floats | int, None]:
        async with contextlib.AsyncExitStack() as stack:
            options, target = _RTSP_OPTIONS if is_camera else ["-re"], address
            if address.scheme == "https":
                await trust.check(str(address.hostname), address.port or 443)
                options = options + trust.ffmpeg_options
            elif address.scheme == "rtsps":
                relay = trust.relay(str(address.hostname), address.port or _RTSPS_PORT)
                login = "".join(address.netloc.rpartition("@")[:2])
                target = address._replace(
                    scheme="rtsp", netloc=f"{login}127.0.0.1:{await stack.enter_async_context(relay)}"
                )
                options = [*options, "-rtsp_transport", "tcp"]
            command = [ffmpeg, "-nostdin", "-loglevel", "error", "-protocol_whitelist", _PROTOCOLS, *options]
            command += ["-analyzeduration", "500000", "-i", target.geturl(), "-vn"]
            command += _output_options(sample_rate, channels, is_camera)
            dropouts = _Dropouts(round(stall_s * sample_rate))
            blocks = await stack.enter_async_context(
                contextlib.aclosing(_run(command, block_samples, channels))
            )
            async for audio in blocks:
                for item in dropouts.mark(audio) if is_camera else [audio]:
                    yield item

    return keep_reading(name, sample_rate, stall_s, play, on_problem)


def _parse(url: str, name: str) -> SplitResult:
    if not url.lower().startswith(URL_SCHEMES):
        raise InputError(f"{name} is not a stream's URL; it must start with one of {', '.join(URL_SCHEMES)}")
    with contextlib.suppress(ValueError):
        address = urlsplit(url)
        if address.hostname and address.hostname.encode("idna") and address.port != 0:
            return address
    raise InputError(f"{name} has no valid host and port; in a password, write / ? # as %2F %3F %23")


def _output_options(sample_rate: int, channels: int, is_camera: bool) -> list[str]:
    # Left to itself, ffmpeg adds 3 dB in mixing stereo to floats, and takes 3 dB in spreading mono.
    layout = "mono|stereo,pan=stereo|FL<FL+FC|FR<FR+FC" if channels == 2 else f"{channels}c"
    filters = f"aresample={sample_rate}:rematrix_maxval=1,aformat=sample_fmts=flt:channel_layouts={layout}"
    filters += f",{_KEEP_TIME}" if is_camera else ""
    return ["-af", filters, "-f", "f32le", "-flush_packets", "1", "-"]


class _Dropouts:
    """Turns the blocks that ffmpeg made up into a number of lost samples."""

    def __init__(self, most_samples: int) -> None:
        self._most_samples, self._lost_samples = most_samples, 0

    def mark(self, audio: Floats) -> Iterator[Floats | int]:
        if audio.any():
            yield self._lost_samples
            self._lost_samples = 0
            yield np.where(audio == _OFFSET, np.float32(0), audio)
        else:
            self._lost_samples += len(audio)
            if self._lost_samples > self._most_samples:  # a real dropout so long would have been a stall
                raise InputLostError("the camera's clock jumped")


async def _run(command: list[str], block_samples: int, channels: int) -> AsyncGenerator[Floats, None]:
    """Threads read ffmpeg, since Windows' selector event loop cannot run a child."""
    # In a session of its own, so that Ctrl-C reaches only us, and does not look like a failure of the input.
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, start_new_session=True
    )
    assert process.stdout and process.stderr
    block_bytes = 4 * block_samples * channels
    with contextlib.closing(Worker("url")) as reader, contextlib.closing(Worker("url-log")) as listener:
        complaint = listener.call(_last_line, process.stderr)
        try:
            while len(data := await reader.call(process.stdout.read, block_bytes)) == block_bytes:
                yield np.frombuffer(data, "<f4").reshape(-1, channels)
            raise InputLostError(_SECRETS.sub("", await complaint) or "the stream ended")
        finally:
            process.kill()
            reader.call(process.stdout.close)
            await reader.call(process.wait)


def _last_line(messages: IO[bytes]) -> str:
    last = b""
    with messages:
        for line in messages:
            last = line.strip() or last
    return last.decode(errors="replace")
