"""Lists the public surface of the code as it is now: one fact a line, as `SUBJECT: FACT`."""

import json
import re
from pathlib import Path

import typer
from surface.python_names import PythonNames, exported
from surface.routes import routes
from surface.schemas import Schemas

import greenroom
from greenroom.errors import UnauthorizedError
from greenroom.frontends.cli.app import app
from greenroom.frontends.discord.commands import anyone, challenge, characters, server
from greenroom.frontends.http import errors
from greenroom.project import prompts
from greenroom.project.settings import Settings
from greenroom.project.settings.models import PROVIDERS, RoleSettings
from greenroom.testing import ScriptedModel

from support.projects import write_project

SOURCE = Path(greenroom.__file__).parent
_VARIABLE = re.compile(r"""(?:environment|environ)\.get\("([A-Z_]+)"|"(GREENROOM_[A-Z]+(?:_[A-Z]+)*)\"""")
_EMOTING = {"text": "Mind the step.", "command": {"type": "doEmote", "emote": "happy"}}


def open_sample(folder):
    project = write_project(folder, "", characters=["odile"])
    return greenroom.open(project, models={"default": ScriptedModel(_EMOTING)}, background=False)


async def surface(engine):
    parts = {
        "command": dict(_commands(typer.main.get_command(app), "greenroom")),
        "discord": dict(_slash_commands()),
        "error": dict(_error_codes()),
        "http": await routes(engine),
        "metric": dict(
            re.findall(r"^# TYPE (greenroom_\w+?(?<!_created)) (\w+)$", await engine.metrics(), re.MULTILINE)
        ),
        "prompt": dict(_prompts()),
        "python": PythonNames(engine).facts,
        "setting": dict(_settings()),
        "variable": dict.fromkeys(_variables(), "read"),
    }
    return {f"{part} {subject}": fact for part, facts in parts.items() for subject, fact in facts.items()}


def _commands(command, name):
    yield name, "command"
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for each in command.params:
        many = each.multiple or each.nargs == -1
        kind = "flag" if getattr(each, "is_flag", False) else "values" if many else "value"
        default = "" if each.default is None or each.default is False else f" = {json.dumps(each.default, default=str)}"
        # An argument goes by its place, and its name is only shown.
        for spelling in [f"#{arguments.index(each) + 1}"] if each in arguments else [*each.opts, *each.secondary_opts]:
            yield f"{name} {spelling}", f"{'required, ' * each.required}{kind}{default}"
    for word, each in getattr(command, "commands", {}).items():
        if not each.hidden:
            yield from _commands(each, f"{name} {word}")


def _slash_commands():
    for top in (command for part in (anyone, challenge, characters, server) for command in part.commands()):
        for command in getattr(top, "commands", [top]):
            yield f"/{command.qualified_name}", "command"
            for each in command.parameters:
                yield f"/{command.qualified_name} {each.name}", f"{'required, ' * each.required}{each.type.name}"


def _error_codes():
    kinds = [each for each in exported().values() if isinstance(each, type) and issubclass(each, Exception)]
    for kind in (*kinds, UnauthorizedError, errors.StoppingError):
        yield kind.code, f"HTTP {errors.status_of(kind)}"
    for error in (errors.HTTPException(405), errors.HTTPException(413)):
        yield errors.failure(error).code, f"HTTP {error.status_code}"
    yield errors.INTERNAL.code, f"HTTP {errors.INTERNAL.status}"


def _prompts():
    for name, slots in prompts.Prompts().slots.items():
        yield f"{name}.md", "file"
        for slot in slots:
            yield f"{name}.md {{{slot}}}", "placeholder"


def _settings():
    schema = Settings.model_json_schema()
    schemas = Schemas(schema["$defs"], shared={RoleSettings.__name__: "ROLE"})
    yield from schemas.fields(schema)
    yield from schemas.fields(schema["$defs"][RoleSettings.__name__], "ROLE")
    # A schema leaves out the defaults that a function makes.
    for name, channel in Settings().scenes.channels.items():
        yield f"scenes.channels.{name}", f"object = {json.dumps(channel.model_dump())}"


def _variables():
    for file in SOURCE.rglob("*.py"):
        yield from ("".join(found) for found in _VARIABLE.findall(file.read_text(encoding="utf-8")))
    for usual in PROVIDERS.values():
        yield from filter(None, [usual.url_variable, *usual.key_variables])
