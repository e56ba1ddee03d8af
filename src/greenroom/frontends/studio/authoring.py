"""What the studio does with a project's files, rehearsals and models."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from greenroom.arguments import DEFAULT, PlayerLike
from greenroom.authoring import drafts, editing
from greenroom.authoring.card_parts import Part
from greenroom.authoring.drafts import FileKind, Review, outline
from greenroom.authoring.editing import OpenFile
from greenroom.authoring.recording import rehearsal_text
from greenroom.authoring.run_through import RunThrough, run_through
from greenroom.authoring.workspace import Version, Workspace
from greenroom.cast.catalog import scenario_file, settings_of
from greenroom.engine.core import Engine
from greenroom.errors import GreenroomError, InputError, ModelError, NotFoundError
from greenroom.models import checkup
from greenroom.models.choice import ROLES
from greenroom.models.protocol import Caller
from greenroom.project.files import is_plain_name
from greenroom.types import Answer, JsonObject, Line, Question, Role


@dataclass(frozen=True)
class ProjectFile:
    path: str
    kind: FileKind


@dataclass(frozen=True)
class CharacterSummary:
    """A character as its author sees it. `scenario` is the file that holds its tree; `problem`, why it cannot play."""

    id: str
    name: str
    file: str
    scenario: str | None = None
    problem: str | None = None


@dataclass(frozen=True)
class RoleModels:
    """A role's model and then its fallbacks, for one `character` or for all the others."""

    role: Role
    character: str | None
    models: list[str]


class Authoring:
    """A `path` is from the project's folder, with forward slashes. None leads outside the folders that authors fill."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._workspace = Workspace(engine.project)

    async def files(self) -> list[ProjectFile]:
        names = await asyncio.to_thread(self._workspace.names)
        return [ProjectFile(name, drafts.kind_by_folder(name)) for name in names]

    async def open(self, path: str, part: Part | None = None, version: str | None = None) -> OpenFile:
        """A file's text, or that of the persona or tree in a card: as it is now, or in an earlier `version`."""
        return await asyncio.to_thread(editing.open_file, self._workspace, path, part, version)

    async def save(self, path: str, text: str, *, base: str | None, part: Part = "file") -> OpenFile:
        """`base` is the digest of the text that was opened, or None for a new file. The old version is kept."""
        return await asyncio.to_thread(editing.save_file, self._workspace, path, part, text, base)

    async def versions(self, path: str) -> list[Version]:
        return await asyncio.to_thread(self._workspace.versions, path)

    async def review(self, path: str, text: str, part: Part = "file") -> Review:
        """Checks and outlines text as if it were saved there. Nothing is written."""
        actions = [*self._engine.roster.catalog.actions.values()]
        return await asyncio.to_thread(drafts.review, self._workspace, path, part, text, actions)

    def actions(self) -> list[str]:
        return list(self._engine.roster.catalog.actions)

    def characters(self) -> list[CharacterSummary]:
        """One broken file does not hide the others."""
        return [self._summary(id, file) for id, file in self._engine.roster.catalog.files().items()]

    async def tree(self, character: str, *, world: str = DEFAULT) -> JsonObject | None:
        """The outline of the tree that the character plays now."""
        actor = await self._engine.roster.get(world, character)
        return outline(actor.tree, self._workspace) if actor.tree else None

    async def portrait(self, character: str) -> bytes:
        """Its PNG card, or the PNG that shares its name."""
        name = f"characters/{self._engine.roster.catalog.resolve(character)}.png"
        if name not in await asyncio.to_thread(self._workspace.names):
            raise NotFoundError(f"There is no picture {name}.")
        return await asyncio.to_thread(self._workspace.read, name)

    async def assign(self, character: str, scenario: str | None) -> None:
        """Writes the character's `scenario` to greenroom.toml."""
        id = self._engine.roster.catalog.resolve(character)
        await asyncio.to_thread(editing.assign_scenario, self._workspace, id, scenario)

    async def bring_in(self, name: str, data: bytes) -> JsonObject:
        """Imports an uploaded file as `engine.imports.run` would, and gives that report's JSON."""
        self._workspace.require_writable()
        if not is_plain_name(name):
            raise InputError(f"{name!r:.80} cannot be a file's name. Rename the file.")
        self._engine.project.data.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix="upload-", dir=self._engine.project.data) as folder:
            file = Path(folder, name)
            await asyncio.to_thread(file.write_bytes, data)
            report = (await self._engine.imports.run([file])).to_json()
        for item in report["items"]:
            item |= {key: self._workspace.shorten(item[key].replace(str(file), name)) for key in ("file", "detail")}
        return report

    async def record(
        self,
        path: str,
        *,
        player: PlayerLike,
        character: str | None = None,
        world: str = DEFAULT,
        conversation: str = DEFAULT,
    ) -> OpenFile:
        """Saves the live conversation as a new rehearsal."""
        if drafts.kind_by_folder(path) != "rehearsal":
            raise InputError("a rehearsal belongs in rehearsals/.", path)
        rehearsal = await self._engine.scenarios.record(
            player=player, character=character, world=world, conversation=conversation
        )
        return await self.save(path, rehearsal_text(rehearsal, self._workspace.path(path)), base=None)

    async def rehearse(self, *, judge: bool = True) -> RunThrough:
        """Plays every rehearsal. Without `judge` no model is called, and a question with no scripted answer fails."""

        async def ask(transcript: Sequence[Line], questions: Sequence[Question]) -> list[Answer]:
            if not judge:
                raise ModelError("no answer is scripted, and no model was to be asked.")
            return await self._engine.models.ask(transcript, questions, Caller())

        return await run_through(self._workspace, ask)

    def role_models(self) -> list[RoleModels]:
        models = self._engine.models

        def names(role: Role, character: str | None) -> list[str]:
            if role in models.pool.supplied:
                return [models.pool.supplied[role].name]
            return ["builtin judge" if each.entailment else each.name for each in models.choices.chain(role, character)]

        return [
            RoleModels(role, character, names(role, character))
            for role in ROLES
            for character in (None, *self._engine.project.settings.characters)
            if character is None or names(role, character) != names(role, None)
        ]

    async def try_models(self) -> list[checkup.ModelReport]:
        """What `greenroom doctor` finds. It makes a few small calls to each model."""
        return [report async for report in checkup.examine(self._engine.models, self._engine.project)]

    def _summary(self, id: str, file: Path) -> CharacterSummary:
        workspace = self._workspace
        try:
            actor = self._engine.roster.catalog.get(id)
        except GreenroomError as error:
            named = settings_of(self._engine.project, id, None).scenario
            scenario = workspace.name_of(scenario_file(self._engine.project, named)) if named else None
            return CharacterSummary(id, id, workspace.name_of(file), scenario, workspace.shorten(str(error)))
        scenario = workspace.name_of(actor.tree_file or file) if actor.tree else None
        return CharacterSummary(id, actor.character.name, workspace.name_of(file), scenario)
