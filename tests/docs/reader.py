"""Follows a page as a reader would, with a folder, a broker and a sound server of its own."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import soundfile

from melwire.cli.main import main

from ..stream.pulse import SoundServer
from ..stream.rig import LIMIT_S, RATE, Mosquitto, spying, voice, wait_for
from .inputs import provide
from .shell import lines_of, names_another_host

_LOCAL_BROKER = re.compile(r"mqtt://(localhost|127\.0\.0\.1)(:1883)?")
# Most of a short command's time is its start, so these run in the test's own process.
_IN_PROCESS = ("encode", "decode", "info", "verify", "strip", "compare", "export", "models", "nodes")


def python_obstacle(example):
    return example.exemption or ("it needs another machine" if names_another_host(example.code) else "")


class Reader(contextlib.ExitStack):
    def __init__(self, folder, need, monkeypatch):
        super().__init__()
        self._need, self._setenv, self._private = need, monkeypatch.setenv, folder / "private"
        self.folder = folder / "home"
        self.folder.mkdir()
        self._private.mkdir()
        self._jobs, self._has_sound_server = 0, False
        need("mosquitto")
        self._broker = self.enter_context(Mosquitto(self._private))
        self._spy = self.enter_context(spying(self._broker))
        (self._private / "mosquitto_pub").write_text(f"-h 127.0.0.1\n-p {self._broker.port}\n")
        monkeypatch.chdir(self.folder)
        for name in [name for name in os.environ if name.startswith("MELWIRE_") and "REQUIRE" not in name]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        monkeypatch.setenv("MELWIRE_BROKER", self._broker.url)
        monkeypatch.setenv("XDG_CONFIG_HOME", str(self._private))
        monkeypatch.setenv("PYTHONUNBUFFERED", "1")
        monkeypatch.setenv("TZ", "UTC")

    def follow(self, page):
        for example in page.examples:
            if example.file_name:
                (self.folder / example.file_name).write_text(example.code, encoding="utf-8")
        for example in page.examples:
            if example.language == "sh" and not example.exemption:
                self._run_shell([line for line in lines_of(example) if not line.obstacle])
        programs = [
            one.code for one in page.examples if one.language == "python" and not python_obstacle(one)
        ]
        if program := "\n".join(programs):
            provide(self.folder, " ".join(re.findall(r"\"(.*?)\"", program)))
            if re.search("read_card|CardSink", program):
                self._start_sound_server()
            (self._private / "page.py").write_text(self._localised(program), encoding="utf-8")
            self._finish(self._start(f"python {self._private / 'page.py'}"))

    def _run_shell(self, lines):
        """Endless commands run together until the block ends, and hear a clip if it starts no node."""
        self._forget_outputs(lines)
        has_node = any(line.starts("send") for line in lines)
        endless, unfed = [], False
        for line in lines:
            self._prepare(line)
            if unfed and not line.is_endless:
                self._send_clips(lines)
                unfed = False
            if line.is_endless:
                endless.append((line, self._start_endless(line)))
                unfed |= line.listens and not has_node
            elif line.starts(*_IN_PROCESS) and line.words == ["melwire", *line.melwire_commands[0]]:
                assert main([self._localised(word) for word in line.words[1:]]) == 0, line.text
            else:
                self._finish(self._start(line.text))
        if unfed:
            self._send_clips(lines)
        for line, job in sorted(endless, key=lambda started: not started[0].starts("send")):
            self._stop(line, job)

    def _stop(self, line, job):
        """A receiver ends with its stream, and the rest by Ctrl-C."""
        statuses = [3] if line.plays else []  # a busy machine makes a speaker skip
        if not line.starts("receive") or "--follow" in line.words:
            statuses += [130, -signal.SIGINT]
            with contextlib.suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGINT)  # as a terminal does
        self._finish(job, *statuses)

    def _forget_outputs(self, lines):
        """Blocks stand alone, so one may write what an earlier one has written."""
        for at, line in enumerate(lines):
            for name in () if line.starts("record") else line.outputs:
                path = (self.folder / name).resolve()
                if self.folder in path.parents and not any(name in one.text for one in lines[:at]):
                    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    def _prepare(self, line):
        for command in line.commands:
            self._need(command[0])
        if "film.mkv" in line.text:
            self._need("ffmpeg")
        if re.search(r"\b(mic|speaker|intercom|play|pactl|doctor)\b", line.text):
            self._start_sound_server()
        provide(self.folder, line.text, line.outputs)

    def _start_endless(self, line):
        heard, job = len(self._spy.on("/audio")), self._start(line.text.removesuffix("&"))
        if line.starts("detect") and not line.nodes:  # it follows an archive
            wait_for(lambda: (self.folder / line.parse()[0].events).exists() or job.poll() is not None)
        elif line.melwire_commands:
            ready = "http://" if line.starts("monitor", "demo") else "connected to"
            wait_for(lambda: ready in job.said() or job.poll() is not None)
            assert job.poll() in (None, 0), f"{line.text}\n{job.said()}"
        if line.starts("send") and not {"--window", "--quiet-below-db", "--send-on"} & set(line.words):
            wait_for(lambda: len(self._spy.on("/audio")) > heard + 1 or job.poll() is not None)
        return job

    def _send_clips(self, lines):
        soundfile.write(clip := self._private / "clip.wav", voice(0.6), RATE)
        spool = f"--spool {self._private}" if any(line.starts("record") for line in lines) else ""
        own = {line.nodes[0] for line in lines if line.starts("intercom")}
        for node in ({node for line in lines for node in line.nodes} or {"kitchen"}) - own:
            self._finish(self._start(f"melwire send {clip} --node {node} {spool}"))

    def _localised(self, code):
        code = _LOCAL_BROKER.sub(self._broker.url, code).replace("0.0.0.0", "127.0.0.1")
        code = re.sub(r"(melwire (monitor|demo)\b.*) --port \d+", r"\1", code)
        return re.sub(r"melwire (monitor|demo --monitor)", r"\g<0> --port 0", code)

    def _start(self, text):
        self._jobs += 1
        log = self._private / f"job-{self._jobs}.txt"
        with log.open("wb") as output:
            job = subprocess.Popen(
                ["bash", "-o", "pipefail", "-c", self._localised(text)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        job.said = lambda: log.read_text(errors="replace")
        self.callback(self._kill, job)
        return job

    @staticmethod
    def _finish(job, *other_statuses):
        with contextlib.suppress(subprocess.TimeoutExpired):
            job.wait(LIMIT_S)
        said = job.said()
        assert job.poll() in (0, *other_statuses) and "Traceback" not in said, (
            f"{job.args[-1]}\n{said[-2000:]}"
        )

    @staticmethod
    def _kill(job):
        if job.poll() is None:
            os.killpg(job.pid, signal.SIGKILL)
            job.wait()

    def _start_sound_server(self):
        if not self._has_sound_server:
            self._has_sound_server = True
            self._need("pulseaudio")
            for name, value in self.enter_context(SoundServer()).env.items():
                self._setenv(name, value)
