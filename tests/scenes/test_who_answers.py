import asyncio

import pytest

from greenroom import ConflictError, InputError, ModelError, StoppedError
from greenroom.scenes.names import named
from greenroom.testing import ScriptedModel
from greenroom.turn.receive import is_ignored

from support.gates import Gate, numbered
from support.projects import directs

ALL = ("odile", "bram", "cora")
EAGER = "[scenes.channels.party]\nplayer = 1\ncharacter = 0\n"


def speakers(turn):
    return [each.character for each in (turn, *turn.others) if each.reply]


async def lines(engine):
    return [(message.speaker, message.text) for message in await engine.messages()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bram, ask ODILE", ["bram", "odile"]),
        ("Odile's boat", ["odile"]),
        ("a bramble and a crocodile", []),
        ("the town is quiet", []),
        ("hey town guard", ["guard"]),
        ("Old Tom!", ["tom", "old"]),
        ("我想问小龙一件事", ["long"]),
        ("请问Bram在吗", ["bram"]),
    ],
)
def test_names_are_whole_words_and_the_earliest_comes_first(text, expected):
    cast = {
        "odile": ["Odile Marsh"],
        "bram": ["Bram"],
        "guard": ["Town Guard"],
        "old": ["Old"],
        "tom": ["Old Tom"],
        "long": ["小龙"],
    }
    assert named(text, cast) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I hope so, Maren.", ["maren"]),
        ("Hope you slept well. Will you row?", []),
        ("Old news", []),
        ("there is no hope", []),
        ("a gull took it", []),
        ("Hope, is that so?", ["hope"]),
        ("hey hope what do you sell", ["hope"]),
        ("Is Will here, or Old Gull?", ["will", "gull"]),
        ("is maren in", ["maren"]),
        ("Will tell me a joke", ["will"]),
        ("good night hope", ["hope"]),
        ("That takes prudence, Maren.", ["maren"]),
        ("Fair winds!", []),
    ],
)
def test_a_name_counts_only_where_it_is_used_as_one(text, expected):
    cast = {
        name.split()[-1].lower(): [name] for name in ("Hope", "Old Gull", "Maren", "Will", "Prudence", "Fair Annie")
    }
    assert named(text, cast) == expected


def test_an_ignored_prefix_must_end_a_word():
    texts = [".follow me", " go north", "go", "good morning", "Go on", "I go"]
    assert [is_ignored(text, [".", "go"]) for text in texts] == [True, True, True, False, False, False]


async def test_the_one_named_answers_and_all_present_overhear(open_engine):
    model = ScriptedModel(numbered())
    engine = await open_engine(model, EAGER, characters=ALL)

    turn = await engine.send("The key is oak, Bram. Tell Odile.", player="Ann", present=ALL[:2], channel="party")
    assert speakers(turn) == ["bram"]
    assert "others" not in turn.to_json()

    await engine.send("Well?", player="Ann", character="odile")
    assert "The key is oak" in model.prompts()[-1]
    assert "Bram: Reply 1." in model.prompts()[-1]
    await engine.send("Well?", player="Ann", character="cora")
    assert "oak" not in model.prompts()[-1]


async def test_without_a_channel_whoever_spoke_last_answers(open_engine):
    engine = await open_engine(ScriptedModel(), characters=ALL)
    said = ["Hello.", "Cora?", "Go on."]
    assert [(await engine.send(text, player="Ann", present=ALL)).character for text in said] == [
        "odile",
        "cora",
        "cora",
    ]


async def test_several_answer_up_to_the_maximum_and_the_message_is_rated_once(open_engine):
    model = ScriptedModel(numbered(), ratings={"friends": "POSITIVE"})
    engine = await open_engine(model, EAGER, characters=ALL)
    heard = []
    listening = {"on_speaker": heard.append, "on_speech": heard.append, "on_turn": lambda turn: heard.append("|")}

    turn = await engine.send("Hello, friends.", player="Ann", present=ALL, channel="party", id="m1", **listening)
    first, second = speakers(turn)
    assert "".join(heard) == f"{first}Reply 1.|{second}Reply 2.|"
    assert f"{first.title()}: Reply 1." in model.prompts()[1]
    assert [other["character"] for other in turn.to_json()["others"]] == [second]

    assert await engine.send("Hello, friends.", player="Ann", present=ALL, channel="party", id="m1") == turn
    await engine.drain()
    assert (len(model.sent()), model.rated) == (2, ["Hello, friends."])
    assert {each.character: each.value for each in await engine.relationships.all()} == {first: 0.6, second: 0.6}

    await engine.regenerate()
    assert (await lines(engine))[1:] == [(first.title(), "Reply 1."), (second.title(), "Reply 3.")]


async def test_chances_decide_and_a_rewind_rolls_nothing_anew(open_engine):
    engine = await open_engine(ScriptedModel(), "[scenes.channels.bar]\nplayer = 0.3\n", characters=ALL)

    async def answerers(count):
        say = {"player": "Ann", "present": ["odile"], "channel": "BAR"}
        return [bool((await engine.hear(f"Line {number}", **say)).answerers) for number in range(count)]

    # Outside 4 to 36 of 60 less than once in a hundred thousand runs.
    assert 4 <= sum(await answerers(60)) <= 36
    start = (await engine.messages())[-1].id
    rolls = set()
    for _ in range(8):
        rolls.add(tuple((await engine.hear("Anyone?", player="Ann", present=ALL, channel="bar")).answerers))
        await engine.rewind(start)
    assert len(rolls) == 1

    with pytest.raises(InputError, match=r"channel should be one of say, .*bar, whisper, not 'prty'"):
        await engine.send("Hi", player="Ann", present=ALL, channel="prty")


async def test_a_whisper_is_always_answered_and_nobody_else_hears_it(open_engine):
    model = ScriptedModel("Hm.")
    engine = await open_engine(model, "[scenes.channels.say]\nplayer = 0\n", characters=ALL)

    assert (await engine.send("Anyone?", player="Ann", present=ALL, channel="say")).reply is None
    turn = await engine.send("Cora stole it.", player="Ann", character="bram", present=ALL, channel="whisper")
    assert speakers(turn) == ["bram"]
    await engine.send("Well?", player="Ann", character="cora")
    assert "Anyone?" in model.prompts()[-1]
    assert "stole" not in model.prompts()[-1]

    with pytest.raises(InputError, match="whisper is for one character"):
        await engine.send("Psst.", player="Ann", present=ALL, channel="whisper")


async def test_an_ignored_message_is_kept_but_nobody_hears_it(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model, '[scenes]\nignore = [".", "follow"]\n')

    assert (await engine.send(".teleport home", player="Ann", character="odile")).reply is None
    await engine.send("Did I teleport?", player="Ann")
    await engine.drain()
    assert (await lines(engine))[0] == ("Ann", ".teleport home")
    assert len(model.sent()) == 1
    assert ".teleport" not in model.prompts()[0]
    assert model.rated == ["Did I teleport?"]


async def test_characters_who_name_each_other_stop_at_the_cap_until_a_player_speaks(open_engine):
    model = ScriptedModel("Ask Odile or Bram.")
    engine = await open_engine(
        model, "[scenes]\nmax_chain = 3\n", characters=ALL[:2], tree=directs("{{user}} is here.")
    )

    turn = await engine.send("Odile?", player="Ann", present=ALL[:2], facts={"tide": "low"}, id="m1")
    assert speakers(turn) == ["odile", "bram", "odile", "bram"]
    assert "tide: low" in model.prompts()[-1]
    assert "Ann is here." in model.prompts()[-1]
    assert turn.others[0].message.id == turn.reply.id
    assert await engine.send("Odile?", player="Ann", present=ALL[:2], facts={"tide": "low"}, id="m1") == turn

    assert speakers(await engine.scenes.say("Bram!", character="odile", present=ALL[:2], reply=True)) == []
    await engine.send("Hm.", player="Ann", present=ALL[:2], reply=False)
    line = await engine.scenes.say("Bram!", character="odile", present=ALL[:2], reply=True)
    assert speakers(line) == ["bram", "odile", "bram"]
    await engine.drain()
    assert model.rated == ["Odile?"]


async def test_a_character_who_takes_up_a_line_copies_no_sentence_but_may_repeat_itself_to_a_player(open_engine):
    goose, honey = "I hope the goose does not get too angry.", "Two jars of honey is a fair trade."
    model = ScriptedModel([goose, f"{honey} Bram, fetch it.", f"{honey} On my way. {goose}", f"As I said. {goose}"])
    engine = await open_engine(model, characters=ALL[:2])
    for text in ("Bram?", "Odile, I pay in honey.", "Bram, what was that?"):
        await engine.send(text, player="Ann", present=ALL[:2])
    assert [text for _, text in await lines(engine)][-3::2] == ["On my way.", f"As I said. {goose}"]


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("The ferry leaves at dawn tomorrow. And a tip.", "And a tip."),
        ("Aye! The ferry leaves at dawn tomorrow.\nPack.", "Aye! Pack."),
        ("Aye. It can be a little... choppy out there.", "Aye."),
        ("I doubt the ferry leaves at dawn tomorrow.", None),
        ("The ferry leaves at dawn tomorrow, she says.", None),
        ('You heard her: "The ferry leaves at dawn tomorrow." Pack.', None),
        ("Yes.", None),
    ],
)
async def test_a_second_answerer_copies_no_whole_sentence_but_may_quote_or_deny_it(open_engine, written, said):
    first = "The ferry leaves at dawn tomorrow. It can be a little... choppy out there.\nYes."
    engine = await open_engine(ScriptedModel([first, written]), characters=ALL[:2])
    turn = await engine.send("When?", player="Ann", character=ALL[:2])
    assert (turn.reply.text, turn.others[0].reply.text) == (first, said or written)


async def test_a_chain_by_chance_and_a_player_who_cuts_it_short(open_engine):
    gate = Gate()
    script = iter(["One.", gate, "Three.", "Four."])
    model = ScriptedModel(lambda _: step.then("Two.") if (step := next(script)) is gate else step)
    engine = await open_engine(model, "[scenes.channels.party]\ncharacter = 1\n", characters=ALL[:2])

    first = asyncio.create_task(engine.send("Odile?", player="Ann", present=ALL[:2], channel="party"))
    await gate.reached()
    assert (await engine.send("Quiet, Bram.", player="Ann", present=ALL[:2])).reply.text == "Three."
    assert speakers(await first) == ["odile"]
    assert "gave way" in (await first).warnings[0]
    assert [text for _, text in await lines(engine)] == ["Odile?", "One.", "Quiet, Bram.", "Three."]


async def test_a_second_answerer_that_fails_leaves_the_first_reply_standing(open_engine):
    engine = await open_engine(ScriptedModel(["One.", ModelError("down")]), EAGER, characters=ALL)

    turn = await engine.send("Hello.", player="Ann", present=ALL, channel="party")
    assert (turn.reply.text, turn.others) == ("One.", [])
    assert "did not speak. down" in turn.warnings[0]


async def test_cancelling_discards_the_reply_and_keeps_the_message(open_engine):
    gate = Gate()
    model = ScriptedModel(lambda _: gate.then("Too late."))
    engine = await open_engine(model)
    assert not await engine.cancel()

    running = asyncio.create_task(engine.send("One", player="Ann", id="m1"))
    await gate.reached()
    heard = asyncio.Event()
    queued = asyncio.create_task(engine.send("Two", player="Ann", id="m2", on_heard=lambda _: heard.set()))
    await heard.wait()
    assert not await engine.cancel("m3")
    for id, task in (("m2", queued), ("m1", running)):
        assert await engine.cancel(id)
        with pytest.raises(StoppedError, match="cancelled"):
            await task
    assert await lines(engine) == [("Ann", "One"), ("Ann", "Two")]

    gate.open()
    assert (await engine.send("One", player="Ann", id="m1")).reply.text == "Too late."


async def test_another_process_can_cancel(open_engine):
    gate = Gate()
    engine, other = (
        await open_engine(ScriptedModel(lambda _: gate.then("Too late."))),
        await open_engine(ScriptedModel()),
    )

    running = asyncio.create_task(engine.send("One", player="Ann", id="m1"))
    await gate.reached()
    assert [await other.cancel("m2"), await other.cancel("m1")] == [False, True]
    gate.open()
    with pytest.raises(ConflictError, match="cancelled"):
        await running
    assert await lines(engine) == [("Ann", "One")]


async def test_a_message_to_nobody_among_several_is_refused(open_engine):
    engine = await open_engine(ScriptedModel(), characters=ALL)
    with pytest.raises(InputError, match="Say which character"):
        await engine.send("Hello?", player="Ann")
