"""Expands an author's text. A player's words never come here, except as what a macro gives."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from greenroom import limits
from greenroom.comparisons import show, show_fact
from greenroom.errors import InputError
from greenroom.macros import arithmetic, names, variables
from greenroom.macros.chat import WORDS, Chat
from greenroom.macros.copies import Copy, Source, note_call
from greenroom.macros.functions import FUNCTIONS, result_of
from greenroom.macros.syntax import Nodes, Tag, parse, plain
from greenroom.quoting import disarm, speaker
from greenroom.types import Json, JsonObject

_DICE = re.compile(r"(?:(\d{0,3})d)?([1-9]\d{0,8})([+-]\d{1,9})?", re.IGNORECASE)
# No file holds NUL, and `reverse` leaves this as it is.
_TRIM = "\0-\0"
_FALSE = ("", "false", "off", "0")


@dataclass(frozen=True)
class Macros:
    """What macros stand for at one place in a scene.

    `texts` are more of the author's text, such as the description, so they expand in turn. Names, `chat` and `tables`
    may hold a player's words, so they never do. Variables are the table `state`, and begin as `defaults`.
    `pick` follows `seed`, and `random` and `roll` also follow `turn`, so that a swipe gets the same prompt.
    `risu` marks a card from RisuAI. With `for_client`, SillyTavern's macros are left for it to expand.
    `copies` is filled as they are expanded. `in_a_run` means that what they give is stored with a tree's run.
    """

    user: str
    char: str
    seed: str = ""
    turn: str = ""
    texts: Mapping[str, str] = field(default_factory=dict)
    tables: Mapping[str, Mapping[str, Json]] = field(default_factory=dict)
    chat: Chat = field(default_factory=Chat)
    defaults: Mapping[str, Json] = field(default_factory=dict)
    name_forms: Mapping[str, str] = field(default_factory=dict)
    risu: bool = False
    for_client: bool = False
    in_a_run: bool = False
    copies: dict[Copy, None] = field(default_factory=dict)
    warn: Callable[[str], None] = lambda warning: None

    @property
    def state(self) -> JsonObject:
        return {**self.defaults, **self.tables.get("state", {})}

    def with_tables(self, **tables: Mapping[str, Json]) -> "Macros":
        return replace(self, tables={**self.tables, **tables})

    def with_texts(self, **texts: str) -> "Macros":
        return replace(self, texts={**self.texts, **texts})

    def expand(self, text: str) -> str:
        """What the text writes to variables is not kept."""
        return Expander(self).expand(text)


class Expander:
    """Expands texts one after the other. They share their variables, in `state`, and one limit on their growth."""

    def __init__(self, macros: Macros) -> None:
        self.state = macros.state
        self._macros = macros
        self._room = limits.MACRO_GROWTH_CHARACTERS
        self._source = ""
        self._depth = 0
        self._within: list[str] = []
        self._dice: dict[str, random.Random] = {}
        # Of the text that is being put together.
        self._sources: list[Source] = []

    def expand(self, text: str) -> str:
        if "{" not in text and "<" not in text:
            return text
        self._source, self._dice, self._depth, self._within = text, {}, 0, []
        self._spend(cost(text))
        expanded, sources = self._apart(parse(text))
        if self._macros.in_a_run:
            self._macros.copies.update(dict.fromkeys(Copy("run", "", source) for source in sources))
        pieces = expanded.split(_TRIM)
        pieces[1:] = [piece.lstrip("\r\n") for piece in pieces[1:]]
        pieces[:-1] = [piece.rstrip("\r\n") for piece in pieces[:-1]]
        return "".join(pieces)

    def _apart(self, nodes: Nodes) -> tuple[str, list[Source]]:
        """A text and its sources, which do not count for the text around it."""
        outer, self._sources = self._sources, []
        text = self._text(nodes)
        sources, self._sources = self._sources, outer
        return text, sources

    def _text(self, nodes: Nodes) -> str:
        self._depth += 1
        if self._depth > 2 * limits.MACRO_DEPTH:
            raise self._refusal(f"macros and blocks lie more than {2 * limits.MACRO_DEPTH} deep, the limit")
        pieces = []
        for node in nodes:
            pieces.append(node if isinstance(node, str) else self._tag(node))
            # A block gives what was counted already, or what its author wrote.
            if isinstance(node, Tag) and not node.body:
                self._spend(len(pieces[-1]))
        self._depth -= 1
        return "".join(pieces)

    def _tag(self, tag: Tag) -> str:
        macros = self._macros
        if not (tag.arguments or tag.closed_by or "/" in tag.flags):
            if tag.name == "user":
                return speaker(macros.user)
            if tag.name in names.CHARACTER:
                return macros.char
            if (name := names.TEXTS.get(tag.name, tag.name)) in macros.texts and not self._is_the_clients(tag):
                return self._card_text(name)
        if tag.name in names.TABLES and len(tag.arguments) == 1:
            return self._from_table(tag.name, self._text(tag.arguments[0]).strip())
        treatment = "text" if self._is_the_clients(tag) else names.treatment(tag, macros.risu)
        if treatment == "text":
            inner = self._text(tag.written)
            return inner if tag.name == "\\" else f"{{{{{inner}}}}}{self._text(tag.body or ())}{tag.closed_by}"
        return self._run(tag) if treatment == "run" else ""

    def _is_the_clients(self, tag: Tag) -> bool:
        return self._macros.for_client and tag.name not in names.OURS and not tag.name.startswith("<")

    def _run(self, tag: Tag) -> str:
        """These do not evaluate all of their parts."""
        if tag.name in names.COMMENTS:
            return ""
        if tag.name == "\\":
            return str(tag.written[0]).replace("\\", "")
        if tag.name in names.VERBATIM:
            return _as_written(tag.body or (), limits.MACRO_DEPTH).strip()
        if tag.name in ("if", "ifpure", "when"):
            return self._branch(tag)
        if tag.name in ("random", "pick") and tag.arguments:
            return self._text(self._draw(tag.name == "pick").choice(tag.arguments))
        if tag.name in ("?", "calc"):
            # In `{{? {{getvar::unset}}-1}}`, the variable is 0.
            formula = "".join(each if isinstance(each, str) else self._text((each,)) or "0" for each in tag.parts[0])
            self._spend(len(formula))
            return result_of(arithmetic.calculate, formula, self._variable)
        parts = [*map(self._apart, tag.parts)]
        arguments = [text for text, _ in parts]
        if tag.body is not None and "#" not in tag.flags:
            arguments[-1] = _dedented(arguments[-1])
        self._spend(sum(map(len, arguments)))
        arguments = [each.replace(_TRIM, "") for each in arguments]
        result, sources = self._call(tag.name, *arguments), [each for _, each in parts]
        self._sources += note_call(self._macros.copies, self.state, tag.name, arguments, sources, result)
        return result

    def _call(self, name: str, *arguments: str) -> str:
        macros = self._macros
        if name in variables.SPELLINGS:
            (name, prefix), (key, *values) = variables.SPELLINGS[name], arguments
            self._spend(len(self._variable(prefix + key)))
            try:
                function = variables.READING.get(name) or variables.WRITING[name]
                return disarm(function(self.state, prefix + key, *values))
            except InputError as error:
                # A log that grows at each turn would otherwise end the chat for good.
                macros.warn(f"A variable was not set: {self._refusal(error.cause)}")
                return ""
        if name in WORDS:
            return WORDS[name](replace(macros.chat, on_quote=self._sources.append), speaker(macros.user), macros.char)
        if name == "user":
            forms = macros.tables.get("fact", {}).get("name_forms")
            return speaker(show((isinstance(forms, dict) and forms.get(arguments[0])) or macros.user))
        if name in names.CHARACTER:
            return macros.name_forms.get(arguments[0], macros.char)
        if name in ("roll", "dice", "rollp"):
            return self._roll(arguments[0], name == "rollp")
        if name == "randint":
            return result_of(self._draw().randint, *(int(arithmetic.number(each) or 0) for each in arguments))
        if name == "trim" and not arguments:
            return _TRIM
        return disarm(result_of(FUNCTIONS[name], *arguments)) if name in FUNCTIONS else ""

    def _branch(self, tag: Tag) -> str:
        *tests, body = tag.parts
        is_risus = tag.name != "if" or ("#" in tag.flags and self._macros.risu)
        words = [self._apart(test)[0] for test in tests] if is_risus else []
        holds = arithmetic.when(words, self._variable) if is_risus else self._holds(tests[0])
        start, stop = 0, len(body)
        for place, node in enumerate(body):
            if isinstance(node, Tag) and node.name == "else":
                if holds:
                    stop = place
                    break
                start, holds = place + 1, not node.arguments or self._holds(node.arguments[0])
                if not node.arguments:
                    break
        text = self._text(body[start:stop] if holds else ())
        if tag.name == "when":
            return text if "keep" in words else text.strip("\r\n")
        if tag.name == "if" and is_risus:
            return "\n".join(map(str.lstrip, text.strip().split("\n")))
        return text if "#" in tag.flags else _dedented(text)

    def _holds(self, test: Nodes) -> bool:
        """As in SillyTavern, `{{if personality}}` tests what the macro of that name gives."""
        first = test[0] if test and isinstance(test[0], str) else ""
        negated = first.startswith("!")
        test = (first[1:].lstrip(), *test[1:]) if negated else test
        if (word := plain(test) or "").isalpha() and names.treatment(Tag(word.lower()), risu=False) != "text":
            test = (Tag(word.lower()),)
        return (self._apart(test)[0].strip().lower() in _FALSE) == negated

    def _card_text(self, name: str) -> str:
        text = "" if name in self._within else self._macros.texts[name]
        # Reading it costs time even where it comes to nothing, as a comment does.
        self._spend(len(text) + cost(text))
        self._within.append(name)
        expanded = self._text(parse(text))
        self._within.pop()
        return expanded

    def _from_table(self, name: str, key: str) -> str:
        table = self.state if name == "state" else self._macros.tables.get(name, {})
        if name == "state" and key in table:
            self._sources.append(key)
        return show_fact(table, key) if name == "fact" else disarm(show(table.get(key, "")))

    def _variable(self, key: str) -> str:
        return variables.READING["getvar"](self.state, key)

    def _roll(self, formula: str, steady: bool) -> str:
        dice = _DICE.fullmatch(formula.replace(" ", ""))
        if not dice:
            return ""
        draw, count = self._draw(steady), int(dice[1] or 1)
        self._spend(count)
        return str(sum(draw.randint(1, int(dice[2])) for _ in range(count)) + int(dice[3] or 0))

    def _draw(self, steady: bool = False) -> random.Random:
        stream = "pick" if steady else self._macros.turn
        if stream not in self._dice:
            self._dice[stream] = random.Random(ascii((self._macros.seed, stream, self._source)))
        return self._dice[stream]

    def _spend(self, characters: int) -> None:
        self._room -= characters
        if self._room < 0:
            raise self._refusal(f"macros expand to more than {limits.MACRO_GROWTH_CHARACTERS:,} characters, the limit")

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"{cause}, in the text that begins {self._source[:40]!r}")


def cost(text: str) -> int:
    """What its tags take of the limit on growth. Counted before parsing, it bounds the time too."""
    return 10 * (text.count("{{") + text.count("<"))


def _dedented(text: str) -> str:
    """Takes the first line's indent off every line, and trims both ends."""
    first = next((line for line in text.split("\n") if line.strip()), "")
    indent = len(first) - len(first.lstrip(" \t"))
    return "\n".join(line[min(indent, len(line) - len(line.lstrip(" \t"))) :] for line in text.split("\n")).strip()


def _as_written(nodes: Sequence[str | Tag], depth: int) -> str:
    def one(tag: Tag) -> str:
        return f"{{{{{_as_written(tag.written, depth - 1)}}}}}{_as_written(tag.body or (), depth - 1)}{tag.closed_by}"

    return "".join(each if isinstance(each, str) else one(each) if depth and each.written else "" for each in nodes)
