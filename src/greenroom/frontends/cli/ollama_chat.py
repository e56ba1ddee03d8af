"""`greenroom mod-ollama-chat`."""

from itertools import count
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlsplit

import typer

import greenroom
from greenroom.errors import InputError
from greenroom.frontends.cli.common import JsonOption, ProjectOption, WorldOption, with_engine
from greenroom.frontends.cli.output import complain, print_json, say


def mod_ollama_chat(
    conf: Annotated[
        Path | None,
        typer.Argument(metavar="CONF", help="The module's conf file, to put the lines in. Default: print them."),
    ] = None,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="Where the realm reaches the server. Default: as [server] says."),
    ] = None,
    world: WorldOption = "default",
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Connect AzerothCore's mod-ollama-chat. This makes its token and its conf lines."""
    from greenroom.frontends.addresses import own_address
    from greenroom.frontends.ollama_chat.templates import conf_settings
    from greenroom.importers.ollama_chat.conf import with_settings

    # All that can be refused comes before the token is made.
    given = url and _checked_url(url)
    before = _read_conf(conf) if conf else b""

    async def connect(engine: "greenroom.Engine") -> tuple[str, str, str]:
        address = _with_port(given or own_address(engine.project.settings.server, "--url"))
        name = await _unused_name(engine)
        return address, name, await engine.tokens.create(name, worlds=[world])

    address, name, token = with_engine(project, connect)
    settings = conf_settings(address, token, world)
    written = conf and _write_conf(conf, with_settings(before, settings))
    if json:
        print_json({"name": name, "token": token, "world": world, "settings": settings})
    elif written:
        say(f"Changed {conf}; the old lines are now comments. Its token is called {name}.")
        say("Run `greenroom serve`, and then `.ollama reload` in the game.")
    else:
        print("# Put these in mod_ollama_chat.conf, in place of the lines with the same keys. Keep them secret.")
        print(*(f"{key} = {value}" for key, value in settings.items()), sep="\n")


def _checked_url(url: str) -> str:
    from greenroom.project.settings.models import check_url

    try:
        return quote(check_url(url), safe=":/[]%")
    except ValueError:
        raise typer.BadParameter("--url should be an address such as http://192.168.1.20:8700.") from None


def _with_port(address: str) -> str:
    """The module's parser takes a missing port for 11434, and ends the host at the first colon."""
    url = urlsplit(address)
    if ":" in (url.hostname or ""):
        raise InputError("mod-ollama-chat cannot read an IPv6 address. Give --url an IPv4 address or a host's name.")
    port = url.port or (443 if url.scheme == "https" else 80)
    return url._replace(netloc=f"{url.hostname}:{port}").geturl()


def _read_conf(conf: Path) -> bytes:
    from greenroom.importers.ollama_chat.conf import SETTING
    from greenroom.project.files import read_bytes

    data = read_bytes(conf)
    if not SETTING.search(data.decode("latin-1")):
        raise InputError("there is no 'OllamaChat.' setting in this file, or it is not saved as UTF-8.", conf)
    return data


def _write_conf(conf: Path, data: bytes) -> bool:
    try:
        conf.write_bytes(data)
    except OSError as error:
        complain("warning", f"{conf} cannot be written ({error.strerror}), so here are the lines.")
        return False
    return True


async def _unused_name(engine: "greenroom.Engine") -> str:
    """An earlier token stays, since a running realm may be using it."""
    taken = {grant.name for grant in await engine.tokens.all()}
    names = (f"mod-ollama-chat-{number}" if number > 1 else "mod-ollama-chat" for number in count(1))
    return next(name for name in names if name not in taken)
