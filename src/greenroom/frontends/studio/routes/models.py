"""What each role uses, and the finding, trying and saving of a model."""

import asyncio
import os
import re
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from fastapi import APIRouter
from pydantic import SecretStr

from greenroom.authoring import settings
from greenroom.authoring.workspace import Workspace
from greenroom.errors import InputError
from greenroom.frontends.http.dependencies import CurrentEngine
from greenroom.frontends.http.schemas import Body, Page
from greenroom.frontends.studio.routes.common import CurrentWorkspace
from greenroom.models import checkup, nearby
from greenroom.models.checkup import Finding, ModelReport
from greenroom.models.choice import BUILTIN, ROLES, ModelChoices
from greenroom.models.dispatcher import Load
from greenroom.models.nearby import NearbyServer
from greenroom.models.protocol import Usage
from greenroom.models.registry import Models
from greenroom.project.folder import Project
from greenroom.project.settings.models import PROVIDERS, ModelSettings, ProviderSettings, RoleSettings, check_url
from greenroom.telemetry.redaction import Secrets
from greenroom.types import JobCounts, JsonObject, Role

router = APIRouter()


@dataclass(frozen=True)
class RoleModels:
    """A role's model and then its fallbacks, for one `character` or for all the others."""

    role: Role
    character: str | None
    models: list[str]


@dataclass(frozen=True)
class ModelsView:
    """`problem` is why the settings on disk are not in use. `keys` are the providers that have one."""

    roles: list[RoleModels]
    usage: dict[Role, Usage]
    queues: dict[str, Load]
    jobs: JobCounts
    problem: str | None
    keys: list[str]


class ChoiceBody(Body):
    provider: str
    """`builtin`, one that needs no table, or `other` for any server that speaks OpenAI's protocol."""
    model: str = ""
    url: str = ""
    key: SecretStr = SecretStr("")


@dataclass(frozen=True)
class _Choice:
    """`table` is that of `provider`, if it needs one. `key` is the variable to set, and its value."""

    name: str
    provider: str = ""
    table: JsonObject | None = None
    key: tuple[str, str] | None = None


@router.get("/models")
async def describe_models(engine: CurrentEngine) -> ModelsView:
    problem = None
    try:
        await engine.reload()
    except InputError as error:
        problem = Workspace(engine.project).shorten(str(error))
    models, environment = engine.models, engine.project.environment

    def names(role: Role, character: str | None) -> list[str]:
        if role in models.pool.supplied:
            return [models.pool.supplied[role].name]
        return ["builtin judge" if each.entailment else each.name for each in models.choices.chain(role, character)]

    roles = [
        RoleModels(role, character, names(role, character))
        for role in ROLES
        for character in (None, *engine.project.settings.characters)
        if character is None or names(role, character) != names(role, None)
    ]
    keys = [name for name, usual in PROVIDERS.items() if any(map(environment.get, usual.key_variables))]
    return ModelsView(roles, await engine.usage(), engine.queues(), await engine.jobs(), problem, keys)


@router.post("/models/try")
async def try_models(engine: CurrentEngine) -> Page[ModelReport]:
    """Makes a few small calls to each model, as `greenroom doctor` does."""
    await engine.reload()
    return Page(items=[report async for report in checkup.examine(engine.models, engine.project)], next=None)


@router.post("/models/search")
async def search_servers() -> Page[NearbyServer]:
    return Page(items=await nearby.find_servers(), next=None)


@router.post("/models/choice/try")
async def try_choice(engine: CurrentEngine, body: ChoiceBody) -> Page[ModelReport]:
    """As the default for every role. Nothing is saved."""
    project = _with(engine.project, _choice(engine.project, body))
    hide = Secrets(project).hide
    models = Models(project, progress=engine.given.progress, older=engine.models)
    reports = [
        replace(report, findings=[Finding(each.level, hide(each.message)) for each in report.findings])
        async for report in checkup.examine(models, project)
    ]
    return Page(items=reports, next=None)


@router.put("/models/choice")
async def save_choice(engine: CurrentEngine, workspace: CurrentWorkspace, body: ChoiceBody) -> Page[str]:
    """As the default, and for replies. Gives what still wins over it."""
    choice = _choice(engine.project, body)
    # A name that cannot be used is refused before anything is written.
    ModelChoices(_with(engine.project, choice), None)
    await asyncio.to_thread(_save, workspace, choice)
    await engine.reload()
    warnings = []
    if engine.given.model:
        warnings.append("The studio was started with --model, which wins until you start it without.")
    if choice.key and os.environ.get(choice.key[0], choice.key[1]) != choice.key[1]:
        warnings.append(f"Your terminal sets {choice.key[0]}, which wins over the key that was saved.")
    return Page(items=warnings, next=None)


def _choice(project: Project, body: ChoiceBody) -> _Choice:
    provider, model, key = body.provider, body.model.strip(), body.key.get_secret_value().strip()
    if provider == BUILTIN:
        return _Choice(BUILTIN)
    if not re.fullmatch(r"[!#-&(-\[\]-~]*", key) or "${" in key:
        raise InputError("A key has no spaces, quotes or accents. Copy it again.")
    usual = PROVIDERS.get(provider)
    if usual and usual.key_variables:
        table = project.settings.providers.get(provider)
        variable = (table and table.api_key_env) or usual.key_variables[0]
        return _Choice(f"{provider}:{model}", key=(variable, key) if key else None)
    if not usual and provider != "other":
        raise InputError(f"There is no provider {provider!r:.60}.")
    try:
        url = check_url(body.url or (usual and usual.url) or "")
    except ValueError as error:
        raise InputError(f"The address {error}") from None
    kind = usual.kind if usual else "openai"
    # Named for its address, so that a key that was saved for one server never goes to another.
    name = next((name for name, each in project.settings.providers.items() if each.url == url), None)
    if not name and usual and url == usual.url and provider not in project.settings.providers:
        name = provider
    elif not name:
        name = re.sub(r"[^a-z0-9]+", "-", f"{provider if usual else 'server'}-{urlsplit(url).netloc}".lower())[:50]
        while name in project.settings.providers:
            name += "x"
    known = project.settings.providers.get(name)
    variable = (known and known.api_key_env) or re.sub(r"\W", "_", f"{name}_KEY", flags=re.ASCII).upper()
    written = {} if known else {"kind": kind, "url": url}
    written |= {"api_key_env": variable} if key else {}
    return _Choice(f"{name}:{model}", name, written, (variable, key) if key else None)


def _with(project: Project, choice: _Choice) -> Project:
    providers = dict(project.settings.providers)
    if choice.table:
        providers[choice.provider] = providers.get(choice.provider, ProviderSettings()).model_copy(update=choice.table)
    models = ModelSettings(default=RoleSettings(model=choice.name))
    changed = project.settings.model_copy(update={"providers": providers, "models": models, "characters": {}})
    return replace(
        project, settings=changed, environment={**project.environment, **dict([choice.key] if choice.key else [])}
    )


def _save(workspace: Workspace, choice: _Choice) -> None:
    with settings.edited_settings(workspace) as file:
        if choice.table:
            settings.table_of(file, "providers", choice.provider).update(choice.table)
        settings.set_model(file, "default", choice.name)
        if workspace.project.settings.models.reply and workspace.project.settings.models.reply.model:
            settings.set_model(file, "reply", choice.name)
        if choice.key:
            settings.set_key(workspace, *choice.key)
