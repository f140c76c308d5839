"""M4A, WebM, video and whatever else libsndfile refuses, through an ffmpeg on PATH."""

import contextlib
import itertools
import os
import re
import shutil
import subprocess
import tempfile
from io import FileIO
from typing import NoReturn

from ..codec.errors import InputError
from ..codec.types import Floats
from . import ffprobe, framing, iff, mp4, pcm, wav
from .further_tracks import ONLY_THE_FIRST
from .readers import AudioReader
from .source import ByteSource, Feed
from .tags import CHANNEL_MASK, Metadata

# Gaps in the timestamps, of up to ten minutes, become silence. Timestamps that go back drop nothing.
# It also prints four marks a second, which place the log's errors in the audio.
_KEEP_TIME = (
    "asettb=1/sr,"
    "asetpts='if(gte(N,ld(2)),st(2,print(N)+SR/4));"
    "st(1,PTS-STARTPTS-N);N+if(between(ld(1)-ld(0),0,600*SR),st(0,ld(1)),ld(0))',"
    "aresample=async=1:rematrix_maxval=1"
)
_AS_STEREO = "pan=stereo|FL=FL+FC|FR=FR+FC"  # by itself, ffmpeg lowers mono by 3 dB
_AS_WAV = ["-rematrix_maxval", "1", "-map_chapters", "-1", "-c:a", "pcm_f32le", "-f", "wav", "pipe:1"]
_MAX_PADDING_SAMPLES = 8192  # four frames of HE-AAC
_LOG_LINES = 50_000
_MARK = re.compile(rb"(\[Eval @ \w+\] )?\[info\] \d+\.0+\s*$")
_BAD_FRAME = re.compile(rb"Error while decoding|Decoding error|Error submitting packet")
_AUDIO_TRACK = re.compile(r"(?m)^\[info\] +Stream #0:\d+\S*: Audio:")


class FfmpegReader(AudioReader):
    """Takes the rest of a pipe, or the whole of a file that has a path."""

    def __init__(self, source: ByteSource, metadata: Metadata | None = None) -> None:
        program = shutil.which("ffmpeg")
        if program is None:
            raise InputError(
                f"{source.name} is not in a format that Melwire reads by itself; install ffmpeg and put it "
                "on PATH to read M4A, WebM, video and more, or describe raw PCM with `raw=`"
            )
        self.name = source.name
        path = None if source.size is None else source.path
        self._url = ffprobe.file_url(path) if path else "pipe:0"
        self._feed: Feed | None = None
        self._samples, self._stated_s, found, conversion = 0, 0.0, Metadata(), []
        filters, self._is_capture, gapless_samples, gapless_s = _KEEP_TIME, True, None, None
        options, priming_samples = [*ffprobe.LOG_OPTIONS, *ffprobe.LOCAL_ONLY], 0
        if not path:
            found.leave_out("any uncommon tags, pictures or further tracks of a live pipe")
        else:
            probe = ffprobe.probe(path)
            mp4.complete_tags(source, probe.metadata)
            gapless_samples = probe.gapless.stop - probe.gapless.start if probe.gapless else None
            gapless_s = mp4.stated_duration_s(source)
            sound = probe.gapless if mp4.is_without_edit_list(source) else iff.caf_sound_samples(source)
            if sound:  # ffmpeg 5 keeps their padding, and 9 can cut them short
                options += ["-flags2", "+skip_manual"]
                priming_samples, gapless_samples = sound.start, sound.stop - sound.start
            self._stated_s, found, self._is_capture = probe.stated_s, probe.metadata, probe.format_may_change
            if probe.format_may_change and len(formats := ffprobe.scan_formats(program, self._url)) > 1:
                rate, channels = map(max, zip(*formats, strict=True))
                conversion = ["-ar", str(rate), "-ac", str(channels)]
                filters += f",{_AS_STEREO}" * (channels == 2)
        reading = [program, *options, "-i", self._url, "-map", "0:a:0"]
        with contextlib.ExitStack() as resources:
            self._log = resources.enter_context(tempfile.TemporaryFile())
            reading_end, writing_end = os.pipe()
            self._output = resources.enter_context(ByteSource(FileIO(reading_end), source.name))
            if source.size is None:
                kind = framing.kind_of(source.peek(12))
                self._feed = resources.enter_context(
                    contextlib.closing(Feed(framing.until_next_file(source, kind)))
                )
            stdin = self._feed.descriptor() if self._feed else os.open(os.devnull, os.O_RDONLY)
            try:
                self._process = subprocess.Popen(
                    [*reading, "-af", filters, *conversion, *_AS_WAV],
                    stdin=stdin,
                    stdout=writing_end,
                    stderr=self._log,
                )
            finally:
                os.close(stdin)
                os.close(writing_end)
            resources.callback(self._process.wait)
            resources.callback(self._process.kill)
            header = wav.read_header(self._output) if wav.is_wav(self._output.peek(12)) else None
            if header is None or header.raw is None:
                self._fail()
            self._raw = header.raw
            self._output.read(min(priming_samples, _MAX_PADDING_SAMPLES) * header.raw.frame_bytes)
            self._padding_start = gapless_samples or round((gapless_s or 0) * header.raw.sample_rate) or None
            if path:  # ffprobe has given its tags, some under other names
                header.metadata.tags = {
                    n: text for n, text in header.metadata.tags.items() if n == CHANNEL_MASK
                }
            found.fill(header.metadata)
            found.update(metadata or Metadata())
            super().__init__(source, header.raw.sample_rate, header.raw.channels, found)
            self.resources = resources.pop_all()

    def read(self, samples: int) -> Floats:
        frame_bytes = self._raw.frame_bytes
        data = self._output.read(samples * frame_bytes)
        if self._padding_start and self._samples + len(data) // frame_bytes > self._padding_start:
            sound_bytes, limit_bytes = (
                (self._padding_start - self._samples) * frame_bytes,
                _MAX_PADDING_SAMPLES * frame_bytes,
            )
            # More than an encoder's padding is sound, whatever the file states.
            if len(data) - sound_bytes + len(self._output.peek(limit_bytes + 1)) <= limit_bytes:
                data = data[:sound_bytes]
                self._output.read(limit_bytes)
            self._padding_start = None
        audio = pcm.from_bytes(data, self._raw)
        self._samples += len(audio)
        if len(audio) < samples and self._process.returncode is None:
            self._check_end()
        return audio

    def _check_end(self) -> None:
        if self._process.wait():
            self._fail()
        log = self._read_log()
        if self._feed and self._feed.left_over(framing.MAX_STRAY_BYTES + 1) > framing.MAX_STRAY_BYTES:
            raise framing.left_over(self.name, f"after {self._samples / self.sample_rate:.1f} s")
        if "Estimating duration from bitrate" not in log:
            self._check_length(self._samples, self._stated_s * self.sample_rate)
        if complaint := self._complaint(log):
            self.warnings.append(f"the input may be damaged; ffmpeg said: {complaint}")
        if self._has_hole():
            self.note_hole()
        if (tracks := len(_AUDIO_TRACK.findall(log.partition("Stream mapping:")[0]))) > 1:
            self.is_partial = True
            self.warnings.append(
                f"{ONLY_THE_FIRST} {tracks} audio tracks was read; "
                "`ffmpeg -i FILE -map 0:a:1 -f wav -` gives the second"
            )
        formats = ffprobe.formats_in(log)
        for rate, channels in sorted(formats) if len(formats) > 1 else ():
            self.note_conversion(rate, channels)

    def _has_hole(self) -> bool:
        """A capture may start and end with a cut frame. Any other bad frame is lost audio."""
        self._log.seek(0)
        marks, bad_at = 0, list[int]()
        for line in self._log:
            marks += bool(_MARK.match(line))
            if len(bad_at) <= 2 and _BAD_FRAME.search(line):
                bad_at.append(marks)
        # ffmpeg's decoder may run a mark ahead of its filters.
        return len(bad_at) > 2 * self._is_capture or any(0 < at < marks - 1 for at in bad_at)

    def _read_log(self) -> str:
        self._log.seek(0)
        lines = itertools.islice(itertools.filterfalse(_MARK.match, self._log), _LOG_LINES)
        return b"".join(lines).decode(errors="replace")

    def _complaint(self, log: str) -> str:
        found = re.search(r"(?m)^(?:\[[^]]* @ \w+\] )*\[(?:error|fatal)\] (.{1,300})", log)
        return found[1].strip().removeprefix(f"{self._url}: ") if found else ""

    def _fail(self) -> NoReturn:
        self._output.close()
        self._process.wait()
        log = self._read_log()
        if "matches no streams" in log:
            raise InputError(f"{self.name} has no audio track")
        if "moov atom not found" in log:
            raise InputError(f"{self.name} is cut short: its index is missing; get a whole copy of it")
        if self._samples:
            raise InputError(f"{self.name} could not be read to its end; ffmpeg said: {self._complaint(log)}")
        raise InputError(
            f"{self.name} is not audio that libsndfile or ffmpeg can read ({self._complaint(log)}); "
            "if it is raw PCM, describe it with `raw=`"
        )
