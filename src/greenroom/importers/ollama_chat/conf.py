"""mod-ollama-chat's conf file: `OllamaChat.Key = value`, one a line."""

import re
from collections.abc import Mapping
from pathlib import Path

from greenroom import limits
from greenroom.errors import InputError
from greenroom.project.files import read_text, storable

SETTING = re.compile(r"^[ \t]*OllamaChat\.[\w.]+[ \t]*=", re.MULTILINE)


def read_conf(path: Path) -> dict[str, str]:
    """Values are as they were written, quotes and escapes included. As in AzerothCore, a key's first line counts."""
    text, settings = storable(read_text(path, limits.SETTINGS_BYTES)), dict[str, str]()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line and line[0] not in "#[":
            key, equals, value = line.partition("=")
            if not equals:
                raise InputError("this line is neither 'Key = value' nor a # comment.", path, number)
            settings.setdefault(key.strip(), value.strip())
    if not any(key.startswith("OllamaChat.") for key in settings):
        raise InputError("there is no 'OllamaChat.' setting in this file.", path)
    return settings


def with_settings(conf: bytes, settings: Mapping[str, str]) -> bytes:
    """The file with these settings in force. The lines that they replace stay as comments, and the rest byte for byte.

    Adding lines would not do: of two with one key, older versions of AzerothCore take the last, and newer the first.
    """
    newline, waiting, lines = "\r\n" if b"\r\n" in conf else "\n", dict(settings), []
    for line in (each.decode("latin-1") for each in conf.splitlines()):
        key, _, value = map(str.strip, line.partition("="))
        if key not in settings or waiting.get(key) == value:
            lines.append(line)
        else:
            lines += [f"# {line}", *([f"{key} = {waiting[key]}"] if key in waiting else [])]
        waiting.pop(key, None)
    lines += [f"{key} = {value}" for key, value in waiting.items()]
    return "".join(line + newline for line in lines).encode("latin-1")
