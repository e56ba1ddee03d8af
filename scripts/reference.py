"""Writes docs/commands.md and docs/settings.md from the code. Run it with .venv's Python."""

import inspect
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
from pydantic import TypeAdapter
from pydantic.fields import FieldInfo

from greenroom.frontends.cli.app import app
from greenroom.project.settings import CardSettings, Settings
from greenroom.project.settings.section import Section
from greenroom.scenario.loader import json_schema

DOCS = Path(__file__).parents[1] / "docs"
_NOTICE = "<!-- Written by scripts/reference.py. Change the code's help texts and docstrings, then run it. -->"

_COMMANDS = """\
# Commands

A command exits with 0 on success, 1 on a failed check or bad input, and 2 on bad usage. Each takes `--help`, and
`greenroom --version` prints the version. What you can type inside a chat is under [Chat](chat.md#commands).
"""
# An option that this many commands word alike is described once.
_COMMON = 6

_SETTINGS = """\
# Settings

Everything that a [project's](projects.md) `greenroom.toml` takes. The first of these wins: a flag, the environment,
`.env`, `greenroom.toml`, the card, the default. A variable has two underscores between table and key, as in
`GREENROOM_SENTIMENT__STEP=0.05`. [Other variables](projects.md#variables) hold keys and folders. A running server or
bot [takes up changes](operations.md#changing-settings-while-it-runs).
"""
_KINDS = {"string": "text", "integer": "whole number", "boolean": "`true`, `false`", "array": "list", "object": "table"}
_BOUNDS = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "to", "exclusiveMaximum": "below"}


def pages() -> dict[Path, str]:
    parts = {"commands.md": [_COMMANDS, *_commands()], "settings.md": [_SETTINGS, *_settings()]}
    written = {DOCS / name: "\n\n".join(map(str.strip, [_NOTICE, *each])) + "\n" for name, each in parts.items()}
    return written | {DOCS / "scenario.schema.json": json.dumps(json_schema(), indent=2) + "\n"}


def _table(*rows: Sequence[str]) -> str:
    heading, *body = (
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) + " |" for row in rows
    )
    return "\n".join([heading, "|---" * len(rows[0]) + "|", *body])


def _link(heading: str) -> str:
    anchor = "".join(sign for sign in heading.lower() if sign.isalnum() or sign in " -_").replace(" ", "-")
    return f"[`{heading}`](#{anchor})"


def _described(text: str | None, name: str) -> str:
    if not text:
        raise SystemExit(f"{name} needs a help text or a docstring.")
    return inspect.cleandoc(text)


def _commands() -> Iterator[str]:
    commands = dict(_runnable(typer.main.get_command(app), ""))
    rows = {name: [_row(each, name) for each in command.params] for name, command in commands.items()}
    common = [row for row, count in Counter(row for each in rows.values() for row in each).items() if count >= _COMMON]
    common = [row for row in common if row[0].startswith("`-")]
    summaries = {name: _described(command.help, name) for name, command in commands.items()}
    yield _table(
        ("Command", "Does"), *((_link(name), text.split(". ")[0].rstrip(".")) for name, text in summaries.items())
    )
    yield _table(("Many commands take", "Meaning"), *common)
    for name, command in commands.items():
        yield f"## {name}"
        yield f"`{' '.join(['greenroom', name, *map(_in_usage, command.params)])}`"
        yield summaries[name]
        if own := [row for row in rows[name] if row not in common]:
            yield _table(("Takes", "Meaning"), *own)


def _runnable(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for word, command in group.commands.items():
        is_group = hasattr(command, "commands")
        if not is_group or command.invoke_without_command:
            yield prefix + word, command
        if is_group:
            yield from _runnable(command, f"{prefix}{word} ")


def _spelling(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return value + ("..." if parameter.nargs == -1 else "")
    return max(parameter.opts, key=len) + ("" if parameter.is_flag else f" {value}")


def _in_usage(parameter: Any) -> str:
    return _spelling(parameter) if parameter.required else f"[{_spelling(parameter)}]"


def _row(parameter: Any, command: str) -> tuple[str, str]:
    meaning = _described(parameter.help, f"{parameter.name} of `{command}`")
    if isinstance(parameter.default, str | int) and parameter.default and "Default" not in meaning:
        meaning += f" Default: `{parameter.default}`."
    short = [f"`{each}`, " for each in parameter.opts if each.startswith("-") and not each.startswith("--")]
    return f"{''.join(short)}`{_spelling(parameter)}`", meaning


def _settings() -> Iterator[str]:
    seen: dict[type[Section], str] = {}
    fields = Settings.model_fields
    top = [(_heading("", name, field), field) for name, field in fields.items() if _section_in(field.annotation)]
    yield "Above the first table:"
    yield _table(
        ("Setting", "Takes", "Meaning"),
        *(
            (f"`{name}`", _values(field), _described(field.description, name))
            for name, field in fields.items()
            if not _section_in(field.annotation)
        ),
    )
    yield _table(
        ("Table", "Holds"), *((_link(f"[{path}]"), _described(field.description, path)) for path, field in top)
    )
    for path, field in top:
        yield from _section(path, field, seen)
    yield "## In a card"
    names = ", ".join(f"`{name}`" for name in CardSettings.model_fields)
    yield "A card's `extensions.greenroom` takes a tree as `scenario`, but never a path, provider or address, and:"
    yield f"{names}."


def _section(path: str, field: FieldInfo, seen: dict[type[Section], str]) -> Iterator[str]:
    """A table's settings, and then the tables in it. A shape that comes again is linked, and not repeated."""
    section = _section_in(field.annotation)
    assert section
    seen[section] = path
    yield f"## `[{path}]`"
    yield _described(field.description, path)
    inherited = next((base for base in section.__mro__[1:] if base in seen), Section)
    if inherited is not Section:
        yield f"It also takes the settings of {_link(f'[{seen[inherited]}]')}."
    rows, inner = [], []
    for name, each in section.model_fields.items():
        if name in inherited.model_fields:
            continue
        meaning = _described(each.description, f"{path}.{name}")
        if table := _section_in(each.annotation):
            if table not in seen:
                seen[table] = _heading(f"{path}.", name, each)
                inner.append((seen[table], each))
            rows.append((f"`{name}`", f"As {_link(f'[{seen[table]}]')}", "", meaning))
        else:
            rows.append((f"`{name}`", _values(each), _default(each), meaning))
    yield _table(("Setting", "Takes", "Default", "Meaning"), *rows)
    for heading, each in inner:
        yield from _section(heading, each, seen)


def _heading(prefix: str, name: str, field: FieldInfo) -> str:
    return prefix + name + (".NAME" if get_origin(field.annotation) is dict else "")


def _section_in(annotation: Any) -> type[Section] | None:
    if inspect.isclass(annotation) and not get_origin(annotation) and issubclass(annotation, Section):
        return annotation
    inside = () if get_origin(annotation) is Literal else get_args(annotation)
    return next(filter(None, map(_section_in, inside)), None)


def _values(field: FieldInfo) -> str:
    schema = TypeAdapter(field.rebuild_annotation()).json_schema()
    schema |= schema.get("anyOf", [{}])[0]
    if "enum" in schema:
        return ", ".join(f"`{json.dumps(choice)}`" for choice in schema["enum"])
    bounds = [f"{word} {schema[key]:,.15g}" for key, word in _BOUNDS.items() if key in schema]
    return " ".join([_KINDS.get(schema["type"], schema["type"]), *bounds])


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if value in (None, "", (), {}) else f"`{json.dumps(value, ensure_ascii=False)}`"


if __name__ == "__main__":
    for file, text in pages().items():
        file.write_text(text, encoding="utf-8", newline="\n")
