"""melwire send SOURCE --node NAME"""

import argparse
import dataclasses
import time
from pathlib import Path

from ..codec.errors import InputError
from ..config.broker import BrokerSettings
from ..config.loading import pick
from ..config.send import SendSettings, SourceSettings
from ..config.wording import as_flags
from ..stream import Block, Pipeline, Queue, Sender
from ..stream.node.card import Card
from ..stream.node.feeder import Item
from ..stream.node.send_source import is_live, open_source
from ..stream.node.spool.unread_cards import UNREAD_FILE, unread_cards
from ..stream.wire.topics import check_node_name
from .flags import add_settings, chosen_model, read_settings
from .live_options import run_until_stopped
from .main import EXIT_INTERRUPTED
from .progress import EXIT_DAMAGED, EXIT_FAILED, say

EXIT_UNDELIVERED = 75  # EX_TEMPFAIL: nothing is lost, and a later run will send it
_GIVE_UP_S = 30
_MAX_UNCODED_S = 1


class _Uncoded(Queue[Item]):
    """Blocks on their way to the sender, which takes none until it has a broker or a spool."""

    def __init__(self) -> None:
        super().__init__(_MAX_UNCODED_S, weigh=_weigh)
        self._stopped_s = 0.0

    def close(self) -> None:
        self._stopped_s = time.monotonic()
        super().close()

    def stranded_s(self) -> float:
        """Return how much of a live source was never taken: what is here, and what was held up behind it."""
        entered_s = [entered_s for _, weight, entered_s in self._items if weight]
        return max(self._load, self._stopped_s - entered_s[0]) if entered_s else 0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_settings(parser, "send", "source")


def run(args: argparse.Namespace) -> int:
    values = read_settings("send", args)
    source = pick(SourceSettings, values)
    _check_source(source, args)
    if source.drain or source.duration:
        values.setdefault("give_up_s", _GIVE_UP_S)
    settings = pick(SendSettings, values)
    options = dataclasses.asdict(settings)
    node = check_node_name(options.pop("node"))
    sender = Sender(node, pick(BrokerSettings, values), model=chosen_model(values), **options)
    problems: list[str] = []
    items = open_source(source, settings, sender, problems.append)
    uncoded = _Uncoded()
    finished = run_until_stopped(Pipeline(items, uncoded, sender).run())
    if isinstance(items, Card):
        return _card_exit_code(items, sender, finished)
    place = Path(str(source.source))
    can_rerun = source.drain or place.is_file() or place.is_dir()
    lost_s = sender.lost_s + (0 if can_rerun else uncoded.stranded_s())
    cards = unread_cards(settings.spool / node) if source.drain and settings.spool else []
    for card in cards:
        say(f"melwire: files of {card} are still unread, so keep them, and send it again")
    if cards and settings.spool:
        say(f"melwire: to give them up instead, delete {settings.spool / node / UNREAD_FILE}")
    if losses := _losses(sender, lost_s, set(), 0, len(problems)):
        say(f"melwire: {'; '.join(losses)}; the lines above say why")
        return EXIT_DAMAGED
    if finished:
        return 0 if sender.is_delivered and not cards else EXIT_UNDELIVERED
    return EXIT_INTERRUPTED if can_rerun else 0  # a live source has no other way to end than to be stopped


def _card_exit_code(card: Card, sender: Sender, finished: bool) -> int:
    """Only 0 says that the card may be wiped, and 3 that a rerun would add nothing."""
    for line in card.report():
        say(f"melwire: {as_flags(line)}")
    confirmed = card.confirmed_streams
    if losses := _losses(sender, sender.lost_apart_from_s(confirmed), confirmed, card.failed, card.lacking):
        say(f"melwire: {'; '.join(losses)}; the lines above say why")
    if card.failed or card.is_empty:
        return EXIT_FAILED
    if not card.is_archived:
        say("melwire: the archive is not known to hold all the files; keep them, and run this command again")
        return EXIT_UNDELIVERED if finished else EXIT_INTERRUPTED
    return EXIT_DAMAGED if losses else 0 if sender.is_delivered else EXIT_UNDELIVERED


def _check_source(source: SourceSettings, args: argparse.Namespace) -> None:
    if source.drain:
        if args.source:
            raise InputError("--drain records nothing; drop it, or drop SOURCE")
    elif source.source is None:
        raise InputError("SOURCE is missing; see `melwire send --help`")
    elif (args.rate or args.channels) and not (source.raw or is_live(source.source)):
        raise InputError(
            "a file or a WAV pipe states its own format; drop --rate and --channels, or add --raw"
        )


def _weigh(item: Item) -> float:
    return item.duration_s if isinstance(item, Block) else 0


def _losses(
    sender: Sender, lost_s: float, confirmed: set[str], failed_files: int, lacking_files: int
) -> list[str]:
    if untagged := sender.untagged_apart_from(confirmed):
        say("melwire: the recorder did not keep some files' tags; upgrade it, and send the card again")
    losses = [f"{lost_s:.2f} s of audio were lost"] * (lost_s > 0)
    losses += [f"{sender.faulty_files} file(s) of the spool could not be read"] * bool(sender.faulty_files)
    losses += [f"{untagged} file(s) were taken without their tags"] * bool(untagged)
    losses += sender.event_problems
    losses += [f"{lacking_files} file(s) are not archived or heard in full"] * bool(lacking_files)
    return losses + [f"{failed_files} file(s) were not sent, or not whole"] * bool(failed_files)
