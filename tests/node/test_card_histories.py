"""Random histories of a card, a node and a recorder, against a model of what the archive must hold.

After each exit 0 the whole archive is decoded: it must have every second of the card, once, at its time,
and nothing else. CARD_HISTORIES=50 plays more of them.
"""

import contextlib
import itertools
import os
import random
import shutil
import threading
from collections import defaultdict
from unittest import mock

import pytest

from melwire.stream import Archive
from melwire.stream.archive.spans import iso_time
from melwire.stream.node import card, resending

from ..stream.rig import LIMIT_S, spying, wait_for
from .tone_cards import DEAF_GATE, MORNING_S, failing_reads, heard, name_at, run, write_tones

FIRST_S = MORNING_S + 14 * 3600 - 10  # so that the card runs over midnight
SLOTS, SLOT_S = 4, 7
SETTINGS = [(), ("--bitrate", 32), ("--packet-ms", 200), (DEAF_GATE,), ("--spool-mb", 0.02)]


class History:
    """Its public methods are the steps. A history varies either the card's zone or the archive's times."""

    def __init__(self, site, seed):
        self._site, self._random = site, random.Random(seed)
        self._tones_hz = itertools.count(200, 10)
        self._files, self._settings, self._zone_h = {}, (), 0
        self._shifts_s = defaultdict(int)
        self._new_names = (f"renamed{number}" for number in itertools.count())
        self._varies_zone = seed % 2 == 0
        self.add_file(), self.add_file()

    def _play(self, steps):
        """Each step comes once before any comes again, and most are followed by a run."""
        names = [name for name in vars(History) if not name.startswith("_")]
        for number in range(steps):
            if number % len(names) == 0:
                self._random.shuffle(names)
            print(name := names[number % len(names)])
            getattr(self, name)()
            if self._random.random() < 0.5 or number == steps - 1:
                self._must_send()

    def _path(self, slot):
        return self._site.card / name_at(FIRST_S + SLOT_S * slot)

    def _start_s(self, slot):
        return FIRST_S + SLOT_S * slot - 3600 * self._zone_h + self._shifts_s[slot]

    def _options(self):
        return *self._settings, "--timezone", f"+{self._zone_h:02}:00"

    def _write(self, slot, tones_hz):
        """Other audio replaces nothing by itself, so what was sent of the old file is given up first."""
        if slot in self._files and self._was_removed(self._path(slot).name):
            self._shifts_s[slot] = 0
        self._fill(slot, tones_hz)

    def _was_removed(self, name):
        self._drain()
        return run("archive", "remove", self._site.archive, "--node", "n", "--yes", "--file", name)[0] == 0

    def _drain(self):
        run("send", "--drain", *self._site.send_arguments()[2:8])

    def _fill(self, slot, tones_hz):
        self._files[slot] = tones_hz
        write_tones(self._path(slot), tones_hz)

    def _new_tones(self, count):
        return list(itertools.islice(self._tones_hz, count))

    def _any_slot(self):
        return self._random.choice(sorted(self._files))

    def _send(self, *options):
        code, said = self._site.send(*self._options(), *options)
        print(f"send {self._options()}: exit {code}\n{said}")
        if code == 0:
            self._check()
        return code

    def _must_send(self):
        assert self._send() == 0

    def _check(self):
        archive, is_deaf = Archive(self._site.archive), DEAF_GATE in self._settings
        for slot, tones_hz in self._files.items():
            expected = [0 if is_deaf else hz for hz in tones_hz]
            assert heard(self._site.archive, self._start_s(slot), len(tones_hz)) == expected
        spans = sorted((self._start_s(slot), len(tones_hz)) for slot, tones_hz in self._files.items())
        assert [(span.start_s, round(span.duration_s, 3)) for span in archive.coverage("n")] == spans

    def _edit(self, action, *options):
        code, said = run("archive", action, self._site.archive, "--node", "n", "--yes", *options)
        assert code == 0, said

    def _make_work(self):
        self._write(self._any_slot(), self._new_tones(6))

    def add_file(self):
        if free := sorted(set(range(SLOTS)) - self._files.keys()):
            self._write(self._random.choice(free), self._new_tones(self._random.randint(1, 6)))

    def rewrite_file(self):
        self._write(self._any_slot(), self._new_tones(self._random.randint(1, 6)))

    def fill_file_later(self):
        slot, tones_hz, filled = self._any_slot(), self._new_tones(5), self._random.randint(0, 4)
        self._write(slot, tones_hz[:filled] + [0] * (5 - filled))
        self._must_send()
        self._fill(slot, tones_hz)

    def send_another_recorders_file(self):
        self._must_send()
        path = self._path(slot := self._any_slot())
        if self._shifts_s[slot]:  # so its time is free
            return
        write_tones(path, self._new_tones(len(self._files[slot])))
        code, said = self._site.send(*self._options())
        assert code == 3, said
        run("archive", "remove", self._site.archive, "--node", "n", "--yes", "--superseded")
        write_tones(path, self._files[slot])
        assert "0 file(s) read" in self._site.send(*self._options())[1]
        (other,) = (
            one
            for one in Archive(self._site.archive).recordings("n")
            if one.source_file == path.name and one.stream not in said
        )
        self._edit("remove", "--stream", other.stream)
        self._check()

    def change_settings(self):
        self._settings = self._random.choice([one for one in SETTINGS if one != self._settings])

    def change_time(self):
        if self._varies_zone:
            self._zone_h = (self._zone_h + 1) % 3
        else:
            self._must_send()
            self._edit("retime", "--later", "25h")
            self._shifts_s.update({slot: self._shifts_s[slot] + 25 * 3600 for slot in self._files})
            self._check()

    def delete_segment(self):
        if segments := self._site.segments():
            self._random.choice(segments).unlink()

    def lose_spool(self):
        self.send_without_a_recorder()
        shutil.rmtree(self._site.spool)

    def lose_part_of_the_spool(self):
        self.send_without_a_recorder()
        if spooled := sorted(self._site.spool.rglob("*.spool")):
            self._random.choice(spooled).unlink()
        self._drain()  # which reports the loss

    def send_without_a_recorder(self):
        self._make_work()
        self._site.kill_recorder()
        with mock.patch.object(card, "_PATIENCE_S", 0.05):
            assert self._send("--give-up-s", 0) == 75
        self._site.start_recorder()

    def send_with_a_read_error(self):
        self._write(slot := self._any_slot(), self._new_tones(6))
        with failing_reads(self._path(slot), after_s=self._random.uniform(0.5, 5)):
            assert self._send() == 1

    def kill_the_node(self):
        self._make_work()
        messages = self._random.randint(2, 5)
        with spying(self._site.broker) as spy:
            node = self._site.commands.start(*self._site.send_arguments(*self._options()))
            spy.message_callback_add("melwire/n/backlog", _after(messages, node.kill))
            wait_for(lambda: node.poll() is not None)
        if node.returncode == 0:
            self._check()

    def kill_the_recorder(self):
        self._make_work()
        messages, is_due = self._random.randint(2, 5), threading.Event()

        def restart():
            is_due.wait(LIMIT_S)
            self._site.kill_recorder()
            self._site.start_recorder()

        with spying(self._site.broker) as spy, contextlib.ExitStack() as stack:
            spy.message_callback_add("melwire/n/backlog", _after(messages, is_due.set))
            (thread := threading.Thread(target=restart)).start()
            stack.callback(thread.join)
            stack.callback(is_due.set)
            self._must_send()

    def rename_node(self):
        self._must_send()
        self._edit("rename", "--new-name", name := next(self._new_names))
        if not any(self._shifts_s.values()):
            code, said = self._site.send(*self._options(), "--node", name)
            assert (code, "0 file(s) read" in said) == (0, True), said
        self._shifts_s.clear()

    def remove_audio(self):
        self._must_send()
        if len(self._files[slot := self._any_slot()]) >= 5:
            start_ms = 1000 * self._start_s(slot)
            self._edit("remove", "--from", iso_time(start_ms + 1000), "--to", iso_time(start_ms + 4000))
        else:
            self._edit("remove", "--file", self._path(slot).name)
            self._shifts_s[slot] = 0
        assert run("archive", "check", self._site.archive, self._site.card, "--node", "n")[0] != 0
        self._must_send()
        assert run("archive", "check", self._site.archive, self._site.card, "--node", "n")[0] == 0


def _after(count, action):
    calls = itertools.count(1)
    return lambda *_: next(calls) == count and action()


@pytest.mark.timeout(600)
@pytest.mark.parametrize("seed", range(int(os.environ.get("CARD_HISTORIES", 2))))
def test_after_each_exit_0_the_archive_has_every_second_of_the_card_once_at_its_time(site, seed, monkeypatch):
    monkeypatch.setattr(resending, "FIRST_TIMEOUT_S", 1)
    History(site, seed)._play(15)
