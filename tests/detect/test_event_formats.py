import csv
import io

import pytest

from melwire import BitstreamError, InputError
from melwire.detect import Event
from melwire.detect.event_formats import EventFormatter, event_format

EVENT = Event(1.5, 3.0, "owl", 0.75, "birdnet", "/a.wav", "yard", "0123456789ab", 1_800_000_001.5)


def text(file_format, *events, **options):
    formatter = EventFormatter(file_format)
    return formatter.header() + formatter.rows(events, **options)


def test_each_format_has_the_event():
    assert text("csv", EVENT).splitlines() == [
        "start_s,end_s,label,score,detector,file,node,stream,time",
        "1.500,3.000,owl,0.7500,birdnet,/a.wav,yard,0123456789ab,2027-01-15T08:00:01.500Z",
    ]
    assert text("audacity", EVENT) == "1.500\t3.000\towl\n"
    assert Event.from_json(text("jsonl", EVENT)) == EVENT
    (row,) = csv.DictReader(
        io.StringIO(text("raven", EVENT, offset_s=60, sample_rate=48_000)), delimiter="\t"
    )
    wanted = "Selection", "Begin Time (s)", "End Time (s)", "File Offset (s)", "High Freq (Hz)", "Annotation"
    assert [row[name] for name in wanted] == ["1", "61.500", "63.000", "1.500", "24000", "owl"]


@pytest.mark.parametrize("label", ["=1+1", "@SUM(A1)", "-2", 'a,"b"\tc\nd\x1b[2J'])
def test_a_label_stays_one_cell_of_text(label):
    event = Event(0, 1, label, 1, file="=cmd.wav")
    (row,) = csv.DictReader(io.StringIO(text("csv", event)))
    assert row["label"][0] not in "=+-@" and row["file"] == "'=cmd.wav" and row["score"] == "1.0000"
    assert [line.count("\t") for line in text("raven", event).splitlines()] == [13, 13]
    assert [line.count("\t") for line in text("audacity", event).splitlines()] == [2]
    assert "\x1b" not in text("table", event) and Event.from_json(text("jsonl", event)).label == label


def test_a_name_gives_the_format():
    names = "a.CSV", "a.jsonl", "a.Table.1.selections.txt", "a.txt", "-"
    assert list(map(event_format, names)) == ["csv", "jsonl", "raven", "audacity", "csv"]
    with pytest.raises(InputError, match="does not name a format"):
        event_format("a.wav")


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"\xff",
        b"[]",
        b"[" * 9999,
        *(
            EVENT.to_json().replace(*change)
            for change in [("0.75", "NaN"), ('"owl"', "7"), ("3.0", "1"), ("2027", "x")]
        ),
    ],
    ids=range(8),
)
def test_malformed_json_is_refused(payload):
    with pytest.raises(BitstreamError):
        Event.from_json(payload)
