"""Chooses a bundle's settings, files and models. Only what is named here gets in, so no key or database can."""

import hashlib
import re
import shutil
from collections.abc import Iterator
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path

import tomlkit

from greenroom.authoring.settings import edited_settings
from greenroom.authoring.workspace import Workspace
from greenroom.cast.catalog import character_files, scenario_file, tree_root
from greenroom.errors import GreenroomError
from greenroom.memory.recall.service import fetch_for_recall
from greenroom.models import checkup
from greenroom.models.builtin import models_folder
from greenroom.models.builtin.chat_files import parts_of
from greenroom.models.builtin.embedder import model_files
from greenroom.models.choice import ModelChoice
from greenroom.models.protocol import Progress
from greenroom.models.providers.hosted import Hosted
from greenroom.models.registry import Models
from greenroom.project.bundle import MODELS, PROJECT
from greenroom.project.files import list_files
from greenroom.project.folder import EXAMPLE, SETTINGS_FILE, Project
from greenroom.project.settings.loading import merge, read_settings
from greenroom.scenario.loader import load_tree
from greenroom.types import JsonObject

# Every file in these is in use. Authors keep drafts and notes beside their characters and scenarios.
FOLDERS = ("lore", "knowledge", "prompts")
# These describe the author's machine: its database, its bot, and who may reach it.
_AUTHORS_TABLES = ("storage", "discord")


@dataclass
class Contents:
    """`files` has the source of each path in the bundle, and `models` the path of each model's folder or file.

    `needs` names the optional parts of the program, as `executable.OPTIONAL` does.
    """

    id: str
    settings: JsonObject
    files: dict[Path, Path] = field(default_factory=dict)
    models: list[Path] = field(default_factory=list)
    needs: set[str] = field(default_factory=set)
    warnings: list[str] = field(default_factory=list)

    def write(self, folder: Path) -> None:
        for path, source in self.files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / path)
        (folder / PROJECT).mkdir(exist_ok=True)
        (folder / PROJECT / SETTINGS_FILE).write_text(tomlkit.dumps(self.settings), encoding="utf-8")


async def plan(project: Project, flag: str | None, progress: Progress) -> Contents:
    """Fetches any built-in model that is not here yet."""
    id = project.settings.bundle.id or _new_id(project)
    settings = merge(read_settings(project.settings_file, project.environment), {"bundle": {"id": id}})
    settings = {name: table for name, table in settings.items() if name not in _AUTHORS_TABLES}
    settings.get("server", {}).pop("host", None)
    contents = Contents(id, settings)
    _add_project(contents, project)
    async with aclosing(Models(project, progress=progress, model=flag)) as models:
        if flag and flag.strip():
            _choose_model(settings, models.choices.chain("reply", None)[0].options.model)
        await _add_models(contents, project, models)
    await _add_recall(contents, project, progress)
    return contents


def keep_id(project: Project, id: str) -> list[str]:
    """So that later builds find the same saves, though the folder is renamed or the cast changes. Gives warnings."""
    if not project.settings.bundle.id and project.root != EXAMPLE:
        try:
            with edited_settings(Workspace(project)) as settings:
                settings.setdefault("bundle", {})["id"] = id
        except GreenroomError as error:
            return [f'Put id = "{id}" under [bundle] yourself, since {SETTINGS_FILE} was not changed: {error}']
    return []


def _new_id(project: Project) -> str:
    """Not random, so that builds from fresh checkouts agree. The cast tells games with like-named folders apart."""
    name = re.sub(r"\W+", "-", project.root.name.lower()).strip("-")[:40] or "game"
    return f"{name}-{hashlib.sha256(' '.join(character_files(project)).encode()).hexdigest()[:8]}"


def _add_project(contents: Contents, project: Project) -> None:
    for file in character_files(project).values():
        contents.files[Path(PROJECT, "characters", file.name)] = file
    for folder in FOLDERS:
        for name, file in list_files(project.root / folder)[0].items():
            contents.files[Path(PROJECT, folder, name)] = file
            contents.needs.add(folder)
    for number, table in enumerate(contents.settings.get("characters", {}).values()):
        if table.get("scenario"):
            tree = scenario_file(project, table["scenario"])
            root = tree_root(project.root, tree)
            home = Path() if root == project.root.resolve() else Path("scenarios", f"outside-{number}")
            for file in map(Path.resolve, load_tree(tree, root).files):
                contents.files[PROJECT / home / file.relative_to(root)] = file
            table["scenario"] = (home / tree.relative_to(root)).as_posix()


def _choose_model(settings: JsonObject, model: str | None) -> None:
    """Writes into the settings what `--model` means: it wins over every default and every model for replies."""
    for models in _model_tables(settings):
        for role in ("default", "reply"):
            if isinstance(models.get(role), str) or "model" in models.get(role, {}):
                del models[role]
    settings.setdefault("models", {}).setdefault("default", {})["model"] = model


def _model_tables(settings: JsonObject) -> list[JsonObject]:
    return [table["models"] for table in (settings, *settings.get("characters", {}).values()) if "models" in table]


def _model_names(table: JsonObject) -> Iterator[tuple[JsonObject, str]]:
    """Each place where a role's table, or a fallback within it, names a model."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _model_names(value)
        elif isinstance(value, str):
            yield table, key


async def _add_models(contents: Contents, project: Project, models: Models) -> None:
    renamed = {}
    for choice in checkup.distinct_choices(models, project):
        if choice.endpoint:
            _add_outside_model(contents, models, choice)
            continue
        source = await checkup.fetch_one(models, choice)
        contents.needs.add("onnx" if choice.entailment else "llama.cpp")
        path = _add_model(contents, project, source, [*source.iterdir()] if choice.entailment else parts_of(source))
        if not choice.entailment and Path(choice.model).is_absolute():
            renamed[choice.options.model] = f"../{path.as_posix()}"
    for tables in _model_tables(contents.settings):
        for table, key in _model_names(tables):
            table[key] = renamed.get(table[key].strip(), table[key])


def _add_outside_model(contents: Contents, models: Models, choice: ModelChoice) -> None:
    assert choice.endpoint
    if isinstance(getattr(models.pool.backend(choice), "provider", None), Hosted):
        contents.needs.add(choice.endpoint.kind)
    key = " and a key of their own in the environment" if choice.endpoint.key else ""
    contents.warnings.append(f"The model {choice.name} is not in the bundle. Players need its server{key}.")


async def _add_recall(contents: Contents, project: Project, progress: Progress) -> None:
    for _, home in await fetch_for_recall(project, progress):
        contents.needs.add("onnx")
        path = _add_model(contents, project, home, model_files(home))
        if home == _named_embedder(project):
            contents.settings["recall"]["embedder"] = f"../{path.as_posix()}"


def _named_embedder(project: Project) -> Path:
    return project.root / Path(project.settings.recall.embedder).expanduser()


def _add_model(contents: Contents, project: Project, source: Path, files: list[Path]) -> Path:
    """A downloaded model keeps its place among the others, where it will be looked for."""
    downloads = models_folder(project.environment)
    if source.is_relative_to(downloads):
        path = MODELS / source.relative_to(downloads)
    else:
        path = Path(MODELS, f"own-{len(contents.models)}", source.name)
    contents.models.append(path)
    contents.files |= {path.parent / file.relative_to(source.parent): file for file in files}
    return path
