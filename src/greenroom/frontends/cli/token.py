"""`greenroom token`."""

from typing import Annotated

import typer

from greenroom.frontends.cli.common import JsonOption, ProjectOption, open_project, with_engine
from greenroom.frontends.cli.output import print_json, report, report_table, say_styled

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
        say_styled(f"It reaches {', '.join(worlds)}. Keep it now: it cannot be shown again.", stderr=True)


@app.command("list")
def list_tokens(project: ProjectOption = None, json: JsonOption = False) -> None:
    """List the client tokens, without their secrets."""
    grants = with_engine(project, lambda engine: engine.tokens.all())
    results, rows = [], []
    for grant in grants:
        results.append({field: getattr(grant, field) for field in ("name", "worlds", "traces", "rate", "at")})
        rate = {None: "default", 0: "no limit"}.get(grant.rate, f"{grant.rate}/min")
        rows.append((grant.name, ", ".join(grant.worlds), "yes" if grant.traces else "no", rate, grant.at[:10]))
    advice = 'There are no client tokens. Make one with: greenroom token create NAME --world "slot-*"'
    report_table(json, results, ("Name", "Worlds", "Traces", "Rate", "Made"), rows, advice)


@app.command()
def revoke(name: NameArgument, project: ProjectOption = None, json: JsonOption = False) -> None:
    """Make a token useless. A running server closes its open sockets too."""
    with_engine(project, lambda engine: engine.tokens.revoke(name))
    report(json, {"name": name, "revoked": True}, f"Revoked {name}.")


@app.command()
def admin(project: ProjectOption = None, json: JsonOption = False) -> None:
    """Print the admin's token. That is GREENROOM_ADMIN_TOKEN, or else the one kept with the project."""
    from greenroom.access.tokens import admin_token

    token = admin_token(open_project(project))
    report(json, {"name": "admin", "token": token}, token)
