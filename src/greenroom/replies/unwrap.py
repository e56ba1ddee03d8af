"""Finds the JSON in a reply, and gives its speech and commands. Prose and real code pass through."""

import math
import re
from collections.abc import Collection, Sequence
from functools import cached_property

from greenroom.models.output import Match, Step, any_of, pattern
from greenroom.replies.actions.spec import EMOTE, EMOTE_IDS, LONE_VALUE, fold
from greenroom.replies.loose_json import GAP, QUOTED_KEY, REPLY_KEY, LooseJsonScanner
from greenroom.types import Json, JsonObject

_COMMAND_KEYS = ("command", "commands", "action", "actions")
_NAME_KEYS = ("type", "name", "action", "command")
_ARGUMENT_KEYS = ("parameters", "params", "arguments", "args")
# OpenLife's keys, in the order in which it applies them.
_FLAT_KEYS = {"emote": EMOTE, "followplayer": "follow", "drop": "drop", "makeitem": "make"}
_FLAT_PARAMETERS = {"emote": "emote", "makeitem": "item"}
_NOTHING = ("", "none", "null", "false", "no", "nothing", "n/a", "noaction")
_CALL = re.compile(r"([\w-]++)[ :(]++([^()]*+)\)?")

# Spoken only where there is no `text`: they could also be an action's parameters.
_OTHER_SPEECH_KEYS = ("speech", "say", "dialogue", "reply", "response", "answer")
# These are common in real data too, so they do not mark an object as a reply.
_LAST_RESORT_KEYS = ("message", "content")
_REASONING_KEYS = ("thought", "thoughts", "thinking", "think", "reasoning")

_FENCE = rf"(?P<fence>`{{1,4}})[ ]?(?:json[5c]?|javascript|js)?{GAP}"
# `{action: draws her sword}` is role-play, so a bare key counts only before something shaped like a value.
_BARE_KEY = rf"""["']?(?:text["']?{GAP}[:=：]|{REPLY_KEY}["']?{GAP}[:=：]{GAP}(?:["'{{\[]|\w{{1,60}}{GAP}[,}}]))"""
_FIRST_KEY = (
    rf'(?://[^\n]{{0,200}}\n{GAP})?(?:{QUOTED_KEY}{GAP}[:=：]|\\?"text\\?"'
    rf"|(?:\w{{1,30}}[ ]?:[^{{}}]{{1,80}},{GAP})?{_BARE_KEY})"
)
_OPENING = rf'(?P<wrapper>(?:{_FENCE}|")?(?:[\[{{]{GAP})?\{{){GAP}{_FIRST_KEY}'
_OBJECT = pattern(_OPENING)
_BRACELESS = pattern(
    rf"""(?P<wrapper>(?:{_FENCE})?)["'](?:text["'][ ]?:|{REPLY_KEY}["'][ ]?:{GAP}(?:["'{{\[]|true|false|null))"""
)
# Plain speech that ends as if it had been the value of `text`.
_LATE_COMMAND = pattern(rf'(?P<wrapper>(?:",{GAP})?)"commands?":{GAP}(?:[{{\[]|null)')
_BRACELESS_START = pattern(r"(?P<wrapper>)text:")
_EMPTY = pattern(rf"(?:{_FENCE})?(?:\{{{GAP}\}}|\[{GAP}\])(?:{GAP}`{{1,4}})?")
_CLOSER = pattern(rf"{GAP}[\]}}]|,")
_CLOSING_FENCE = pattern(rf"{GAP}`{{1,4}}")
_MORE_OF_THE_SENTENCE = pattern(r"[ ]{0,4}[^\s]")
_CODE_FENCE = pattern(r"`{3,12}")
_PROSE = pattern(r'[^{\[`"\n]+')
_CODE = pattern(r"[^`]+")

# What an assistant says before its JSON. It is held for as long as it could be that, and no longer.
_ASSENT = r"(?:sure(?: thing)?|ok(?:ay)?|certainly|of course|alright|absolutely|understood|got it)[,.!:]{0,3}\s{0,4}"
_PRESENTING = (
    r"(?:here(?:['’]s| is| are| you go| it is|:)|below is|(?:this is )?(?:my|the) (?:json|reply|response|answer)"
    r"|i(?:['’]ll| will) (?:reply|respond|answer)|let me (?:reply|respond)"
    r"|(?:as \w{1,30}, )?i(?:['’]d| would) (?:say|reply|respond)|in (?:json|response))[^\n{`.!?]{0,80}[.!]?"
)
_LABELS = ("json", "output", "reply", "response", "answer", "assistant", "action", "actions", "command", "commands")
# A code fence with this many keys, and none of a reply's, holds real code.
_KEYS_BEFORE_CODE = 12
_REMEMBERED = 2000


class CommandFinder:
    def __init__(self, action_types: Collection[str]) -> None:
        self._action_types, self.expects_commands = action_types, bool(action_types)

    @cached_property
    def _types(self) -> dict[str, str]:
        return {fold(name): name for name in self._action_types}

    def concerns(self, key: str, value: Json) -> bool:
        """Whether this member shows that its object is meant for the engine, even if it asks for nothing."""
        return fold(key) in (*_COMMAND_KEYS, *_FLAT_KEYS, *self._types) or self._names_action(key, value)

    def find(self, members: JsonObject) -> list[JsonObject]:
        """The commands among a reply's members, its speech aside."""
        if any(self._names_action(key, value) for key, value in members.items()):
            # The reply is itself a command, with its parameters beside its name.
            beside = {key: value for key, value in members.items() if not self._holds_commands(key, value)}
            commands = self._from_object(beside)
            members = {key: value for key, value in members.items() if not self._names_action(key, value)}
        else:
            commands = []
        named = {fold(command["type"]) for command in commands}
        for key, value in members.items():
            if fold(key) in _COMMAND_KEYS:
                commands += self._from_value(value)
        named |= {fold(command["type"]) for command in commands}
        return commands + [command for command in self._from_keys(members) if fold(command["type"]) not in named]

    def _names_action(self, key: str, value: Json) -> bool:
        return fold(key) in _NAME_KEYS and isinstance(value, str) and fold(value) in (*self._types, fold(EMOTE))

    def _holds_commands(self, key: str, value: Json) -> bool:
        return fold(key) in _COMMAND_KEYS and not self._names_action(key, value)

    def _from_value(self, value: Json) -> list[JsonObject]:
        if isinstance(value, list):
            return [command for item in value for command in self._from_value(item)]
        if isinstance(value, dict):
            return self._from_object(value)
        if not isinstance(value, str) or _is_nothing(value):
            return []
        call = _CALL.fullmatch(value.strip())
        if call and fold(call[1]) in (*self._types, *_FLAT_KEYS):
            return [self._command(call[1], {LONE_VALUE: call[2].strip(" \"'")} if call[2] else {})]
        return [self._command(value.strip(), {})]

    def _from_object(self, members: JsonObject) -> list[JsonObject]:
        candidates = [key for name in _NAME_KEYS for key in members if fold(key) == name]
        candidates.sort(key=lambda key: not self._names_action(key, members[key]))
        if not candidates:
            known = any(self.concerns(key, value) for key, value in members.items())
            return self._from_keys(members) if known or not members else [{"type": "", **members}]
        name = members[candidates[0]]
        if not isinstance(name, str) or _is_nothing(name):
            return self._from_value(name)
        parameters = {}
        for key, value in members.items():
            if fold(key) in _ARGUMENT_KEYS and isinstance(value, dict):
                parameters.update(value)
            elif key != candidates[0]:
                parameters[key] = value
        return [self._command(name.strip(), parameters)]

    def _from_keys(self, members: JsonObject) -> list[JsonObject]:
        """Commands whose name is the key: `"emote": "happy"`, `"drop": true`, `"give": {"item": "key"}`."""
        folded = {fold(key): value for key, value in members.items()}
        commands = []
        for key in {**_FLAT_KEYS, **self._types}:
            value = folded.get(key)
            if _is_nothing(value):
                continue
            if isinstance(value, dict):
                commands.append(self._command(key, value))
            elif value is True or (isinstance(value, str) and fold(value) in ("true", "yes")):
                commands.append(self._command(key, {}))
            elif value != 0 or key not in ("followplayer", "drop", "follow"):
                commands.append(self._command(key, {_FLAT_PARAMETERS.get(key, LONE_VALUE): value}))
        return commands

    def _command(self, name: str, parameters: JsonObject) -> JsonObject:
        parameters = {key: value for key, value in parameters.items() if fold(key) != "type"}
        if fold(name) not in self._types and fold(name) in map(fold, EMOTE_IDS):
            return {"type": EMOTE, "emote": name}
        return {"type": self._types.get(fold(name)) or _FLAT_KEYS.get(fold(name), name), **parameters}


def _is_nothing(value: Json) -> bool:
    return value is None or value is False or (isinstance(value, str) and fold(value) in _NOTHING)


class _RealCodeError(Exception):
    """Stops the reading of an object at whatever depth it has reached."""


class Unwrapper(LooseJsonScanner):
    def __init__(self, finder: CommandFinder, names: Sequence[str] = (), nested: bool = False) -> None:
        """A `nested` one reads the value of `text`, where a small model may start its JSON all over again."""
        super().__init__()
        self.commands: list[JsonObject] = []
        self.reasoning: list[str] = []
        self._finder, self._nested = finder, nested
        self._names = names
        label = rf"(?:\*\*)?{any_of([*_LABELS, *names])}(?:\*\*)?:(?:\*\*)?|json"
        self._lead_in = pattern(rf"(?P<lead>(?:{_ASSENT}){{0,2}}(?:{_PRESENTING}|{label})?\s{{0,8}}){_OPENING}")
        self._said = ""
        self._keys_left = math.inf
        # Once JSON has given the speech, prose after it is the model's own remark.
        self._answered = False
        self._remarked = False

    @cached_property
    def _speech_keys(self) -> tuple[str, ...]:
        return *_OTHER_SPEECH_KEYS, *map(fold, self._names)

    def parse(self) -> Step[None]:
        line_start = True
        while char := (yield from self.peek()):
            if char.isspace():
                line_start |= char == "\n"
                self._say_prose(self.take())
                continue
            if opening := (yield from self._find_opening(char, line_start)):
                yield from self._read_json(opening)
            elif char in "{[`" and (yield from self._skip_fragment()):
                pass
            elif char == "`" and (fence := (yield from self.accept(_CODE_FENCE))):
                self._say_prose(fence[0])
                yield from self._pass_code(fence[0])
            else:
                self._say_prose(self.take_run(_PROSE))
            line_start = False

    def _find_opening(self, char: str, line_start: bool) -> "Step[Match | None]":
        candidates = [_OBJECT] if char in "{[`" else [_LATE_COMMAND] if char == '"' else []
        if line_start:
            candidates += [_BRACELESS] if self._nested else [_BRACELESS, self._lead_in]
            candidates += [] if self._said or self._nested else [_BRACELESS_START]
        for candidate in candidates:
            if found := (yield from self.match(candidate)):
                return found
        return None

    def _skip_fragment(self) -> Step[bool]:
        """Drops JSON that is empty, or that ended before its first key did."""
        rest = self.ends_inside(_OBJECT)
        if rest and (not self._said or self.cut or '{"' in "".join(rest.split())):
            return bool(self.take(len(rest)))
        return not self._said and bool((yield from self.accept(_EMPTY)))

    def _pass_code(self, fence: str) -> Step[None]:
        while char := (yield from self.peek()):
            if char == "`" and (found := (yield from self.accept(_CODE_FENCE))):
                self._say_prose(found[0])
                if len(found[0]) >= len(fence):
                    return
            else:
                self._say_prose(self.take_run(_CODE))

    def _read_json(self, opening: Match) -> Step[None]:
        lead_in = self.take(len(opening.groupdict().get("lead") or ""))
        fence = opening.groupdict().get("fence") or ""
        # JSON with none of a reply's keys may be something that the character is showing.
        shown = bool(self._said or (fence and (lead_in or self._nested or not self._finder.expects_commands)))
        self._keys_left = _KEYS_BEFORE_CODE if shown and len(fence) >= 3 else math.inf
        raw = self.recording = []
        self.take(len(opening["wrapper"]))
        try:
            members, has_text = yield from self._read_members()
        except _RealCodeError:
            members, has_text = {}, False
        self.recording = None
        if shown and not has_text and not any(self._is_reply_key(*member) for member in members.items()):
            if fence or (not self.truncated and (yield from self.match(_MORE_OF_THE_SENTENCE))):
                self._say_prose(lead_in + "".join(raw))
                if len(fence) >= 3:
                    yield from self._pass_code(fence)
                return
        elif not has_text:
            self._speak_instead(members, lead_in)
        self.reasoning += [str(value) for key, value in members.items() if fold(key) in _REASONING_KEYS and value]
        if not self.truncated:
            self.commands += self._finder.find(members)
        while (yield from self.accept(_CLOSER)):
            pass
        if fence or self._answered:
            yield from self.accept(_CLOSING_FENCE)
        elif opening["wrapper"].startswith('"{') and (yield from self.peek()) == '"':
            self.take()
        while self._said.endswith(" ") and (yield from self.peek()) == " ":
            self.take()

    def next_key(self) -> Step[str | None]:
        self._keys_left -= 1
        if self._keys_left < 0:
            raise _RealCodeError
        return (yield from super().next_key())

    def _read_members(self, depth: int = 0) -> Step[tuple[JsonObject, bool]]:
        """Speaks `text` as it arrives, and returns the other members."""
        members: JsonObject = {}
        has_text = False
        while (key := (yield from self.next_key())) is not None:
            if fold(key) == "text" or self._is_reply_key(key, None):
                self._keys_left = math.inf
            if depth < 2 and fold(key) in ("text", *self._speech_keys) and (yield from self.peek()) == "{":
                self.take()
                inner, inner_has_text = yield from self._read_members(depth + 1)
                members.update(inner)
                has_text |= inner_has_text
            elif fold(key) == "text":
                has_text = True
                yield from self._speak_text()
            else:
                members[key] = yield from self.read_value()
        return members, has_text

    def _is_reply_key(self, key: str, value: Json) -> bool:
        return fold(key) in (*self._speech_keys, *_REASONING_KEYS) or self._finder.concerns(key, value)

    def _speak_text(self) -> Step[None]:
        speech = _Unrepeated(self._said)
        inner = None if self._nested else Unwrapper(self._finder, nested=True)
        silenced = self._remarked
        spoke = False

        def say(text: str) -> None:
            nonlocal spoke
            spoke |= bool(text.strip())
            if not silenced:
                self._say(speech.feed(text))

        yield from self.read_speech(lambda text: say(inner.feed(text) if inner else text))
        if inner:
            say(inner.finish(cut=self.truncated))
            self.commands += inner.commands if inner._answered and not self.truncated else []
        self._answered |= spoke

    def _speak_instead(self, members: JsonObject, lead_in: str) -> None:
        """Finds the speech of an object that has no `text`."""
        folded = {fold(key): value for key, value in members.items()}
        candidates = [folded.get(key) for key in (*self._speech_keys, *_LAST_RESORT_KEYS)]
        if not self.closed and isinstance(folded.get("command"), dict):
            # With its own closing brace forgotten, the command took in the member after it.
            candidates.append(folded["command"].pop("text", None))
        speech = next((candidate for candidate in candidates if isinstance(candidate, str)), "")
        if speech.strip() and not self._answered:
            self._say(_Unrepeated(self._said).feed(speech))
            self._answered = True
        elif not lead_in.rstrip("* \n").lower().endswith((":", "json")):
            self._say_prose(lead_in)

    def _say_prose(self, text: str) -> None:
        if self._answered:
            self._remarked |= bool(text.strip())
        else:
            self._say(text)

    def _say(self, text: str) -> None:
        self._said = (self._said + text if self._said else text.lstrip())[-_REMEMBERED:]
        self.emit(text)


class _Unrepeated:
    """Holds speech while it only repeats what was said: models often write their line, then the same line as JSON."""

    def __init__(self, said: str) -> None:
        self._said = said
        self._held: str | None = "" if said else None

    def feed(self, text: str) -> str:
        if self._held is None:
            return text
        self._held += text
        if self._held in self._said:
            return ""
        text, self._held = self._held, None
        return text if self._said[-1].isspace() else " " + text
