"""Clients that send less than the whole chat lose none of it."""

import pytest

from greenroom.testing import ScriptedModel

from support.gates import numbered
from support.syncing import texts

COUNT = {"type": "increment_state", "data": {"runs": 1}}
PLOT = {"type": "sequence", "nodes": [COUNT, {"type": "add_scenarios", "data": ["This is run {{state::runs}}."]}]}
SYSTEM = {"role": "system", "content": "Be brief."}


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


async def answer(client, messages, director, **options):
    model = "director/odile" if director else "odile"
    return (await client.chat.completions.create(model=model, messages=messages, **options)).choices[0]


async def stored(engine, choice):
    return await texts(engine, world=choice.greenroom["world"], conversation=choice.greenroom["conversation"])


@pytest.mark.parametrize("director", [False, True])
async def test_only_the_newest_message_with_an_id(open_engine, connect, director):
    model = ScriptedModel(numbered(), ratings={"Thanks": "POSITIVE"})
    engine = await open_engine(model, tree=PLOT, background=False)
    client = (await connect(engine))()

    async def ask(*messages):
        return await answer(client, messages, director, extra_body={"greenroom": {"chat": "1"}})

    for line in ("Thanks.", "I keep bees.", "Thanks.", "Thanks."):
        choice = await ask(user(line))
    assert await stored(engine, choice) == ["Thanks.", "Reply 1.", "I keep bees.", "Reply 2.", "Thanks.", "Reply 4."]
    assert "This is run 3." in model.prompts()[-1]
    assert director or "I keep bees." in model.prompts()[-1]
    await engine.drain()
    assert await engine.relationships.get(player="admin", world=choice.greenroom["world"]) == pytest.approx(0.65)

    # Once a client has shown that it keeps the chat, a lone line is the first one, written again.
    await ask(user("Thanks."), assistant("Reply 4."), user("Well?"))
    assert await stored(engine, await ask(user("Hello."))) == ["Hello.", "Reply 6."]


async def test_a_window_that_slides(open_engine, connect):
    model = ScriptedModel(numbered())
    engine = await open_engine(model, tree=PLOT, background=False)
    client = (await connect(engine))()
    for pinned, window, greeted in [(0, 2, False), (0, 3, False), (1, 2, False), (1, 3, True)]:
        chat = [assistant("Mind the step.")] if greeted else []
        for number in range(4):
            chat.append(user(f"Line {number}."))
            sent = [SYSTEM, *chat[:pinned], *chat[pinned:][-window:]]
            choice = await answer(client, sent, director=greeted, user=f"{pinned} {window}")
            chat.append(assistant(choice.message.content))
        assert "This is run 4." in model.prompts()[-1], (pinned, window)
        if greeted:
            # The first slide is just what deleting that exchange looks like.
            del chat[1:3]
        assert await stored(engine, choice) == [message["content"] for message in chat], (pinned, window)
