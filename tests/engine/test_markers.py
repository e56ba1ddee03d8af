"""Random play, in which every message holds a unique marker and every model repeats all the markers it sees.

No prompt may hold a marker that is not live, or that may not be known there. The expectation comes from a plain
model of the rules, kept here.
"""

import asyncio
import random
import re
from dataclasses import dataclass
from itertools import count

import pytest

from greenroom import Player
from greenroom.testing import ScriptedModel

from support.memory import short_mending_delay  # noqa: F401

SETTINGS = "[notepad]\nevery = 2\n[journal]\nevery = 3\n[prompt]\nhistory_messages = 4\n[recall]\ntokens = 3000\n"
CHARACTERS = ["odile", "dov"]
PLAYERS = [Player("1", "Sam"), Player("2", "Sam"), Player("3", "Ann")]
MARKER = re.compile(r"mk\d+x")


@dataclass(frozen=True)
class Place:
    world: str
    conversation: str
    circle: str
    owner: Player | None = None

    @property
    def where(self):
        return {"world": self.world, "conversation": self.conversation}


PLACES = [
    Place("w", "square", "a"),
    Place("w", "inn", "a"),
    Place("w", "keep", "b"),
    Place("w", "dm1", "a", PLAYERS[0]),
    Place("w", "dm1b", "b", PLAYERS[0]),
    Place("w", "dm2", "a", PLAYERS[1]),
    Place("other", "square", "a"),
]


@dataclass(eq=False)
class Said:
    id: str
    marker: str | None
    place: Place
    parent: "Said | None"
    present: list
    player: Player
    character: str | None
    answers: "Said | None" = None

    def may_be_known(self, character, place):
        if character not in self.present or self.place.world != place.world:
            return False
        if self.place.owner is None and self.place.circle == place.circle:
            return True
        in_private_with_them = place.owner is not None and self.player == place.owner
        return in_private_with_them and (self.character == character or self.place.owner is not None)


class Play:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.markers = (f"mk{number}x" for number in count())
        self.said, self.heads = [], dict.fromkeys(PLACES)
        self.held, self.holding, self.seen = [], False, set()
        stages = dict.fromkeys(("thought", "theory", "reflect"), self.repeat) | dict.fromkeys(
            ("notepad", "journal"), self.write_late
        )
        self.model = ScriptedModel(self.reply, stages=stages, context=32_000)

    def reply(self, request):
        self.last_reply = next(self.markers)
        return f"Topic {self.last_reply}"

    def repeat(self, request):
        text = "Topic " + " ".join(sorted(set(MARKER.findall(str(request.messages)))))
        fields = dict.fromkeys(request.schema["properties"], text)
        return fields | {"choice": "respond", "categories": ["topic"]}

    async def write_late(self, request):
        if self.holding:
            self.held.append(release := asyncio.Event())
            await release.wait()
        return self.repeat(request)

    def path(self, place):
        found, message = [], self.heads[place]
        while message:
            found.append(message)
            message = message.parent
        return [message for message in reversed(found) if message.marker]

    def add(self, id, text, place, *rest):
        self.heads[place] = Said(id, MARKER.search(text)[0], place, self.heads[place], *rest)
        self.said.append(self.heads[place])
        return self.heads[place]

    def check_turn(self, first_request, character, place):
        allowed = {each.marker for here in PLACES for each in self.path(here) if each.may_be_known(character, place)}
        for request in self.model.requests[first_request:]:
            if request.role not in ("notepad", "journal"):
                draft = {self.last_reply} if request.role == "reflect" else set()
                assert set(MARKER.findall(str(request.messages))) <= allowed | draft, (request.role, character, place)
                self.seen |= {
                    words for words in ("in your journal", "Your notes on", "said:") if words in str(request.messages)
                }

    async def send(self, engine, place):
        player, character = place.owner or self.random.choice(PLAYERS), self.random.choice(CHARACTERS)
        present, reply = self.random.choice([[character], CHARACTERS]), self.random.random() < 0.85
        text, first = f"Topic {next(self.markers)}", len(self.model.requests)
        fixed = {"circle": place.circle, "private": place.owner is not None}
        turn = await engine.send(
            text, player=player, character=character, present=present, reply=reply, **place.where, **fixed
        )
        message = self.add(turn.message.id, text, place, present, player, character if reply else None)
        self.check_turn(first, character, place)
        if reply:
            assert turn.warnings == []
            self.add(turn.reply.id, turn.reply.text, place, present, player, character, message)

    async def swipe(self, engine, place):
        last = (self.path(place) or [None])[-1]
        if last and last.answers and last.answers.marker:
            first = len(self.model.requests)
            turn = await engine.regenerate(**place.where)
            self.heads[place] = last.parent
            self.check_turn(first, last.character, place)
            self.add(turn.reply.id, turn.reply.text, place, last.present, last.player, last.character, last.answers)

    async def retract(self, engine, place):
        if message := self.pick(place):
            message.marker = self.random.choice([None, next(self.markers)])
            if message.marker:
                await engine.edit(message.id, f"Topic {message.marker}", **place.where)
            else:
                await engine.delete(message.id, **place.where)

    async def rewind(self, engine, place):
        self.heads[place] = target = self.pick(place) if self.random.random() < 0.9 else None
        await engine.rewind(target and target.id, **place.where)

    async def hold_or_release_jobs(self, engine, place):
        self.holding = not self.holding
        if not self.holding:
            await self.settle(engine)

    async def settle(self, engine):
        self.holding = False
        while self.held:
            self.held.pop().set()
        assert (await engine.drain()).errors == []
        for world in ("w", "other"):
            for writing in (*await engine.memory.notepads(world=world), *await engine.memory.journal(world=world)):
                own = {
                    each.marker
                    for place in PLACES
                    for each in self.path(place)
                    if (place.world, each.character) == (world, writing.character)
                    and writing.scope == (f"private:{place.owner.id}" if place.owner else f"circle:{place.circle}")
                    and getattr(writing, "player", each.player.id) == each.player.id
                }
                assert set(MARKER.findall(writing.text)) <= own, writing

    def pick(self, place):
        return self.random.choice([each for each in self.said if each.place == place and each.marker] or [None])


@pytest.mark.parametrize("seed", range(4))
async def test_no_prompt_holds_a_marker_that_is_not_live_or_may_not_be_known(open_engine, seed):
    play = Play(seed)
    mind = "deep" if seed % 2 else "direct"
    engine = await open_engine(play.model, SETTINGS, characters=CHARACTERS, settings=f'mind = "{mind}"')
    steps = [play.send, play.swipe, play.retract, play.rewind, play.hold_or_release_jobs]
    for _ in range(140):
        place = play.random.choice(PLACES)
        await play.random.choices(steps, [10, 3, 3, 2, 2])[0](engine, place)
        assert [MARKER.search(message.text)[0] for message in await engine.messages(**place.where)] == [
            each.marker for each in play.path(place)
        ]
    await play.settle(engine)
    assert play.seen == {"in your journal", "Your notes on", "said:"}
