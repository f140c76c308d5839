"""`send` exits 0 only when the recorder has found all of the card on its disk, in this run."""

import os
import shutil
import signal
import subprocess
import threading
import time

import numpy as np
import pytest
import soundfile

from melwire.audio.ffmpeg import FfmpegReader
from melwire.stream import Archive
from melwire.stream.node import card, fingerprints, resending
from melwire.stream.node.fingerprints import FileState, Fingerprints

from ..stream.rig import RATE, Mosquitto, wait_for
from .tone_cards import DEAF_GATE, MORNING_S, Site, failing_reads, name_at, run, tones_in, write_tones

FIRST, TONES = name_at(MORNING_S), [300, 400, 500, 600, 700, 800]


def test_a_file_that_a_read_error_cut_off_is_finished_by_the_rerun(site):
    path = write_tones(site.card / FIRST, TONES)
    with failing_reads(path, after_s=3):
        code, said = site.send()
    assert (code, f"{path}: Input/output error" in said, site.heard(6)[-1]) == (1, True, 0)
    assert (site.send()[0], site.heard(6)) == (0, TONES)


def test_a_file_whose_ffmpeg_was_killed_is_finished_by_the_rerun(site, need, monkeypatch, tmp_path):
    path = site.card / name_at(MORNING_S, ".mka")
    site.card.mkdir()
    source = write_tones(tmp_path / "in.wav", TONES * 3)
    assert (
        os.spawnlp(os.P_WAIT, need("ffmpeg"), "ffmpeg", "-v", "error", "-i", source, "-c:a", "flac", path)
        == 0
    )
    os.utime(path, (1e9, 1e9))
    real_read, reads = FfmpegReader.read, []

    def read(reader, samples):
        reads.append(samples)
        if 4 * RATE < sum(reads) <= 4 * RATE + samples:
            reader._process.send_signal(signal.SIGKILL)
        return real_read(reader, samples)

    monkeypatch.setattr(FfmpegReader, "read", read)
    assert (site.send()[0], site.heard(18)[-1]) == (1, 0)
    assert (site.send()[0], site.heard(18)) == (0, TONES * 3)


def test_the_last_settings_are_heard_even_from_a_new_spool_and_when_going_back(site):
    write_tones(site.card / FIRST, TONES[:3])
    assert (site.send(DEAF_GATE)[0], site.heard(3)) == (0, [0, 0, 0])
    shutil.rmtree(site.spool)
    code, said = site.send()
    assert (code, "1 file(s) replace what was sent" in said, site.heard(3)) == (0, True, TONES[:3])
    before = site.segments()
    assert (site.send(DEAF_GATE)[0], site.heard(3), site.segments()) == (0, [0, 0, 0], before)


def test_a_file_that_was_filled_later_replaces_the_unfinished_one_wherever_the_card_is(site, tmp_path):
    write_tones(site.card / FIRST, [*TONES[:2], 0, 0, 0, 0])
    assert site.send()[0] == 0
    write_tones(tmp_path / "elsewhere" / FIRST, TONES)
    code, said = site.send(source=tmp_path / "elsewhere")
    assert (code, "overlaps" in said, site.heard(6)) == (0, False, TONES)


def test_a_file_that_is_sent_again_with_the_right_zone_leaves_the_wrong_time(site):
    write_tones(site.card / FIRST, TONES[:2])
    assert [site.send("--timezone", zone)[0] for zone in ("+02:00", "UTC")] == [0, 0]
    assert Archive(site.archive).coverage("n") == [(MORNING_S, MORNING_S + 2)]


@pytest.mark.parametrize("harm", ["delete", "flip a bit", "cut", "lose the list"])
def test_what_the_archive_has_lost_is_sent_again_and_nothing_else(site, harm):
    write_tones(site.card / FIRST, TONES)
    write_tones(site.card / name_at(MORNING_S + 6), [900])
    assert site.send()[0] == 0
    first, harmed, *rest = site.segments()
    data, written_ns = bytearray(harmed.read_bytes()), [one.stat().st_mtime_ns for one in (first, *rest)]
    if harm == "flip a bit":
        data[-100] ^= 1
    if harm in ("flip a bit", "cut"):
        harmed.write_bytes(data[: -100 if harm == "cut" else None])
    else:
        (harmed if harm == "delete" else site.archive / "n/sources.jsonl").unlink()
    code, said = site.send()
    assert (code, f"{1 + (harm == 'lose the list')} file(s) read" in said) == (0, True)
    assert (site.heard(7), len(site.segments())) == ([*TONES, 900], 2 + len(rest))
    assert [one.stat().st_mtime_ns for one in (first, *rest)] == written_ns


def test_a_file_that_is_cut_short_is_named_by_every_run(site):
    path = write_tones(site.card / FIRST, TONES[:4])
    os.truncate(path, path.stat().st_size - 4 * RATE)
    os.utime(path, (1e9, 1e9))
    for _ in range(2):
        code, said = site.send()
        assert (code, f"{path} is archived only in part" in said) == (3, True)
        shutil.rmtree(site.spool)
    assert site.heard(2) == TONES[:2]


def edit(site, action, *options):
    return run("archive", action, site.archive, "--node", "n", "--yes", *options)[0]


def played(site, seconds, start_s=MORNING_S):
    """Return each second's tone, whatever else claims that time."""
    return tones_in(Archive(site.archive).read("n", start_s, start_s + seconds).audio, RATE)


@pytest.mark.parametrize(
    ("early_s", "tones"),
    [(0, [900, 910, 920, 930]), (0, [300, 400, 900, 910]), (0, [300, 400, 0]), (1, [900, 910, 920])],
    ids=["other sound", "the same beginning", "less of the same", "an earlier start"],
)
def test_a_wiped_card_stays_heard_and_stored_when_other_audio_comes_for_its_time(site, early_s, tones):
    write_tones(site.card / FIRST, TONES[:3])
    assert site.send()[0] == 0
    shutil.rmtree(site.card)
    write_tones(site.card / name_at(MORNING_S - early_s), tones)
    for settings in (), ("--bitrate", 32):
        code, said = site.send(*settings)
        assert (code, "is stored but not heard" in said, played(site, 3)) == (3, True, TONES[:3])
    assert run("archive", "check", site.archive, site.card)[0] == 3
    assert (edit(site, "remove", "--superseded"), played(site, 3)) == (0, TONES[:3])
    assert edit(site, "remove", "--stream", said.partition("--stream ")[2][:12]) == 0
    assert (site.send("--bitrate", 32)[0], site.heard(len(tones), MORNING_S - early_s)) == (0, tones)


def test_the_first_of_two_overlapping_files_stays_heard_when_it_is_sent_again(site, tmp_path):
    write_tones(site.card / FIRST, TONES[:2])
    write_tones(tmp_path / "other" / FIRST, TONES[2:4])
    assert (site.send()[0], site.send(source=tmp_path / "other")[0]) == (0, 3)
    for settings in (), ("--bitrate", 32):
        code, said = site.send(*settings)
        assert (code, "overlaps another recording" in said, played(site, 2)) == (0, True, TONES[:2])


def test_a_corrected_time_passes_to_the_filled_file_but_not_to_another_card(site):
    write_tones(site.card / FIRST, [300, 0])
    assert (site.send()[0], edit(site, "retime", "--later", "1h")) == (0, 0)
    for tones in [300, 400], [500, 600]:
        write_tones(site.card / FIRST, tones)
        assert site.send()[0] == 0
    assert (site.heard(2, MORNING_S + 3600), site.heard(2)) == ([300, 400], [500, 600])


def test_a_superseded_sending_is_kept_while_it_is_the_last_copy(site):
    write_tones(site.card / FIRST, TONES[:4])
    assert site.send()[0] == 0
    first = site.segments()
    assert site.send("--bitrate", 32)[0] == 0
    max(set(site.segments()) - set(first)).unlink()
    assert (edit(site, "remove", "--superseded"), set(first) <= set(site.segments())) == (1, True)


def test_check_says_that_a_gate_has_silenced_part_of_a_file(site):
    write_tones(site.card / FIRST, TONES[:1])
    assert site.send(DEAF_GATE)[0] == 0
    assert "with silence wherever its gate was closed" in run("archive", "check", site.archive, site.card)[1]


def test_a_folder_without_audio_is_no_card_that_may_be_wiped(site):
    site.card.mkdir()
    code, said = site.send()
    assert (code, "there are no audio files" in said) == (1, True)


def test_a_file_with_a_hole_is_archived_to_its_end_and_named_by_every_run(site, need, tmp_path):
    site.card.mkdir()
    path, source = site.card / name_at(MORNING_S, ".m4a"), write_tones(tmp_path / "in.wav", TONES)
    subprocess.run([need("ffmpeg"), "-v", "error", "-i", source, "-b:a", "48k", path], check=True)
    data = bytearray(path.read_bytes())
    data[len(data) * 2 // 5 : len(data) * 2 // 5 + 1500] = b"\xff" * 1500
    path.write_bytes(data)
    os.utime(path, (1e9, 1e9))
    for _ in range(2):
        code, said = site.send()
        assert (code, "some of its audio is missing" in said, site.heard(6)[3:]) == (3, True, TONES[3:])


def test_draining_to_a_recorder_that_drops_a_files_tags_says_so(site, monkeypatch):
    monkeypatch.setattr(card, "_PATIENCE_S", 0.1)
    site.kill_recorder()
    site.card.mkdir()
    with soundfile.SoundFile(site.card / FIRST, "w", RATE, 1) as file:
        file.title = "Pond"
        file.write(np.full(RATE, 0.1))
    os.utime(site.card / FIRST, (1e9, 1e9))
    assert site.send("--give-up-s", 0)[0] == 75
    site.start_recorder()
    real_unpack = resending.unpack_ack
    monkeypatch.setattr(resending, "unpack_ack", lambda ack: real_unpack(ack)._replace(has_tags=False))
    code, said = run("send", "--drain", *site.send_arguments()[2:8])
    assert (code, "1 file(s) were taken without their tags" in said) == (3, True)


def test_check_tells_a_deleted_segment_from_those_that_a_cap_took(site):
    for minute in range(2):
        write_tones(site.card / name_at(MORNING_S + 60 * minute), TONES[minute:][:4])
    assert site.send()[0] == 0
    site.kill_recorder()
    first, *rest = site.segments()
    site.start_recorder("--max-size-mb", (sum(one.stat().st_size for one in rest) + 1) / 1e6)
    wait_for(lambda: not first.exists() and run("archive", "check", site.archive)[0] == 0)
    rest[-1].unlink()
    code, said = run("archive", "check", site.archive)
    assert (code, name_at(MORNING_S + 60) in said, FIRST in said) == (3, True, False)


def test_with_a_start_time_the_files_after_a_bad_one_are_named_and_counted(site):
    paths = [write_tones(site.card / f"{name}.wav", [hz]) for name, hz in zip("abc", TONES, strict=False)]
    paths[1].write_bytes(b"RIFF, but no more")
    os.utime(paths[1], (1e9, 1e9))
    code, said = site.send("--start-time", "2024-05-28T10:00:00")
    assert (
        code,
        f"{paths[2]}: with --start-time" in said,
        "1 file(s) read, 0 sent before, 2 failed" in said,
    ) == (1, True, True)
    assert site.heard(3) == [300, 0, 0]


def test_with_a_start_time_no_file_takes_the_time_of_one_that_is_still_growing(site):
    paths = [write_tones(site.card / f"{name}.wav", [hz]) for name, hz in zip("abc", TONES, strict=False)]
    stopping = threading.Event()

    def keep_writing():
        while not stopping.wait(0.05):
            os.utime(paths[1])

    os.utime(paths[1])
    (writer := threading.Thread(target=keep_writing)).start()
    try:
        code, said = site.send("--start-time", "2024-05-28T10:00:00")
    finally:
        stopping.set()
        writer.join()
    assert (code, str(paths[2]) in said, site.heard(3)) == (75, True, [300, 0, 0])
    write_tones(paths[1], [400, 450])
    assert (site.send("--start-time", "2024-05-28T10:00:00")[0], site.heard(4)) == (0, [300, 400, 450, 500])


def test_without_a_recorder_a_finished_card_is_not_called_done_nor_coded_again(site, monkeypatch):
    monkeypatch.setattr(card, "_PATIENCE_S", 0.1)
    write_tones(site.card / FIRST, TONES[:1])
    assert site.send()[0] == 0
    site.kill_recorder()
    code, said = site.send("--give-up-s", 0)
    assert (code, "0 file(s) read, 0 sent before, 0 failed, 1 not confirmed" in said) == (75, True)


def test_draining_neither_is_advised_nor_exits_0_while_files_are_unread(site, monkeypatch):
    monkeypatch.setattr(card, "_PATIENCE_S", 0.1)
    site.kill_recorder()
    write_tones(site.card / FIRST, TONES * 3)
    assert site.send("--spool-mb", 0.01, "--bitrate", 32, "--give-up-s", 0)[0] == 75
    site.start_recorder()
    drain = "send", "--drain", "--spool", site.spool, "--broker", site.broker.url, "--node"
    said = run(*drain, "other")[1]
    assert ("--drain" in said, f"files of {site.card} are still unread" in said) == (False, True)
    assert run(*drain, "n")[0] == 75
    assert (site.send("--bitrate", 32)[0], run(*drain, "n")[0], site.heard(18)) == (0, 0, TONES * 3)


def test_an_archive_whose_cap_deletes_the_card_does_not_pass_for_holding_it(site):
    site.kill_recorder()
    site.start_recorder("--max-size-mb", 0.01)
    write_tones(site.card / FIRST, TONES * 10)
    code, said = site.send("--bitrate", 32)
    assert (code, "the archive does not keep it" in said) == (1, True)


def test_questions_and_answers_pass_a_broker_with_a_small_size_limit(tmp_path, commands, need):
    need("mosquitto")
    with Mosquitto(tmp_path, "allow_anonymous true\nmax_packet_size 400") as broker:
        (site := Site(tmp_path, broker, commands)).start_recorder()
        for second in range(30):
            write_tones(site.card / name_at(MORNING_S + second), [0])
        assert (site.send()[0], site.heard(30)) == (0, [0] * 30)


@pytest.mark.parametrize(("rate", "hz"), [(48_000, 22_000), (384_000, 60_000)])
def test_ultrasound_reaches_the_export(site, tmp_path, rate, hz):
    write_tones(site.card / FIRST, [hz], rate)
    assert site.send("--preset", "wildlife")[0] == 0
    span = "--from", "2024-05-28T10:00:00Z", "--to", "2024-05-28T10:00:01Z"
    assert run("export", site.archive, tmp_path / "out.wav", *span)[0] == 0
    audio, exported_rate = soundfile.read(tmp_path / "out.wav", always_2d=True)
    assert (exported_rate, tones_in(audio, rate)) == (rate, [hz])


def test_ultrasound_that_is_left_out_is_named(site):
    write_tones(site.card / FIRST, [22_000], 48_000)
    code, said = site.send("--no-full-band")
    assert (code, "above 20 kHz is not kept" in said) == (3, True)


def test_a_single_file_keeps_its_own_time_and_band_without_a_spool(site):
    path = write_tones(site.card / FIRST, [22_000, 21_000], 48_000)
    code, said = run("send", path, "--node", "n", "--broker", site.broker.url, "--timezone", "UTC")
    assert (code, "nothing confirms" in said) == (0, True)
    wait_for(
        lambda: (
            Archive(site.archive).nodes() and not Archive(site.archive).gaps("n", MORNING_S, MORNING_S + 2)
        )
    )
    assert site.heard(2) == [22_000, 21_000]


def test_a_single_file_that_is_paced_is_confirmed_too(site):
    path = write_tones(site.card / FIRST, TONES[:2])
    assert (site.send("--pace", source=path)[0], site.heard(2)) == (0, TONES[:2])
    assert "0 file(s) read, 1 sent before" in site.send("--pace", source=path)[1]


def test_deleted_recordings_are_neither_sent_nor_encoded(site, tmp_path):
    write_tones(site.card / FIRST, [300])
    for place in (".Trashes/501/", "$RECYCLE.BIN/S-1-5/", "a/.Trash-1000/files/", ".trashed-1719-"):
        write_tones(site.card / f"{place}{name_at(MORNING_S + 1)}", [400])
    assert (site.send()[0], site.heard(2)) == (0, [300, 0])
    assert run("encode", site.card, tmp_path / "coded", "--timezone", "UTC")[0] == 0
    assert len(list((tmp_path / "coded").rglob("*.mlw"))) == 1


def test_a_large_file_is_hashed_once_until_any_byte_of_it_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprints, "SETTLING_S", 0)
    digests, real_digest = [], fingerprints.hashlib.file_digest
    monkeypatch.setattr(
        fingerprints.hashlib, "file_digest", lambda *how: digests.append(1) or real_digest(*how)
    )
    path, data = tmp_path / "large.wav", bytearray(np.random.default_rng(0).bytes(2_000_000))

    def write_and_hash_twice():
        path.write_bytes(data)
        os.utime(path, (1e9, 1e9))
        time.sleep(0.02)  # the system's clock for files is coarse
        return {Fingerprints(tmp_path).sha256(path, FileState.of(path)) for _ in range(2)}

    before = write_and_hash_twice()
    data[100_000] ^= 1  # which no sampled part holds
    after = write_and_hash_twice()
    assert (len(before), len(after), before == after, len(digests)) == (1, 1, False, 2)
