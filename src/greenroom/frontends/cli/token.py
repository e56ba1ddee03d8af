"""`greenroom token`."""

from typing import Annotated

import typer

from greenroom.frontends.cli.common import JsonOption, ProjectOption, note_example, with_engine
from greenroom.frontends.cli.output import console, harmless, print_json, report, say, say_table

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Make, list and revoke the server's tokens.")

NameArgument = Annotated[str, typer.Argument(metavar="NAME", help="What you call the token, such as my-game.")]


@app.command()
def create(
    name: NameArgument,
    worlds: Annotated[
        list[str],
        typer.Option("--world", metavar="PATTERN", help='A world that it reaches, such as "slot-*". Repeat for more.'),
    ],
    traces: Annotated[bool, typer.Option("--traces", help="Let it read traces, which hold the prompts.")] = False,
    rate: Annotated[
        int | None, typer.Option(metavar="N", help="Requests a minute; 0 is no limit. Default: [server] rate.")
    ] = None,
    project: ProjectOption = None,
    json: JsonOption = False,
) -> None:
    """Make a token that plays, saves and loads in some worlds. It is shown only once."""
    token = with_engine(project, lambda engine: engine.tokens.create(name, worlds=worlds, traces=traces, rate=rate))
    if json:
        print_json({"name": name, "token": token, "worlds": worlds, "traces": traces, "rate": rate})
    else:
        print(token)
        console(stderr=True).print(harmless(f"It reaches {', '.join(worlds)}. Keep it now: it cannot be shown again."))


@app.command("list")
def list_tokens(project: ProjectOption = None, json: JsonOption = False) -> None:
    """List the client tokens, without their secrets."""
    grants = with_engine(project, lambda engine: engine.tokens.all())
    if json:
        for grant in grants:
            print_json({field: getattr(grant, field) for field in ("name", "worlds", "traces", "rate", "at")})
    elif grants:
        rows = []
        for grant in grants:
            rate = {None: "default", 0: "no limit"}.get(grant.rate, f"{grant.rate}/min")
            rows.append((grant.name, ", ".join(grant.worlds), "yes" if grant.traces else "no", rate, grant.at[:10]))
        say_table(("Name", "Worlds", "Traces", "Rate", "Made"), *rows)
    else:
        say('There are no client tokens. Make one with: greenroom token create NAME --world "slot-*"')


@app.command()
def revoke(name: NameArgument, project: ProjectOption = None, json: JsonOption = False) -> None:
    """Make a token useless. A running server closes its open sockets too."""
    with_engine(project, lambda engine: engine.tokens.revoke(name))
    report(json, {"name": name, "revoked": True}, f"Revoked {name}.")


@app.command()
def admin(project: ProjectOption = None, json: JsonOption = False) -> None:
    """Print the admin's token. That is GREENROOM_ADMIN_TOKEN, or else the one kept with the project."""
    from greenroom.access.tokens import admin_token
    from greenroom.project.folder import load_project

    note_example(project)
    token = admin_token(load_project(project))
    report(json, {"name": "admin", "token": token}, token)
