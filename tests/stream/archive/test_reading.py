import asyncio
import os
import shutil
from datetime import UTC, datetime

import numpy as np
import pytest

from melwire.codec.errors import InputError
from melwire.models import load_model
from melwire.stream import Archive, Pipeline
from melwire.stream.archive.read import catalog, follower

from ..helpers import EPOCH_S, collect, decoded, encoded, made_up, running, until
from ..rig import RATE, voice
from .helpers import backlog, flip, flip_in_interval, live, open_store, record, segments, shifted, spooled


@pytest.fixture(scope="module")
def bundles():
    return encoded(voice(12))


def offsets(spans):
    return [(round(span.start_s - EPOCH_S, 3), round(span.end_s - EPOCH_S, 3)) for span in spans]


def test_nodes_coverage_and_gaps_are_listed_without_a_model(tmp_path):
    record(tmp_path, live(made_up([*range(30), *range(50, 91)], spooled=False)), rotate_s=600)
    record(tmp_path, live(shifted(made_up(range(21), spooled=False), 86_400, stream="1" * 12)))
    record(tmp_path, live(made_up(range(11), spooled=False), node="attic"))
    archive = Archive(tmp_path)
    assert archive.nodes() == ["attic", "n"]
    assert offsets(archive.coverage("n")) == [(0, 2.98), (4.98, 9.08), (86_400, 86_402.08)]
    assert offsets(archive.gaps("n")) == [(2.98, 4.98), (9.08, 86_400)]
    start, end = datetime.fromtimestamp(EPOCH_S - 1, UTC), "2027-01-15T08:00:04Z"
    assert offsets(archive.coverage("n", start, end)) == [(0, 2.98)]
    assert offsets(archive.gaps("n", start, end)) == [(-1, 0), (2.98, 4)]


def test_a_drifting_clock_makes_no_gaps(tmp_path):
    stream = made_up(range(101), spooled=False)
    record(tmp_path, live([late for one in stream for late in shifted([one], one.start / 1000)]))
    assert len(segments(tmp_path)) > 3
    assert Archive(tmp_path).gaps("n") == []


@pytest.mark.parametrize("packet_ms", [20, 100, 1000])
@pytest.mark.parametrize("rotate_s", [3, 600])
def test_any_span_equals_that_part_of_a_full_decode(tmp_path, packet_ms, rotate_s):
    stream = encoded(voice(11.13), packet_ms=packet_ms, bitrate=32)
    record(tmp_path, live(stream), rotate_s=rotate_s)
    archive, whole = Archive(tmp_path), decoded(stream)
    edges = np.random.default_rng(0).integers(0, len(whole), (4, 2))
    for start, end in [(0, len(whole)), (0, 1), (3 * RATE - 320, 6 * RATE - 320), *np.sort(edges).tolist()]:
        excerpt = archive.read("n", EPOCH_S + start / RATE, EPOCH_S + end / RATE)
        assert np.array_equal(excerpt.audio, whole[start:end])
        assert excerpt.gaps == excerpt.damage == excerpt.overlaps == []


def test_frames_are_the_decoders_at_their_times(tmp_path, bundles):
    record(tmp_path, live(bundles[:60] + bundles[90:]))
    decoder = load_model().packet_decoder(bundles[0].info, "frames")
    whole = np.concatenate([decoder.push(bundle.packets[0]).frames for bundle in bundles])
    excerpt = Archive(tmp_path).read("n", EPOCH_S + 1, EPOCH_S + 11, "frames")
    assert excerpt.frames.shape == (500, 1, len(excerpt.band_centres_hz))
    assert np.array_equal(excerpt.frames[:250], whole[50:300])
    assert excerpt.frames[310:400].max() < -130
    assert np.array_equal(excerpt.frames[400:], whole[450:550])
    assert offsets(excerpt.gaps) == [(5.98, 8.98)]


def test_quiet_time_is_told_from_missing_time(tmp_path):
    stream = encoded(np.concatenate([voice(1), np.zeros((3 * RATE, 1), np.float32), voice(4)]))
    record(tmp_path, live(stream[:50] + stream[60:]))
    excerpt = Archive(tmp_path).read("n", EPOCH_S, EPOCH_S + 8)
    assert offsets(excerpt.quiet) == [pytest.approx((1.08, 3.98), abs=0.11)]
    assert offsets(excerpt.gaps) == [(4.98, 5.98)]


def test_a_second_copy_mends_damage(tmp_path, bundles):
    record(tmp_path / "one", live(bundles), rotate_s=600)
    shutil.copytree(tmp_path / "one", tmp_path / "two")
    flip_in_interval(*segments(tmp_path / "one"), 30)
    flip_in_interval(*segments(tmp_path / "two"), 70)
    alone = Archive(tmp_path / "one").read("n", EPOCH_S, EPOCH_S + 12)
    assert offsets(alone.gaps) == offsets(alone.damage) == [(2.98, 3.98)]
    both = Archive(tmp_path).read("n", EPOCH_S, EPOCH_S + 12)
    assert np.array_equal(both.audio, decoded(bundles))
    assert [damage.mended for damage in both.damage] == [True, True]


def test_two_copies_that_date_a_drifting_stream_differently_do_not_overlap(tmp_path, bundles):
    record(tmp_path / "one", live(bundles[:81]), rotate_s=600)
    record(tmp_path / "two", live(shifted(bundles[20:], 1.1)), rotate_s=600)
    excerpt = Archive(tmp_path).read("n", EPOCH_S, EPOCH_S + 13.1)
    assert (excerpt.overlaps, offsets(excerpt.gaps)) == ([], [(8.08, 9.18)])
    assert np.array_equal(excerpt.audio[-3 * RATE :], decoded(bundles)[-3 * RATE :])


def test_an_index_spares_opening_files_and_without_one_only_a_spans_days_are_opened(
    tmp_path, bundles, monkeypatch
):
    for day in range(6):
        record(tmp_path, live(shifted(bundles[:21], day * 86_400, stream=f"{day:012}")), rotate_s=600)
    opened, describe = [], catalog.describe_segment
    monkeypatch.setattr(catalog, "describe_segment", lambda *given: opened.append(given) or describe(*given))
    coverage = Archive(tmp_path).coverage("n")
    assert not opened
    for index in tmp_path.rglob(".index"):
        flip(index, -20, 1)
    archive = Archive(tmp_path)
    for _ in range(2):
        assert archive.read("n", EPOCH_S + 3 * 86_400, EPOCH_S + 3 * 86_400 + 1).audio.any()
    assert len(opened) == 2
    assert archive.coverage("n") == coverage


def test_audio_after_a_clock_stepped_back_is_found_at_its_own_time(tmp_path, bundles):
    record(tmp_path, live(bundles[:30] + shifted(bundles[30:], -10 * 86_400)))
    excerpt = Archive(tmp_path).read("n", EPOCH_S - 10 * 86_400 + 4, EPOCH_S - 10 * 86_400 + 12)
    assert np.array_equal(excerpt.audio, decoded(bundles)[4 * RATE :])


def test_growth_is_noticed_though_no_folder_changes(tmp_path, bundles):
    store, archive = open_store(tmp_path, rotate_s=600), Archive(tmp_path)
    store.file(live(bundles[:31]))
    for folder in (tmp_path, *tmp_path.rglob("*/")):
        os.utime(folder, (1, 1))
    assert offsets(archive.coverage("n")) == [(0, 2.98)]
    store.file(live(bundles[31:51]))
    assert offsets(archive.coverage("n")) == [(0, 4.98)]
    store.close()


async def test_a_follower_gets_each_second_once_with_the_backfill(tmp_path, bundles, monkeypatch):
    monkeypatch.setattr(follower, "_POLL_S", 0.01)
    stream, store, blocks = spooled(bundles), open_store(tmp_path / "one", rotate_s=4), []

    async def sink(source):
        async for block in source:
            blocks.append(block)

    def has(samples):
        return until(lambda: sum(len(block.audio) for block in blocks) >= samples)

    async with running(Pipeline(Archive(tmp_path).source("n", follow=True), sink).run()):
        for end in (11, 21, 31):
            store.file(live(stream[max(0, end - 10) if end > 11 else 0 : end]))
            await has((end - 1) * 1600 - 320)
        store.file(live(stream[70:]))
        await has(7 * RATE)
        record(tmp_path / "two", live(stream[:31]))
        store.file(backlog(stream[20:80]))
        await has(12 * RATE)
        await asyncio.sleep(0.05)
    store.close()
    assert blocks[-1].captured_s < EPOCH_S + 8
    blocks.sort(key=lambda block: block.captured_s)
    assert np.array_equal(np.concatenate([block.audio for block in blocks]), decoded(bundles))


async def test_a_source_ends_unless_it_follows_and_gives_overlapping_streams_both(tmp_path, bundles):
    record(tmp_path, live(bundles) + live(shifted(bundles, 5, stream="1" * 12)))
    blocks = await collect(Archive(tmp_path).source(None, EPOCH_S + 4, EPOCH_S + 7, "frames"))
    assert sum(len(block.frames) for block in blocks) == 150 + 101
    assert {block.node for block in blocks} == {"n"}


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda archive: archive.coverage("other"), "it has n"),
        (lambda archive: archive.source("other"), "it has n"),
        (lambda archive: archive.read("n", "yesterday", "now"), "is not a time"),
        (lambda archive: archive.read("n", float("nan"), "now"), "is not a time"),
        (lambda archive: archive.blocks("n", EPOCH_S, EPOCH_S), "must end after it starts"),
        (lambda archive: archive.blocks("n", 0, 1, "sound"), "is not an output"),
        (lambda archive: archive.read("n", EPOCH_S, EPOCH_S + 30 * 86_400), "too much to hold"),
        (lambda archive: Archive(archive.folder / "absent"), "is not a folder"),
    ],
)
def test_mistakes_are_explained(tmp_path, bundles, call, advice):
    record(tmp_path, live(bundles[:11]))
    with pytest.raises(InputError, match=advice):
        call(Archive(tmp_path))
