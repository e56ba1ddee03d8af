from greenroom import Message
from greenroom.frontends.cli.terminal.screens import TextScreen
from greenroom.testing import ScriptedModel

from support.gates import numbered
from support.projects import query

BOTH = ("odile", "bram")
EAGER = "[scenes.channels.party]\nplayer = 1\ncharacter = 0\n[scenes.events]\nchance = 1\n"


async def test_a_second_answerer_reads_the_first_answer_after_the_message(open_engine):
    judged = []
    model = ScriptedModel(numbered(), answers=lambda lines, _: judged.append([line.text for line in lines]))
    engine = await open_engine(model, EAGER, characters=BOTH, tree=query("Did {{user}} pay?"))

    turn = await engine.send("How much?", player="Ann", present=BOTH, channel="party")
    assert f"Ann: How much?\n{turn.character.title()}: Reply 1.\n\n<stage_notes>" in model.prompts()[1]
    assert model.prompts()[1].count("Reply 1.") == 1
    assert judged == [["How much?"]] * 2

    turn = await engine.scenes.event("thunder", present=BOTH)
    assert f"<event>thunder</event>\n{turn.character.title()}: Reply 3." in model.prompts()[3]


async def test_no_message_or_line_of_a_prompt_is_empty(open_engine):
    model = ScriptedModel([{"text": "", "command": {"type": "doEmote", "emote": "joy"}}, "Aye."])
    toml = "[scenes.channels.party]\ncharacter = 1\n[characters.cora]\nactions = []\n"
    files = {"prompts/idle.md": "Talk of {topic}", "characters/cora.yaml": "name: Cora\ndescription: A cook.\n"}
    engine = await open_engine(model, toml, characters=BOTH, files=files)

    turn = await engine.send("Odile?", player="Ann", present=[*BOTH, "cora"], channel="party")
    assert (turn.reply.text, turn.others) == ("", [])
    await engine.send("Cora?", player="Ann", character="cora")
    await engine.scenes.idle(present=["cora"], always=True)
    assert [each.role for each in model.sent()[-1].messages] == ["system", "user", "assistant", "user"]
    assert all(each.text.strip() for each in model.sent()[-1].messages)
    assert "Odile:" not in model.prompts()[-1]


async def test_a_deep_mind_guesses_at_no_message_and_keeps_no_direction(open_engine):
    silent = {"reason": "I would rather not warn her.", "choice": "nothing", "feedback": ""}
    model = ScriptedModel(stages={"reflect": [silent, silent, {"choice": "respond"}]})
    engine = await open_engine(model, settings='mind = "deep"')

    assert (await engine.scenes.event("thunder", remark=True)).reply is None
    assert (await engine.scenes.speak("Warn her.", player="Ann")).reply is None
    assert (len(model.sent("thought")), model.sent("theory")) == (2, [])
    await engine.send("Would you rather warn me?", player="Ann")
    assert "not warn her" not in model.prompts()[-1]


async def test_a_characters_whisper_is_heard_by_no_other(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model, characters=BOTH)

    line = {"character": "odile", "player": "Ann", "present": BOTH, "channel": "whisper", "reply": True}
    assert (await engine.scenes.say("Bram stole it.", **line)).reply is None
    await engine.send("Who stole it?", player="Ann", character="bram")
    assert "Bram stole" not in model.prompts()[-1]


async def test_a_rehearsal_takes_only_the_characters_own_lines(open_engine):
    engine = await open_engine(ScriptedModel(numbered()), EAGER, characters=BOTH, tree=query("Did {{user}} pay?"))
    turn = await engine.send("How much?", player="Ann", present=BOTH, channel="party")
    await engine.scenes.say("Next!", character=turn.character)

    rehearsal = await engine.scenarios.record(player="Ann", character=turn.character)
    assert (rehearsal["greeting"], [each["reply"] for each in rehearsal["turns"]]) == ("", ["Reply 1."])


def test_the_terminal_shows_an_event_as_nobodys_words(capsys):
    TextScreen("Odile", echo=False).message(Message("e1", "Ann", "Ann fell", "Ann", "event", "", []))
    assert capsys.readouterr().out.strip() == "[Ann fell]"
