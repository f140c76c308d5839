"""Understands the lines of a shell example: what they start, and whether a test can run them."""

import functools
import itertools
import re
import shlex

from ..stream.rig import parser_of

# Programs that change nothing outside the test's own folder and servers.
_HARMLESS = {"cat", "cp", "echo", "ffmpeg", "head", "ls", "melwire", "mkdir", "mosquitto_pub", "openssl"}
_HARMLESS |= {"pactl", "printf", "python", "sleep", "sox"}
_JOINTS = {"|", "&", "&&", ";", "(", ")"}
_OUTPUTS = ("output", "out", "pack", "picture")

cached_parser = functools.cache(parser_of)


def names_another_host(code):
    """Only the broker on this machine has a stand-in."""
    return any(
        not re.fullmatch(r"mqtt://(localhost|127\.0\.0\.1)(:1883)?/?", url)
        for url in re.findall(r"\w+://[^\s\"')]+", code)
    )


class Line:
    def __init__(self, text):
        self.text = re.sub(r"\s+#[^'\"]*$|\s+# .*$", "", text).strip()
        lexer = shlex.shlex(self.text, posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        self.words = list(lexer)
        self.commands = []  # without redirections and variables
        for is_joint, words in itertools.groupby(self.words, _JOINTS.__contains__):
            command = list(itertools.takewhile(lambda word: word[:1] not in tuple("<>"), words))
            command = list(itertools.dropwhile(re.compile(r"[A-Z_]+=").match, command))
            if command and not is_joint:
                self.commands.append(command)

    @property
    def melwire_commands(self):
        """Return the arguments of each, also under sudo or by a full path."""
        found = []
        for command in self.commands:
            starts = [at for at, word in enumerate(command) if re.fullmatch(r"(.*/bin/)?melwire", word)]
            if starts and (starts[0] == 0 or (command[0] == "sudo" and "/bin/" in command[starts[-1]])):
                found.append(command[starts[-1 if starts[0] else 0] + 1 :])
        return found

    def parse(self):
        """Return the parsed arguments of each `melwire` on the line, or exit as the command would."""
        return [cached_parser(words[0]).parse_args(words) for words in self.melwire_commands]

    def starts(self, *names):
        return any(words[0] in names for words in self.melwire_commands)

    @property
    def outputs(self):
        named = [getattr(parsed, key, None) for parsed in self.parse() for key in _OUTPUTS]
        named += [after for word, after in itertools.pairwise(self.words) if word == ">"]
        named += [parsed.dir for parsed in self.parse() if self.starts("record")]
        return {str(name).rstrip("/") for name in named if name}

    @property
    def nodes(self):
        return [after for word, after in itertools.pairwise(self.words) if word in ("--node", "--peer")]

    @property
    def listens(self):
        follows = self.starts("detect") and "--follow" in self.words
        return follows or self.starts("record", "receive", "monitor", "intercom")

    @property
    def plays(self):
        return self.starts("intercom") or "speaker" in self.words

    @property
    def is_endless(self):
        """True of what a user leaves running in a terminal of its own."""
        records = self.starts("send") and any(re.fullmatch("mic(:.*)?", word) for word in self.words)
        records = records and "--duration" not in self.words
        return self.listens or records or "--monitor" in self.words or self.words[-1] == "&"

    @property
    def obstacle(self):
        """Return why no test can run this line, or nothing."""
        if others := [command[0] for command in self.commands if command[0] not in _HARMLESS]:
            return f"it needs {others[0]}"
        if self.starts("train") or re.search(r"python (-m|bench/|scripts/)", self.text):
            return "it takes minutes"
        if names_another_host(self.text) or re.search(r"mosquitto_pub.* -[hpL] ", self.text):
            return "it needs another machine"
        if any(re.search(r"(^|=)[/~]", word) for word in self.words):
            return "it names a folder of the system"
        if any(re.fullmatch("(mic|speaker):(?!null).+", word) for word in self.words):
            return "it names a sound card"
        return ""


def lines_of(example):
    """A console transcript's commands follow a prompt."""
    texts = example.code.replace("\\\n", " ").splitlines()
    if example.language == "console":
        texts = [text[2:] for text in texts if text.startswith("$ ")]
    return [Line(text) for text in texts if text.strip() and not text.lstrip().startswith("#")]
