"""The audio tracks after the first, subtitles and attached files of a container."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

NAMES = {"audio": "audio tracks after the first", "subtitle": "subtitles", "attachment": "attached files"}
ONLY_THE_FIRST = "only the first of its"  # how the warning about further audio starts


@dataclass(frozen=True)
class FurtherTracks:
    path: str
    reading: list[str]  # the options with which ffmpeg opens that
    streams: list[dict[str, Any]]  # as ffprobe describes them

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(NAMES[stream["codec_type"]] for stream in self.streams))

    def copy_to(self, target: Path) -> bool:
        """Put them in a Matroska file as they are, and tell whether it could hold them."""
        import subprocess  # which a plain WAV file should not wait for

        options = []
        if all(stream["codec_type"] == "attachment" for stream in self.streams):
            options += ["-map", "0:a:0", "-frames:a", "1"]  # a file without any track cannot be read
        for number, stream in enumerate(self.streams):
            options += ["-map", f"0:{stream['index']}"]
            if stream.get("codec_name") == "mov_text":  # which only MP4 holds
                options += [f"-c:{number}", "srt"]
        options += ["-map_metadata:g", "-1", "-map_chapters", "-1", "-fflags", "+bitexact", "-f", "matroska"]
        command = [
            "ffmpeg",
            "-nostdin",
            "-v",
            "quiet",
            *self.reading,
            "-c",
            "copy",
            *options,
            f"file:{target}",
        ]
        return not subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode
