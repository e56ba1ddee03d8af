import asyncio

import pytest

from greenroom import ConflictError, StoppedError
from greenroom.testing import ScriptedModel
from greenroom.turn.active import DroppedError, TurnHandle

from support.gates import PATIENCE, Gate

BOTH = ("odile", "bram")
EAGER = "[scenes.channels.party]\nplayer = 1\ncharacter = 0\n[scenes.events]\nchance = 1\ncooldown_seconds = 0\n"


def held_at(number, gate, reply="Aye."):
    """A model whose call with this number, from 1, waits at the gate."""
    model = ScriptedModel(lambda _: gate.then(reply) if len(model.sent()) == number else reply)
    return model


async def begun(call):
    """Runs the call until its message is stored, and gives its task."""
    heard = asyncio.Event()
    task = asyncio.create_task(call(on_heard=lambda _: heard.set()))
    await asyncio.wait_for(heard.wait(), PATIENCE)
    return task


@pytest.mark.parametrize("kind", ["message", "event"])
async def test_an_id_sent_again_meanwhile_is_told_of_every_answerer(open_engine, kind):
    model = held_at(1, gate := Gate())
    engine = await open_engine(model, EAGER, characters=BOTH)

    def call(**listening):
        if kind == "event":
            return engine.scenes.event("thunder", present=BOTH, id="m1", **listening)
        return engine.send("Hello.", player="Ann", present=BOTH, channel="party", id="m1", **listening)

    first = await begun(call)
    await gate.reached()
    again = await begun(call)
    gate.open()
    assert await again == await first
    assert (len((await again).others), len(model.sent())) == (1, 2)


@pytest.mark.parametrize("ending", ["load", "delete", "forget"])
async def test_a_queued_turn_ends_when_its_conversation_is_gone(open_engine, ending):
    engine = await open_engine(held_at(1, gate := Gate()))
    await engine.hear("Hello.", player="Bob", conversation="elsewhere")
    await engine.saves.save("before")

    running = asyncio.create_task(engine.send("One", player="Ann", private=True))
    await gate.reached()
    queued = await begun(lambda **listening: engine.send("Two", player="Ann", **listening))
    endings = {"load": (engine.saves.load, "before"), "delete": (engine.worlds.delete, "default")}
    end, name = endings.get(ending, (engine.memory.forget, "Ann"))
    await end(name)
    gate.open()
    for task in (running, queued):
        with pytest.raises(ConflictError, match="no reply"):
            await asyncio.wait_for(task, PATIENCE)


async def test_nobody_takes_up_a_reply_if_a_player_spoke_while_it_was_written(open_engine):
    model = held_at(1, gate := Gate(), "Ask Bram.")
    engine = await open_engine(model, characters=BOTH)

    first = asyncio.create_task(engine.send("Odile?", player="Ann", present=BOTH))
    await gate.reached()
    await engine.hear("Never mind, Odile.", player="Ann", present=BOTH)
    gate.open()
    assert ((await first).others, len(model.sent())) == ([], 1)


@pytest.mark.parametrize("reply", ["speak", "answer", "regenerate"])
async def test_a_remark_gives_way_to_every_kind_of_reply(open_engine, reply):
    engine = await open_engine(held_at(2, gate := Gate()))
    said = await engine.send("Hello.", player="Ann")
    heard = await engine.hear("Well?", player="Ann")

    remark = asyncio.create_task(engine.scenes.event("thunder", remark=True))
    await gate.reached()
    calls = {
        "speak": lambda: engine.scenes.speak(player="Ann"),
        "answer": lambda: engine.answer(heard.id),
        "regenerate": lambda: engine.regenerate(said.reply.id),
    }
    assert (await calls[reply]()).reply
    assert "gave way" in (await remark).warnings[0]


async def test_a_cancel_from_another_process_holds_for_the_remarks_still_to_come(open_engine):
    model = held_at(1, gate := Gate())
    engine, other = await open_engine(model, EAGER, characters=BOTH), await open_engine(model, EAGER, characters=BOTH)

    remarks = asyncio.create_task(engine.scenes.event("thunder", present=BOTH, id="e1"))
    await gate.reached()
    assert await other.cancel("e1")
    gate.open()
    assert ((await remarks).reply, len(model.sent())) == (None, 1)


async def test_a_cancel_says_so_from_the_moment_that_the_message_is_heard(open_engine):
    engine = await open_engine(ScriptedModel(lambda _: Gate().then("")))
    remark = await begun(lambda **listening: engine.scenes.event("thunder", remark=True, **listening))
    assert await engine.cancel()
    with pytest.raises(StoppedError):
        await remark


async def test_the_wait_for_an_earlier_remark_counts_toward_going_stale():
    with pytest.raises(DroppedError, match="took over 900 s"):
        async with TurnHandle(None, "e1", None, []).turn(900, waited=900):
            await Gate().then("")
