"""Reads JSON as models write it, while it arrives.

Repair libraries need the whole text, and complete a cut-off value without saying so. Speech has to stream, and an
action with half a value must not run.
"""

import json
import math
from collections.abc import Callable

from greenroom import limits
from greenroom.models.output import Pattern, Scanner, Step, pattern
from greenroom.project.files import storable
from greenroom.types import Json, JsonObject

GAP = r"\s{0,200}"
QUOTED_KEY = r"""(?:"(?:[^"\\\n]|\\.){0,100}"|'[^'\n]{1,60}'|“[^”\n]{1,60}”)"""
# Only these are trusted without quotes where a word and a colon could also be speech.
REPLY_KEY = r"(?:text|commands?|actions?|emote|follow_?player|drop|make_?item)"
_COMMENT = r"(?://[^\n]{0,200}\n|/\*[^*]{0,200}\*/)"
_CLOSING_QUOTES = {'"': '"', "'": "'", "“": "”"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "", "f": "", "/": "/", "\\": "\\", '"': '"', "'": "'", "\n": "\n"}
_WORDS = {"true": True, "false": False, "null": None, "none": None, "nil": None, "undefined": None, "": None}

_KEY = pattern(rf"""(?:({QUOTED_KEY})|["']?(\w[\w-]{{0,60}})["']?){GAP}[:=：]""")
_SKIPPED = pattern(_COMMENT)
_ABANDONED = pattern(r"```|\n\n[\p{L}*]")
_MEMBER_END = (
    rf"{GAP}(?:\}}|```|{_COMMENT}|(?:[\"']\w{{1,60}}[\"']|{REPLY_KEY}){GAP}:"
    rf"|[,;]{{1,3}}{GAP}(?:\}}|```|{_COMMENT}|(?:{QUOTED_KEY}|{REPLY_KEY}){GAP}:))"
)
_BARE_MEMBER = r"[,\s]{1,200}\w{1,60}: ?(?:[\"'\[{\d]|true|false|null)"
_AFTER_QUOTATION = pattern(rf".{_MEMBER_END}")
_AFTER_SPEECH = pattern(rf".(?:{_MEMBER_END}|{_BARE_MEMBER})")
_AFTER_VALUE = pattern(rf".(?:{_MEMBER_END}|{_BARE_MEMBER}|{GAP}(?:\]|,{GAP}\w{{1,60}}{GAP}:))")
_AFTER_ITEM = pattern(rf".{GAP}[,\]}}]")
_AFTER_BARE_SPEECH = pattern(rf"\}}|[,\n]{GAP}(?:{QUOTED_KEY}|{REPLY_KEY}){GAP}:")
_FORGOTTEN_QUOTE = pattern(rf""",{GAP}["']{REPLY_KEY}["']{GAP}:""")
# It can never match, but text that ends inside it is all closing brackets.
_LAST_BRACES = pattern(r"\}[\s}`]{0,20}\0")
_UNICODE_ESCAPE = pattern(r"\\u([0-9a-f]{4})")
_NO_SPEECH = pattern(r"(?:null|none|undefined|false)[ ]{0,20}[,}\n]")
_NUMBER = pattern(r"-?(?:0|[1-9][0-9]{0,300})(?:\.[0-9]{1,30})?(?:e[-+]?[0-9]{1,3})?")
_IN_STRING = pattern(r"""[^"'”\\,}\n]+""")


class LooseJsonScanner(Scanner):
    # Set when the text ends inside a value, or before one.
    truncated = False
    # Whether the last object to end had its closing brace.
    closed = False

    def next_key(self) -> Step[str | None]:
        """Moves to the value of the object's next member, or past the object's end."""
        strays = 0
        while char := (yield from self.peek()):
            if char in "`\n" and (yield from self.match(_ABANDONED)):
                break
            if char == "/" and (yield from self.accept(_SKIPPED)):
                continue
            if char.isalnum() or char in _CLOSING_QUOTES:
                if key := (yield from self.accept(_KEY)):
                    yield from self._skip_space()
                    return key[2] or _unquote(key[1])
                if rest := self.ends_inside(_KEY):
                    self.truncated = True
                    self.take(len(rest))
                    break
            self.take()
            strays += (char == "{") - (char == "}")
            if strays < 0:
                break
        self.closed = strays < 0
        return None

    def read_value(self, depth: int = 0, in_list: bool = False) -> Step[Json]:
        char = yield from self.peek()
        if char in _CLOSING_QUOTES:
            parts: list[str] = []
            yield from self._read_string(parts.append, _AFTER_ITEM if in_list else _AFTER_VALUE)
            return storable("".join(parts))
        if char == "{" and depth < limits.REPLY_JSON_DEPTH:
            return (yield from self._read_object(depth + 1))
        if char == "[" and depth < limits.REPLY_JSON_DEPTH:
            return (yield from self._read_list(depth + 1))
        return (yield from self._read_word())

    def read_speech(self, say: Callable[[str], None]) -> Step[None]:
        """Reads a value that is to be spoken, and hands it over as it comes."""
        char = yield from self.peek()
        if char in _CLOSING_QUOTES:
            yield from self._read_string(say, _AFTER_SPEECH)
        elif char in ("[", "{"):
            value = yield from self.read_value()
            say(" ".join(item for item in value if isinstance(item, str)) if isinstance(value, list) else "")
        elif not ((yield from self.match(_NO_SPEECH)) or self.ends_inside(_NO_SPEECH)):
            while (yield from self.peek()) and not (yield from self._is_at(_AFTER_BARE_SPEECH)):
                say(self.take_run(_IN_STRING))

    def _read_object(self, depth: int) -> Step[JsonObject]:
        self.take()
        members: JsonObject = {}
        while (key := (yield from self.next_key())) is not None:
            members[key] = yield from self.read_value(depth)
        return members

    def _read_list(self, depth: int) -> Step[list[Json]]:
        self.take()
        items = []
        while (char := (yield from self.peek())) not in ("", "]", "}", "`"):
            if char.isspace() or char == ",":
                self.take()
            else:
                items.append((yield from self.read_value(depth, in_list=True)))
        if char == "]":
            self.take()
        return items

    def _read_word(self) -> Step[Json]:
        letters: list[str] = []
        while (char := (yield from self.peek())) and char not in ",}]\n`":
            if char == "/" and (yield from self.match(_SKIPPED)) and letters:
                break
            letters.append(self.take())
        word = "".join(letters).strip()
        # 10 may have been on its way to 100, but true is whole.
        self.truncated |= not char and not (word and word.lower() in _WORDS)
        if _NUMBER.fullmatch(word) and math.isfinite(float(word)):
            return json.loads(word)
        return _WORDS.get(word.lower(), word)

    def _read_string(self, add: Callable[[str], None], ending: Pattern) -> Step[None]:
        """A quote ends the string only if what follows could follow a value: models forget to escape the others."""
        quote = _CLOSING_QUOTES[self.take()]
        quoting = False
        while char := (yield from self.peek()):
            if char == "\\":
                add((yield from self._read_escape()))
            elif char == quote:
                ends = yield from self._is_at(_AFTER_QUOTATION if quoting and ending is _AFTER_SPEECH else ending)
                if ends or (not quoting and (yield from self.peek(1)) == "\n"):
                    self.take()
                    return
                quoting = not quoting
                add(self.take())
            elif char == "," and quote == '"' and (yield from self.match(_FORGOTTEN_QUOTE)):
                return
            elif char == "}" and (yield from self._is_at(_LAST_BRACES)):
                break
            else:
                add(self.take_run(_IN_STRING))
        self.truncated = True

    def _read_escape(self) -> Step[str]:
        if code := (yield from self.accept(_UNICODE_ESCAPE)):
            return chr(int(code[1], 16))
        if rest := self.ends_inside(_UNICODE_ESCAPE):
            self.take(len(rest))
            return ""
        escape = self.take(2)
        return _ESCAPES.get(escape[1], escape)

    def _is_at(self, expected: Pattern) -> Step[bool]:
        return bool((yield from self.match(expected)) or self.ends_inside(expected))

    def _skip_space(self) -> Step[None]:
        while (char := (yield from self.peek())).isspace() or char == "/":
            if char != "/":
                self.take()
            elif not (yield from self.accept(_SKIPPED)):
                return


def _unquote(key: str) -> str:
    try:
        return storable(json.loads(key))
    except ValueError:
        return key[1:-1]
