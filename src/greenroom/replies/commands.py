"""Brings the many ways that models write a command to one: `{"type": NAME, PARAMETER: VALUE}`."""

import re
from collections.abc import Collection

from greenroom.replies.actions.builtin import EMOTE_IDS
from greenroom.replies.actions.spec import EMOTE, LONE_VALUE, fold
from greenroom.types import Json, JsonObject

_COMMAND_KEYS = ("command", "commands", "action", "actions")
_NAME_KEYS = ("type", "name", "action", "command")
_ARGUMENT_KEYS = ("parameters", "params", "arguments", "args")
# OpenLife's keys, in the order in which it applies them.
_FLAT_KEYS = {"emote": EMOTE, "followplayer": "follow", "drop": "drop", "makeitem": "make"}
_FLAT_PARAMETERS = {"emote": "emote", "makeitem": "item"}
_NOTHING = ("", "none", "null", "false", "no", "nothing", "n/a", "noaction")
_CALL = re.compile(r"([\w-]++)[ :(]++([^()]*+)\)?")


class CommandFinder:
    def __init__(self, action_types: Collection[str]) -> None:
        self._types = {fold(name): name for name in action_types}
        self.expects_commands = bool(action_types)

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
