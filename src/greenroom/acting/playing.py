"""Plays each scene through the engine, in a world of its own and a database that is thrown away."""

import json
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

from greenroom.acting.scoring import ActedReply, SceneResult, faults
from greenroom.authoring.scenes import Scene, SceneFile
from greenroom.cast.catalog import LoadedCharacter
from greenroom.engine import opening
from greenroom.engine.core import Engine
from greenroom.errors import InputError, ModelError, NotFoundError
from greenroom.models.output import without_thinking
from greenroom.models.protocol import Caller, Progress, PromptMessage, Request
from greenroom.replies.actions import EMOTE
from greenroom.types import JsonObject, Line, Lookup, Message, Question, Turn

_TASK = "This is a role-play between {{char}} and {{user}}. Write only what {{char}} says and does next."

# Keeps the file's own characters apart from the project's.
_ID_PREFIX = "scene-"
_EARLIER = timedelta(days=3)


def baseline_prompt(
    actor: LoadedCharacter, player: str, chat: Sequence[Message], block: str
) -> tuple[PromptMessage, ...]:
    """The note stands just before the last message, in the user's turn: some templates drop a late system message."""
    card = actor.character
    expand = card.macros(player).with_texts(original=_TASK).expand
    parts = (card.system_prompt or _TASK, card.description, card.personality, card.setting, *card.examples)
    *history, last = (
        PromptMessage("assistant", each.text)
        if each.speaker_id == actor.id
        else PromptMessage("user", each.text if each.kind == "player" else f"{each.speaker}: {each.text}")
        for each in chat
    )
    ending = "\n\n".join(filter(None, (block.strip(), last.text, expand(card.post_history))))
    system = PromptMessage("system", expand("\n\n".join(filter(None, parts))))
    return (system, *history, PromptMessage("user", ending))


@asynccontextmanager
async def open_runner(
    project: Path | None, model: str | None, character: str | None, progress: Progress | None = None
) -> AsyncIterator["SceneRunner"]:
    """`character` is an id or a card, and plays every scene in place of that scene's own."""
    with tempfile.TemporaryDirectory() as scratch:
        settings = _settings(Path(scratch))
        async with opening.open(project, model=model, settings=settings, progress=progress, background=False) as engine:
            yield SceneRunner(engine, Path(scratch), engine.characters.find(character) if character else None)


@asynccontextmanager
async def runner_beside(engine: Engine) -> AsyncIterator["SceneRunner"]:
    """With the models that this engine has loaded."""
    with tempfile.TemporaryDirectory() as scratch:
        async with opening.beside(engine, _settings(Path(scratch))) as second:
            yield SceneRunner(second, Path(scratch), None)


def _settings(scratch: Path) -> JsonObject:
    return {
        "storage": {"url": f"sqlite:///{(scratch / 'acting.db').as_posix()}"},
        # A scene is one turn, so nothing would read these.
        "notepad": {"every": 0},
        "journal": {"every": 0},
        "scenes": {"max_chain": 0},
    }


@dataclass
class SceneRunner:
    engine: Engine
    scratch: Path
    character: str | None

    @property
    def model(self) -> str:
        return self.engine.models.choices.chain("reply", self.character)[0].name

    async def play_all(self, file: SceneFile, baseline: bool) -> AsyncIterator[SceneResult]:
        """Every scene is set up before any is played, so that a mistake in the last costs no wait."""
        runs = [await self._set_up(scene, file, f"scene-{number}") for number, scene in enumerate(file.scenes, 1)]
        # One character's scenes begin alike, so a server reads its persona once.
        for run in sorted(runs, key=lambda run: run.character):
            result = await run.play()
            yield replace(result, baseline=await run.play_baseline()) if baseline else result

    async def play(self, scene: Scene, file: SceneFile, world: str) -> SceneResult:
        return await (await self._set_up(scene, file, world)).play()

    async def _set_up(self, scene: Scene, file: SceneFile, world: str) -> "_SceneRun":
        async def cast(id: str | None) -> str:
            if id in file.characters:
                card = {"name": id, **file.characters[id]}
                return (await self.engine.cast.put(f"{_ID_PREFIX}{id}", card=card, world=world)).id
            return self.engine.characters.find(id)

        try:
            own = self.character or await cast(scene.character)
            run = _SceneRun(self.engine, scene, world, own, {id: await cast(id) for id in scene.others}, self.scratch)
            await run.set_up()
        except (InputError, NotFoundError) as error:
            raise InputError(f"scene '{scene.id}': {error}") from None
        return run


@dataclass
class _SceneRun:
    """One scene in its world. `others` maps the scene's names for other characters to their ids."""

    engine: Engine
    scene: Scene
    world: str
    character: str
    others: dict[str, str]
    scratch: Path
    turn: Turn | None = None

    async def set_up(self) -> None:
        """Stores all that comes before the reply, the player's message included."""
        engine, scene, now = self.engine, self.scene, datetime.now(UTC)
        self._use_scene_files()
        began = now - timedelta(days=scene.away_days)
        await self._replay(scene.earlier, "earlier", began - _EARLIER)
        await self._replay(scene.history, "default", began)
        if scene.state:
            await engine.scenarios.edit(scene.state, **self._pair)
        asked = [{key: value for key, value in each.items() if key != "answer"} for each in scene.lookups]
        actions = [*scene.actions, *({**each, "lookup": True} for each in asked)]
        if scene.sentiment is not None:
            await engine.relationships.set(scene.sentiment, **self._pair)
        present = [*self.others.values()]
        await engine.hear(
            scene.say, id="say", at=now, present=present, facts=scene.facts, actions=actions, **self._pair
        )

    async def play(self) -> SceneResult:
        answers, asked = {each.get("name"): each.get("answer") for each in self.scene.lookups}, list[str]()

        def answer(lookup: Lookup) -> object:
            asked.append(lookup.query["type"])
            return answers.get(lookup.query["type"])

        self._use_scene_files()
        if self.scene.earlier:
            # Memories are found by their vectors, which a job makes.
            await self.engine.drain()
        self.turn = turn = await self.engine.answer("say", world=self.world, on_lookup=answer)
        actions = [action for action in turn.reply.actions if action["type"] != EMOTE] if turn.reply else []
        return await self._score(ActedReply(turn.reply.text if turn.reply else "", actions, asked), turn.warnings)

    async def play_baseline(self) -> SceneResult | None:
        """The Behavior Tree extension has only a tree, so scenes that need more are left out."""
        scene, engine = self.scene, self.engine
        needs_more = scene.actions or scene.lookups or scene.earlier or scene.lore or scene.facts
        if not (scene.is_directed and self.turn and self.turn.scenario) or needs_more:
            return None
        actor, chat = await self._actor(), await engine.messages(world=self.world)
        asked = next(at for at, message in enumerate(chat) if message.id == "say")
        prompt = baseline_prompt(actor, scene.player, chat[: asked + 1], self.turn.scenario.block)
        completion = await engine.models.complete(Request("reply", prompt), Caller(self.character))
        reply = without_thinking(completion, engine.project.settings.replies.thinking_markers).text
        return await self._score(ActedReply(reply))

    async def _score(self, done: ActedReply, warnings: Sequence[str] = ()) -> SceneResult:
        if self.scene.expect.tone and done.reply:
            try:
                done = replace(done, tone=await self.engine.models.rate(done.reply, Caller()))
            except ModelError as error:
                warnings = [*warnings, str(error)]
        if (judged := self.scene.expect.judged) and done.reply:
            macros = (await self._actor()).character.macros(self.scene.player)
            exchange = [Line(macros.user, self.scene.say, True), Line(macros.char, done.reply)]
            questions = [Question(macros.expand(each)) for each in judged]
            answers = await self.engine.models.ask(exchange, questions, Caller(self.character))
            done = replace(done, answers={text: each.value for text, each in zip(judged, answers, strict=True)})
        directions = self.turn.scenario.scenarios if self.turn and self.turn.scenario else []
        name = (await self._actor()).character.macros("").char
        return SceneResult(self.scene, done, faults(self.scene.expect, done, directions, name), warnings=warnings)

    async def _replay(self, lines: Sequence[dict[str, str]], conversation: str, ended: datetime) -> None:
        engine, player = self.engine, self.scene.player
        macros, everyone = (await self._actor()).character.macros(player), [self.character, *self.others.values()]
        pauses = [timedelta(int(line["days"])) if "days" in line else timedelta(seconds=20) for line in lines]
        times = accumulate(pauses, initial=ended - sum(pauses, timedelta()))
        for ((who, said),), at in zip((line.items() for line in lines), times, strict=False):
            text = macros.expand(said)
            place: JsonObject = {"world": self.world, "conversation": conversation, "present": everyone, "at": at}
            if who == "user":
                # Rating hundreds of earlier lines would take longer than the scene, which can set its sentiment.
                await engine.hear(
                    text, player=player, character=self.character, reply=conversation == "default", **place
                )
            elif who == "event":
                await engine.scenes.event(text, remark=False, **place)
            elif who != "days":
                await engine.scenes.say(text, character=self.others.get(who, self.character), player=player, **place)

    def _use_scene_files(self) -> None:
        scene = self.scene
        shown = {f"var{at}": {"value": value, "prompt": label} for at, (label, value) in enumerate(scene.vars.items())}
        nodes: list[JsonObject] = [
            {"type": "create_vars", "data": shown},
            {"type": "add_scenarios", "data": scene.direction},
        ]
        tree = {"type": "sequence", "nodes": [node for node in nodes if node["data"]]}
        self.engine.roster.catalog.set_scene(
            self.character,
            self._file("tree", tree) if scene.is_directed else None,
            self._file("lore", {"entries": scene.lore}) if scene.lore else None,
        )

    def _file(self, kind: str, content: JsonObject) -> Path:
        path = self.scratch / f"{self.world}-{kind}.json"
        path.write_text(json.dumps(content), encoding="utf-8")
        return path

    async def _actor(self) -> LoadedCharacter:
        return await self.engine.roster.get(self.world, self.character)

    @property
    def _pair(self) -> JsonObject:
        return {"player": self.scene.player, "character": self.character, "world": self.world}
