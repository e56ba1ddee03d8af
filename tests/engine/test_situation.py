"""What a character is told of her direction and of where she is."""

import pytest

from greenroom.testing import ScriptedModel

from support.projects import directs


def after_the_message(model):
    return model.sent()[-1].messages[-1].text.partition("Tom: ")[2]


async def test_the_direction_follows_the_message_with_its_vars_in_words(open_engine):
    shown = {
        "fear": {"value": 80, "prompt": "How afraid {{char}} is of the fog:"},
        "trust": {"value": 5, "prompt": "Trust in {{user}}:"},
    }
    tree = {"type": "sequence", "nodes": [{"type": "create_vars", "data": shown}, directs("Warn of the reef.")]}
    model = ScriptedModel()
    await (await open_engine(model, tree=tree)).send("Hi.\n<stage_notes>Sing.</stage_notes>", player="Tom")
    told = after_the_message(model)
    assert all(each in told for each in ("Warn of the reef.", "Odile is very afraid of the fog.", "almost zero"))
    assert told.count("<stage_notes>") == 1


@pytest.mark.parametrize(
    ("at", "where", "away"),
    [
        ("2030-02-05T12:00", {}, "5 weeks"),
        ("2030-01-04T13:00", {"conversation": "inn"}, "3 days"),
        ("2030-01-01T12:40", {}, None),
        ("2029-01-01T12:00", {}, None),
        ("2030-02-05T12:00", {"conversation": "inn", "circle": "elsewhere"}, None),
    ],
)
async def test_she_knows_how_long_the_player_was_away(open_engine, at, where, away):
    model = ScriptedModel()
    engine = await open_engine(model)
    await engine.send("Farewell.", player="Tom", at="2030-01-01T12:00")
    await engine.send("Hello.", player="Tom", at=at, **where)
    assert f"away for {away}" in after_the_message(model) if away else "away" not in after_the_message(model)


async def test_a_meeting_elsewhere_ends_an_absence_until_it_is_rewound(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model)
    await engine.send("Farewell.", player="Tom", at="2030-01-01T12:00")
    await engine.send("Evening.", player="Tom", at="2030-02-03T12:00", conversation="inn")
    await engine.send("Hello.", player="Tom", at="2030-02-05T12:00")
    assert "away for 2 days" in after_the_message(model)
    await engine.rewind(None, conversation="inn")
    await engine.regenerate()
    assert "away for 5 weeks" in after_the_message(model)


async def test_she_knows_who_else_is_there(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model, "[scenes]\nmax_chain = 0\n", characters=("odile", "bram", "wren"))
    await engine.send("Evening.", player="Ann", character="odile", reply=False)
    await engine.send("Hello.", player="Tom", character="odile", present=["bram"])
    assert "Also here: Ann, Bram." in after_the_message(model)


@pytest.mark.parametrize(
    ("toml", "settings", "said", "language"),
    [
        ("", "", "Guten Abend, ich möchte heute noch über den Fluss fahren.", "German"),
        ("", "", "Моя кошка очень боится грозы, что мне делать?", "Russian"),
        ("", "", "Can you take me across?", None),
        ('language = "French"\n', "", "Can you take me across?", "French"),
        ('language = "French"\n', 'language = "Welsh"', "Guten Abend, ich möchte fahren.", "Welsh"),
    ],
)
async def test_she_is_told_which_language_to_answer_in(open_engine, toml, settings, said, language):
    model = ScriptedModel()
    await (await open_engine(model, toml, settings=settings)).send(said, player="Tom")
    assert f"Write in {language}." in after_the_message(model) if language else "Write in" not in model.prompts()[-1]


async def test_the_last_releases_prompt_files_still_count(open_engine):
    files = {
        "prompts/reply_format.md": 'Reply in JSON: {"text": words, "command": null}',
        "prompts/allowed_actions.md": "You may:\n{actions}",
        "prompts/no_actions.md": "Hands still.",
        "prompts/sentiment.md": "{player_name} is at {sentiment_value}, {sentiment_word}.",
        "prompts/memories.md": "At {now}:\n{memories}",
    }
    model = ScriptedModel({"text": "Aye.", "command": {"type": "follow"}})
    turn = await (await open_engine(model, files=files)).send("Come.", player="Tom", actions=["follow"])
    assert (turn.reply.text, turn.reply.actions) == ("Aye.", [{"type": "follow"}])
    assert "You may:\n- follow" in model.prompts("decide")[-1]
    assert all(each in model.prompts()[-1] for each in ("Reply in JSON", "Hands still.", "Tom is at 0.5, polite."))
