"""`melwire detect` on files, folders and archives."""

import argparse
import contextlib
import hashlib
import os
import signal
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from ..codec.errors import InputError
from ..config.detect import DetectSettings
from ..config.loading import Values, pick
from ..config.wording import as_flags
from ..detect.choice import DetectorChoice
from ..detect.event_formats import EventFormatter
from ..detect.scan_jobs import FileJob, ScanResult
from ..detect.scan_log import ScanLog, Scanned
from ..detect.scan_workers import Job, ScanWorkers
from ..detect.sound_files import sound_files
from ..files.cores import available_cores
from ..files.dating import Dating
from ..storage.atomic import create_file, refuse_same_file
from ..storage.paths import is_dash
from .flags import chosen_model
from .progress import EXIT_DAMAGED, EXIT_FAILED, Progress, clock, say

if TYPE_CHECKING:
    from ..stream.archive.read.archive_scan import ArchiveScan, StreamJob

_POLL_S = 2.0
_REST_RATIO = 3  # a follower rests this many times as long as it worked, since each round has a fixed cost
_LONGEST_REST_S = 30


class StoredScan:
    def __init__(
        self, args: argparse.Namespace, values: Values, choice: DetectorChoice, file_format: str
    ) -> None:
        self._settings = settings = pick(DetectSettings, values)
        self._inputs: list[str] = list(dict.fromkeys(args.inputs))
        self._is_quiet, self._format, self._formatter = args.quiet, file_format, EventFormatter(file_format)
        self._dating = Dating.from_settings(settings.timezone, None)
        self._model = chosen_model(values).from_anywhere()
        self._choice = choice
        self._workers = ScanWorkers(choice, args.jobs or available_cores(), args.scheduler)
        self._out = Path(settings.events) if settings.events and not is_dash(settings.events) else None
        self._files: dict[str, tuple[str, FileJob]] = {}  # by absolute path, with its version
        self._archives: dict[str, ArchiveScan] = {}
        self._failed: set[object] = set()
        self._is_damaged, self._scanned_s, self._earlier_s = False, 0.0, 0.0
        self._written, self._offset_s = hashlib.sha256(), 0.0

    def run(self) -> int:
        for name in self._inputs:
            self._find(name)
        if self._settings.follow and (len(self._inputs) > 1 or not self._archives):
            raise InputError("--follow goes with one archive; give the folder that `melwire record` writes")
        if self._settings.node and not self._archives:
            raise InputError(
                "--node chooses among an archive's nodes, or with no input listens live; leave it out"
            )
        if not (self._files or self._archives or self._failed):
            raise InputError(f"there is no audio in {', '.join(self._inputs)}")
        if self._out and self._out.is_dir():
            raise InputError(f"{self._out} is a folder; name a file for the events")
        is_regular = self._out is not None and (self._out.is_file() or not self._out.exists())
        if is_regular and self._out and not self._out.parent.is_dir():
            raise InputError(f"there is no folder {self._out.parent}; make it, or name another file")
        self._log = ScanLog(self._out if is_regular else None, self._identity(), self._settings.force)
        try:
            self._scan()
        except KeyboardInterrupt:
            if not self._settings.follow:
                raise
        finally:
            has_parts = len(self._inputs) > 1 or Path(self._inputs[0]).is_dir()
            self._log.close(is_wanted=has_parts)
        if not self._is_quiet:
            count, failed = self._formatter.count, len(self._failed)
            say(
                f"{count} event{'s' * (count != 1)} in {clock(self._scanned_s + self._earlier_s)} of audio"
                + (f", of which {clock(self._earlier_s)} were scanned before" if self._earlier_s else "")
                + (f"; {failed} failed" if failed else "")
            )
        return EXIT_FAILED if self._failed else EXIT_DAMAGED if self._is_damaged else 0

    def _identity(self) -> object:
        """All that the events depend on, but for the audio."""
        settings, models = self._settings, [path.stat() for path in self._choice.files()]
        return (
            [detector.spec for detector in self._workers.detectors.detectors],
            [(status.st_size, status.st_mtime_ns) for status in models],
            (settings.threshold, settings.timezone, settings.node),
            sorted(str(Path(name).resolve()) for name in self._inputs),
        )

    def _find(self, name: str) -> None:
        if is_dash(name):
            self._files[name] = str(time.time()), FileJob("stdin", name, 1, self._model, self._dating)
        elif not Path(name).is_dir():
            self._add_file(Path(name))
        else:
            self._find_in_folder(Path(name))

    def _find_in_folder(self, folder: Path) -> None:
        from ..stream.archive.read.archive_scan import ArchiveScan

        archive = ArchiveScan(folder, self._settings.node, self._model, self._dating)
        if not self._settings.follow:
            archive.check_nodes()
        if archive.recorded_nodes() or self._settings.follow:
            self._archives[str(folder.resolve())] = archive
        if self._settings.node:
            return
        for path in archive.others(sound_files(folder, self._fail)):
            try:
                self._add_file(path)
            except OSError as error:
                self._fail(path, error)

    def _add_file(self, path: Path) -> None:
        status, absolute = path.stat(), Path(os.path.abspath(path))  # noqa: PTH100 (a link's name may hold the time)
        if self._out:
            refuse_same_file(path, self._out)
        job = FileJob(str(path), absolute, status.st_size + 1, self._model, self._dating)
        self._files[str(absolute)] = f"{status.st_size} {status.st_mtime_ns}", job

    def _scan(self) -> None:
        if self._settings.follow:
            signal.signal(signal.SIGTERM, signal.default_int_handler)
        files = self._resume()
        parts = self._archive_jobs()
        if self._format == "audacity" and len({job.name for _, job in parts} | self._files.keys()) > 1:
            raise InputError(
                "Audacity's labels are of one recording, and there are several; write .csv instead"
            )
        fresh = [job for key, (_, job) in self._files.items() if key not in files]
        self._work(fresh, parts, files, shows_progress=not self._is_quiet)
        results = [files[key] for key in sorted(files, key=lambda key: Path(key).parts)]
        with self._output() as file:
            self._write(file, [*results, *self._archive_events()], self._formatter.header())
        if self._settings.follow:
            with self._out.open("ab") if self._out else self._output() as file:
                self._follow(file)

    def _follow(self, file: BinaryIO) -> None:
        worked_s = 0.0
        while True:
            time.sleep(min(_POLL_S + _REST_RATIO * worked_s, _LONGEST_REST_S))
            began_s, self._offset_s = time.monotonic(), 0
            self._work([], self._archive_jobs(), {}, shows_progress=False)
            if results := [result for result in self._archive_events() if result.events]:
                self._write(file, results)
            worked_s = time.monotonic() - began_s

    def _resume(self) -> dict[str, ScanResult]:
        """Return the results of the files that need no scan. Those of audio that is gone stay too."""
        files = {}
        for key, scanned in self._log.earlier.items():
            if scanned.spans:
                folder, _, stream = key.rpartition("\0")
                if folder in self._archives:
                    self._archives[folder].add(stream, scanned)
            elif key not in self._files or self._files[key][0] == scanned.version:
                files[key] = scanned.result
            else:
                continue
            self._earlier_s += scanned.result.duration_s
            self._tell("" if scanned.spans else key, scanned.result)
        self._log.earlier.clear()
        return files

    def _archive_jobs(self) -> list[tuple[str, "StreamJob"]]:
        jobs = []
        for folder, archive in self._archives.items():
            planned = archive.jobs(self._workers.detectors, will_follow=self._settings.follow)
            jobs += [(folder, job) for job in planned if job.name not in self._failed]
            for one in archive.unreadable:
                self._fail(one.path, one.reason)
        return jobs

    def _archive_events(self) -> list[ScanResult]:
        return [
            result for archive in self._archives.values() for result in archive.take(self._workers.detectors)
        ]

    def _work(
        self,
        fresh: list[FileJob],
        parts: list[tuple[str, "StreamJob"]],
        files: dict[str, ScanResult],
        *,
        shows_progress: bool,
    ) -> None:
        folders = {id(job): folder for folder, job in parts}
        jobs: list[FileJob | StreamJob] = [*fresh, *(job for _, job in parts)]
        for job, result in self._results(jobs, shows_progress):
            if isinstance(job, FileJob):
                files[key := str(job.path)] = result
                self._log.add(key, Scanned(self._files[key][0], [], result))
            else:
                folder, scanned = folders[id(job)], Scanned("", [list(job.span)], result)
                self._archives[folder].add(job.name, scanned)
                self._log.add(f"{folder}\0{job.name}", scanned)

    def _results(self, jobs: Sequence[Job], shows_progress: bool) -> Iterator[tuple[Job, ScanResult]]:
        """Yield those that succeed, and tell of the others."""
        total_bytes, done_bytes, shown = sum(job.size_bytes for job in jobs), 0, 0

        def show(job: Job, share: float) -> None:
            nonlocal shown
            while shown < 100 * (done_bytes + min(share, 1) * job.size_bytes) // total_bytes:
                progress.advance()
                shown += 1

        with (
            Progress(100, hidden=not (shows_progress and jobs), unit="%") as progress,
            contextlib.closing(self._workers.run(jobs, show)) as running,
        ):
            for job, result in running:
                show(job, 1)
                done_bytes, self._scanned_s = done_bytes + job.size_bytes, self._scanned_s + result.duration_s
                self._tell(job.name, result, progress)
                if not result.error:
                    yield job, result

    def _tell(self, name: str, result: ScanResult, progress: Progress | None = None) -> None:
        self._is_damaged |= result.is_damaged
        if result.error:
            self._failed.add(name)
        for message in map(as_flags, filter(None, [*result.warnings, result.error])):
            (progress.say if progress else say)(
                f"melwire: {message}" if name in message else f"melwire: {name}: {message}"
            )

    def _fail(self, path: Path | str, reason: OSError | str) -> None:
        if str(path) not in self._failed:
            self._tell(
                str(path), ScanResult(error=reason if isinstance(reason, str) else str(reason.strerror))
            )

    def _output(self) -> contextlib.AbstractContextManager[BinaryIO]:
        if self._out is None:
            return contextlib.nullcontext(sys.stdout.buffer)
        if self._failed and not (self._scanned_s or self._earlier_s or self._settings.follow):
            raise InputError(f"nothing could be scanned, so {self._out} was not written")
        return create_file(self._out, force=True)  # the log has checked what is there

    def _write(self, file: BinaryIO, results: Iterable[ScanResult], text: str = "") -> None:
        texts = [text]
        for result in results:
            texts.append(self._formatter.rows(result.events, self._offset_s, result.sample_rate))
            self._offset_s += result.duration_s
        data = "".join(texts).encode(errors="backslashreplace")
        self._written.update(data)
        self._log.expect_output(self._written.hexdigest())
        file.write(data)
        file.flush()
