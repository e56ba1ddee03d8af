"""Random play against a plain model of the rule: state is the fold, in order, of the changes that still stand."""

import copy
import random
from dataclasses import dataclass, field
from itertools import count

import pytest

from greenroom.testing import ScriptedModel

from support.gates import numbered
from support.projects import each

CHARACTERS, PLAYERS = ["odile", "dov"], ["Ann", "Bob"]
# The circle of each conversation. "again" is started afresh, and a client keeps the history of "synced".
CIRCLES = {"gate": "town", "inn": "town", "again": "town", "synced": "town", "keep": "castle"}
TREE = each(
    {"type": "increment_state", "data": {"runs": 1}},
    {"type": "set_state", "data": {"met": True}},
    {
        "type": "check_state",
        "data": {"state": "paid", "target": True},
        "no": {"set_state": {"paid": True}, "increment_state": {"gold": 10}},
    },
)


@dataclass(eq=False)
class Node:
    id: str
    parent: "Node | None"
    player: str
    character: str
    asked: "Node | None" = None
    text: str = ""
    deleted: bool = False


@dataclass(eq=False)
class Step:
    story: tuple
    conversation: str
    holder: Node | None
    changes: list
    is_run: bool


def fold(steps):
    state = {}
    for operation, key, value in (change for step in steps for change in step.changes):
        if operation == "remove":
            state.pop(key, None)
        else:
            state[key] = state.get(key, 0) + value if operation == "add" else value
    return state


def run_from(state):
    reward = [] if state.get("paid") else [("set", "paid", True), ("add", "gold", 10)]
    return [("add", "runs", 1), ("set", "met", True), *reward]


@dataclass
class World:
    mode: str
    nodes: dict = field(default_factory=lambda: {name: [] for name in CIRCLES})
    heads: dict = field(default_factory=lambda: dict.fromkeys(CIRCLES))
    steps: list = field(default_factory=list)

    def story(self, conversation, character, player):
        place = conversation if conversation == "again" else CIRCLES[conversation]
        return {"world": (player,), "shared": (conversation, character), "player": (place, character, player)}[
            self.mode
        ]

    def path(self, conversation):
        found, node = [], self.heads[conversation]
        while node:
            found.insert(0, node)
            node = node.parent
        return found

    def shown(self, conversation):
        return [node for node in self.path(conversation) if not node.deleted]

    def live(self, story):
        return [
            step
            for step in self.steps
            if step.story == story
            and (step.holder is None or step.holder in (self.shown if step.is_run else self.path)(step.conversation))
        ]

    def append(self, conversation, id, player, character, asked=None, text=""):
        self.heads[conversation] = node = Node(id, self.heads[conversation], player, character, asked, text)
        self.nodes[conversation].append(node)
        return node

    def run(self, conversation, reply):
        story = self.story(conversation, reply.character, reply.player)
        self.steps.append(Step(story, conversation, reply, run_from(fold(self.live(story))), True))


class Play:
    def __init__(self, engine, mode, seed):
        self.engine, self.world, self.dice, self.numbers = engine, World(mode), random.Random(seed), count()
        self.saved = None

    def pair(self):
        return {"player": self.dice.choice(PLAYERS), "character": self.dice.choice(CHARACTERS)}

    def anywhere(self):
        return self.dice.choice([name for name in CIRCLES if name != "synced"])

    async def send(self):
        here, pair = self.anywhere(), self.pair()
        turn = await self.engine.send("Hello.", conversation=here, circle=CIRCLES[here], **pair)
        asked = self.world.append(here, turn.message.id, **pair)
        self.world.run(here, self.world.append(here, turn.reply.id, **pair, asked=asked))

    async def swipe(self):
        """Whether the tree runs again is the engine's choice. Either way, the turn counts once."""
        world, here = self.world, self.anywhere()
        old = world.heads[here]
        if not (old and old.asked) or old.deleted or old.asked.deleted:
            return
        turn = await self.engine.regenerate(conversation=here)
        reused = (await self.engine.trace(turn.reply.id, conversation=here))["scenario"]["reused"]
        world.heads[here] = old.parent
        new = world.append(here, turn.reply.id, old.player, old.character, old.asked)
        for step in [one for one in world.steps if one.holder is old and (reused or not one.is_run)]:
            world.steps.insert(world.steps.index(step) + 1, Step(step.story, here, new, step.changes, step.is_run))
        if not reused:
            world.run(here, new)

    async def edit_or_delete(self):
        here = self.anywhere()
        if node := self.dice.choice(self.world.shown(here) or [None]):
            node.deleted = self.dice.random() < 0.4
            text = f"Mended {next(self.numbers)}."
            await (self.engine.delete if node.deleted else self.engine.edit)(
                node.id, *([] if node.deleted else [text]), conversation=here
            )

    async def branch(self):
        here = self.anywhere()
        self.world.heads[here] = node = self.dice.choice([None, *(n for n in self.world.nodes[here] if not n.deleted)])
        await self.engine.rewind(node and node.id, conversation=here)

    async def edit_state(self):
        here, pair, gold = self.anywhere(), self.pair(), self.dice.randrange(5)
        changes = self.dice.choice([[("set", "gold", gold)], [("remove", "paid", None)]])
        given = {"values": {"gold": gold}} if changes[0][0] == "set" else {"remove": ["paid"]}
        await self.engine.scenarios.edit(**given, conversation=here, circle=CIRCLES[here], **pair)
        self.world.steps.append(Step(self.world.story(here, **pair), here, self.world.heads[here], changes, False))

    async def sync(self):
        """The client plays a turn, mends a typo, or drops its last exchange."""
        world, here, pair = self.world, "synced", {"player": "Ann", "character": "odile"}

        async def send_history():
            kinds = ((node, "character" if node.asked else "player") for node in world.path(here))
            history = [{"id": node.id, "kind": kind, "text": node.text} for node, kind in kinds]
            await self.engine.sync(history, conversation=here, circle=CIRCLES[here], **pair)

        path, roll = world.path(here), self.dice.random()
        if path[2:] and roll < 0.25:
            world.heads[here] = path[-3]
        elif path and roll < 0.5:
            self.dice.choice(path).text = f"Mended {next(self.numbers)}."
        else:
            asked = world.append(here, f"m{next(self.numbers)}", **pair, text=f"Line {next(self.numbers)}.")
            await send_history()
            await self.engine.notes(conversation=here, **pair)
            reply = world.append(here, f"m{next(self.numbers)}", **pair, asked=asked, text=f"Aye {next(self.numbers)}.")
            world.run(here, reply)
        await send_history()

    async def save_or_load(self):
        if self.saved and self.dice.random() < 0.5:
            await self.engine.saves.load("slot")
            self.world = copy.deepcopy(self.saved)
        else:
            await self.engine.saves.save("slot")
            self.saved = copy.deepcopy(self.world)

    async def check(self, step):
        for here, circle in CIRCLES.items():
            for pair in ({"player": player, "character": id} for player in PLAYERS for id in CHARACTERS):
                found = await self.engine.scenarios.state(conversation=here, circle=circle, **pair)
                assert found.state == fold(self.world.live(self.world.story(here, **pair))), (step, here, pair)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("mode", ["player", "shared", "world"])
async def test_state_is_the_fold_of_the_changes_that_stand(open_engine, mode, seed):
    toml = f'[scenario]\nstate = "{mode}"\n[sentiment]\nenabled = false\n[recall]\nenabled = false\n'
    engine = await open_engine(ScriptedModel(numbered()), toml, tree=TREE, characters=CHARACTERS, background=False)
    play = Play(engine, mode, seed)
    await engine.sync([], conversation="again", circle="town", player="Ann", character="odile", fresh=True)
    moves = [play.send, play.swipe, play.edit_or_delete, play.branch, play.edit_state, play.sync, play.save_or_load]
    for step in range(80):
        move = play.dice.choices(moves, [8, 5, 3, 3, 2, 4, 1])[0]
        await move()
        await play.check((step, move.__name__))
