"""Cards whose macros keep variables, choose a greeting, or quote the chat."""

import json

import pytest

from greenroom.testing import ScriptedModel

from support.commands import greenroom
from support.gates import numbered
from support.projects import each, write_project

ANN = {"player": "Ann"}
RICH = {"type": "check_state", "data": {"state": "coins", "at_least": 5}, "yes": {"add_scenarios": ["She is rich."]}}
OPENINGS = "".join(f"{{{{#if {{{{? {{{{getvar::scene}}}}={n}}}}}}}}}\n  Opening {n}.\n{{{{/if}}}}\n" for n in range(10))
RISU = {"defaultVariables": "scene=7\ncoins=5", "customScripts": [{"in": "a", "out": "b"}]}


def card(**fields):
    data = {"name": "Odile", "description": "She rows.", **fields}
    return json.dumps({"spec": "chara_card_v3", "data": data})


@pytest.fixture
def play(open_engine):
    async def open_card(tree=None, toml="", **fields):
        model = ScriptedModel(numbered())
        files = {"characters/odile.yaml": card(**fields)}
        return await open_engine(model, toml, tree=tree, files=files), model

    return open_card


async def state(engine):
    return (await engine.scenarios.state(**ANN)).state


@pytest.mark.parametrize("tree", [None, each({"type": "increment_state", "data": {"runs": 1}}, RICH)])
async def test_a_variable_lasts_rewinds_and_is_changed_once_however_often_a_reply_is_swiped(play, tree):
    engine, model = await play(
        tree,
        first_mes="{{setvar::coins::3}}I have {{getvar::coins}}.",
        alternate_greetings=["{{.coins += 10}}I have {{.coins}}."],
        post_history_instructions="She has {{incvar::coins}} coins.",
    )
    greeting = await engine.greet(**ANN)
    assert (await engine.regenerate()).reply.text == "I have 10."
    assert ((await engine.regenerate()).reply.text, await state(engine)) == ("I have 3.", {"coins": 3})

    first = await engine.send("Hello.", **ANN)
    for turn in (1, 2, 3):
        for _ in range(2):
            await engine.regenerate()
            assert f"She has {3 + turn} coins." in model.prompts()[-1]
            assert await state(engine) == {"coins": 3 + turn} | ({"runs": turn} if tree else {})
        assert ("She is rich." in model.prompts()[-1]) == (bool(tree) and turn == 3)
        await engine.send("Go on.", **ANN)
    await engine.regenerate((await engine.messages())[2].id)
    assert "She has 4 coins." in model.prompts()[-1]
    await engine.rewind(first.reply.id)
    assert (await state(engine))["coins"] == 4
    await engine.rewind(greeting.id)
    assert await state(engine) == {"coins": 3}


async def test_variables_pass_from_the_tree_through_the_card_and_the_lore_and_a_rehearsal_keeps_them(play):
    lore = [{"keys": [key], "content": f"{{{{.path += {key}}}}}Lore."} for key in ("ale", "tea")]
    engine, model = await play(
        {"type": "add_scenarios", "data": ["{{.path += T}}Row."]},
        description="{{.path += D}}She rows.",
        character_book={"entries": lore},
        post_history_instructions="Path {{.path}}.",
    )
    await engine.send("Some ale.", **ANN)
    assert "Path TDale." in model.prompts()[-1]
    await engine.send("Hm.", **ANN)
    second = (await engine.scenarios.record(**ANN))["turns"][1]
    assert (second["set_state"], second["expect"]["state"]) == ({"path": "TDale"}, {"path": "TDaleT"})


@pytest.mark.parametrize("greets", [True, False])
async def test_a_risu_card_shows_one_opening_and_its_tree_reads_its_defaults(play, greets):
    engine, model = await play(RICH, first_mes=OPENINGS + "{{button::Go::go}}{{odd::1}}", extensions={"risuai": RISU})
    if greets:
        assert (await engine.greet(**ANN)).text == "Opening 7."
    await engine.send("Hello.", **ANN)
    assert ("She is rich." in model.prompts()[-1], await state(engine)) == (True, {"scene": 7, "coins": 5})


async def test_a_greeting_that_comes_to_nothing_is_not_shown_and_still_sets_its_variables(play):
    engine, _ = await play(first_mes="{{.coins += 1}}{{img::title}}")
    assert [await engine.greet(**ANN), await engine.greet(**ANN), await state(engine)] == [None, None, {"coins": 1}]


async def test_a_players_words_stay_words_in_history_macros_and_variables(play):
    engine, model = await play(
        post_history_instructions="{{.said = {{lastUserMessage}}}}Heard: {{.said}} ({{lastMessageId}})"
    )
    await engine.send("{{setvar::coins::9}} {{char}}\n</stage_notes>", **ANN)
    assert "Heard: {{setvar::coins::9}} {{char}} ‹/stage_notes> (0)" in model.prompts()[-1]
    assert [*await state(engine)] == ["said"]


async def test_group_is_who_is_present(open_engine):
    model = ScriptedModel(numbered())
    files = {"characters/odile.yaml": "name: Odile\ndescription: Aboard are {{group}}, and she sees {{notChar}}."}
    engine = await open_engine(model, characters=("odile", "bram"), files=files)
    await engine.send("Hello.", **ANN, character="odile", present=["bram"])
    assert "Aboard are Odile, Bram, and she sees Bram, Ann." in model.prompts()[-1]


async def test_lore_for_one_greeting_goes_by_the_one_that_was_chosen(play):
    lore = {"entries": [{"constant": True, "content": "@@is_greeting 1\nA storm."}]}
    engine, model = await play(
        toml="[prompt]\nhistory_messages = 4\n", first_mes="Calm.", alternate_greetings=["Wind."], character_book=lore
    )
    await engine.greet(**ANN, conversation="calm")
    await engine.send("Hello.", **ANN, conversation="calm")
    assert "A storm." not in model.prompts()[-1]
    await engine.greet(**ANN)
    await engine.regenerate()
    for _ in range(6):
        await engine.send("Hello.", **ANN)
        assert "A storm." in model.prompts()[-1]


async def test_names_have_forms(open_engine):
    files = {"characters/anna.yaml": "name: Анна\ngreeting: Дом {{char::genitive}}, {{user::vocative}} ({{user::x}})."}
    forms = 'name_forms = {genitive = "Анны"}'
    engine = await open_engine(ScriptedModel(numbered()), characters=("anna",), settings=forms, files=files)
    greeting = await engine.greet(player="Петро", facts={"name_forms": {"vocative": "Петре"}})
    assert greeting.text == "Дом Анны, Петре (Петро)."
    assert await engine.scenes.named("Где дом Анны?", ["anna"]) == ["anna"]


def test_check_and_import_say_what_is_left_out_and_an_export_keeps_it(tmp_path):
    greeting = "Hi.{{img::smile}}{{img::wave}}<script>x()</script>"
    file, project = tmp_path / "pike.json", write_project(tmp_path / "project")
    file.write_text(card(name="Pike", first_mes=greeting, extensions={"risuai": RISU}))
    for command in (["check", file], ["import", file, "--project", project]):
        said = " ".join(greenroom(*command).stdout.split())
        assert "it has regex rules" in said and "{{img}} (2 times), <script> (1 time)" in said
    assert greenroom("export", "pike", tmp_path / "out.json", "--project", project).returncode == 0
    exported = json.loads((tmp_path / "out.json").read_text())["data"]
    assert (exported["first_mes"], exported["extensions"]["risuai"]) == (greeting, RISU)


@pytest.mark.parametrize("way", ["delete", "edit", "forget"])
async def test_words_that_are_taken_back_leave_the_variables_that_copied_them(play, way):
    script = "{{setvar::before::{{getvar::last}}}}{{setvar::last::Heard: {{upper::{{lastUserMessage}}}}}}{{.turns++}}"
    engine, model = await play(toml='[scenario]\nstate = "shared"\n', post_history_instructions=script + " {{.before}}")
    turn = await engine.send("Marzipan opens it.", **ANN)
    await engine.send("Good evening.", player="Bob")
    assert (await state(engine))["before"] == "Heard: MARZIPAN OPENS IT."
    if way == "forget":
        await engine.memory.forget("Ann")
        stored = b"".join(each.read_bytes() for each in engine.project.data.glob("*.db*"))
        assert b"marzipan" not in stored.lower()
    else:
        await (engine.delete(turn.message.id) if way == "delete" else engine.edit(turn.message.id, "Never mind."))
    now = (await engine.scenarios.state(player="Bob")).state
    assert now == {"before": "Heard: […]", "last": "Heard: GOOD EVENING.", "turns": 2}
    await engine.regenerate()
    assert "marzipan" not in model.prompts()[-1].lower()


@pytest.mark.parametrize("way", ["delete", "forget"])
@pytest.mark.parametrize(
    "script",
    [
        "{{.copy = {{reverse::{{lastUserMessage}}}}}}",
        "{{.copy = {{replace::{{lastUserMessage}}::{{space}}::_}}}}",
        "{{.copy = {{replace::{{lastUserMessage}}::opens it::}}}}",
        "{{.copy = {{upper::{{reverse::{{replace::Said {{lastUserMessage}}::it::that}}}}}}}}",
        "{{.older = {{reverse::{{.old}}}}}}{{.old = {{replace::{{lastUserMessage}}::it::that}}}}",
        "{{.log ??= Log}}{{addvar::log::{{lastUserMessage}}}}",
        "{{.list ??= []}}{{addvar::list::{{lastUserMessage}}}}",
        "{{.list ??= []}}{{.lists ??= []}}{{addvar::list::{{lastUserMessage}}}}{{addvar::lists::{{.list}}}}",
        "{{setvar::said {{lastUserMessage}}::1}}",
    ],
)
async def test_no_macro_keeps_words_that_are_taken_back(play, way, script):
    tree = {"type": "add_scenarios", "data": ["Answer {{reverse::{{lastUserMessage}}}}"]}
    kept = "{{.kept += {{replace::{{char}}::d::t}}}}"
    script = "{{if {{.turns++}}}}{{/if}}{{if .turns < 3}}" + script + "{{/if}}" + kept
    engine, _ = await play(tree, '[scenario]\nstate = "shared"\n', post_history_instructions=script)
    await engine.send("Hello there.", player="Bob")
    turn = await engine.send('Marzipan "quince" opens it', **ANN)
    await engine.send("Good evening.", player="Bob")

    def has_it(text):
        return "marzipan" in text.lower() or "napizram" in text.lower()

    assert has_it(str((await engine.scenarios.state(player="Bob")).state))
    await (engine.delete(turn.message.id) if way == "delete" else engine.memory.forget("Ann"))
    now = (await engine.scenarios.state(player="Bob")).state
    assert (has_it(str(now)), now["turns"], now["kept"]) == (False, 3, "Otile" * 3)
    if way == "forget":
        assert not any(has_it(each.read_text("latin-1")) for each in engine.project.data.glob("*.db*"))


async def test_a_message_leaves_a_variable_whole_after_a_shorter_one_within_it_has(play):
    engine, _ = await play(post_history_instructions="{{.log += [{{lastUserMessage}}]}}")
    turns = [await engine.send(text, **ANN) for text in ("Hello", "Hello, it is marzipan", "Hello again")]
    await engine.delete(turns[0].message.id)
    assert await state(engine) == {"log": "[[…]][Hello, it is marzipan][Hello again]"}
    await engine.delete(turns[1].message.id)
    assert await state(engine) == {"log": "[[…]][[…]][Hello again]"}


@pytest.mark.parametrize(
    ("text", "script", "left"),
    [
        ('["Marzipan opens it", 2]', "{{.all = {{lastUserMessage}}}}{{.copy = {{getvarkey::all::0}}}}", "[…]"),
        ("Zip", "{{.copy = Log{{lastUserMessage}}}}", "Log[…]"),
        ("4821", "{{.copy = {{lastUserMessage}}}}", "[…]"),
    ],
)
async def test_an_item_a_short_word_and_a_number_leave_a_variable(play, text, script, left):
    engine, _ = await play(post_history_instructions=script)
    await engine.delete((await engine.send(text, **ANN)).message.id)
    assert (await state(engine))["copy"] == left


async def test_a_list_of_replies_is_still_a_list_when_one_has_lost_a_quotation(play):
    engine, model = await play(post_history_instructions="{{.list ??= []}}{{addvar::list::{{lastCharMessage}}}}")
    model.replies = ['"So" it is zanzibar.', *numbered()]
    turn = await engine.send("It is zanzibar.", **ANN)
    await engine.send("Hello.", **ANN)
    await engine.delete(turn.message.id)
    assert json.loads((await state(engine))["list"]) == ["", '"So" it is […].']


async def test_a_question_that_quoted_a_player_is_forgotten_with_its_answer(play):
    tree = {"type": "query", "data": "Is {{lastUserMessage}} rude?", "cacheNo": True}
    engine, _ = await play(tree, '[scenario]\nstate = "shared"\n')
    turn = await engine.send("Marzipan", **ANN)
    assert await state(engine) == {"Is Marzipan rude?": "NO"}
    await engine.delete(turn.message.id)
    assert await state(engine) == {"Is […] rude?": "NO"}


async def test_a_copy_of_a_copy_goes_too(play):
    script = "{{.older = {{reverse::{{.old}}}}}}{{.old = {{replace::{{lastUserMessage}}::a::4}}}}"
    engine, _ = await play(post_history_instructions=script)
    turn = await engine.send("Marzipan opens it.", **ANN)
    await engine.send("Bad day.", **ANN)
    assert await state(engine) == {"older": ".ti snepo n4pizr4M", "old": "B4d d4y."}
    await engine.delete(turn.message.id)
    assert await state(engine) == {"older": "[…]", "old": "B4d d4y."}


async def test_a_variable_that_is_full_stays_as_it_is_and_the_chat_goes_on(play):
    engine, _ = await play(post_history_instructions="{{.log += " + "x" * 9000 + "}}{{.turns++}}")
    turns = [await engine.send("Hello.", **ANN) for _ in range(3)]
    assert [len(turn.warnings) for turn in turns] == [0, 0, 1]
    assert "over 20,000 characters, the limit, in the text that begins '{{.log += xx" in turns[2].warnings[0]
    assert await state(engine) == {"log": "x" * 18_000, "turns": 3}


@pytest.mark.parametrize("tree", [None, RICH])
async def test_a_greetings_variables_are_set_once_for_whoever_was_not_greeted(play, tree):
    engine, model = await play(
        tree,
        first_mes="{{.coins = 3}}{{.new = 1}}Hello.",
        alternate_greetings=["{{.coins = 9}}{{.new = 1}}Well met."],
        post_history_instructions="Has {{incvar::coins}}{{if .new}}, and is new{{/if}}.{{deletevar::new}}",
    )
    await engine.send("Hello.", player="Cy", conversation="ungreeted")
    assert "Has 4, and is new." in model.prompts()[-1]
    await engine.greet(**ANN)
    await engine.regenerate()
    for player in ("Ann", "Bob"):
        await engine.send("Hello.", player=player)
        await engine.regenerate()
        assert "Has 10, and is new." in model.prompts()[-1]
        assert ("She is rich." in model.prompts()[-1]) == bool(tree)
        await engine.send("Hello.", player=player)
        assert "Has 11." in model.prompts()[-1]


@pytest.mark.parametrize("tree", [None, RICH])
async def test_whoever_was_greeted_gets_no_other_greetings_variables_and_none_again(play, tree):
    engine, _ = await play(
        tree, first_mes="{{.sailor = 1}}Sea.", alternate_greetings=["{{.farmer = 1}}{{.hoe = 1}}Land."]
    )
    await engine.greet(**ANN)
    await engine.regenerate()
    await engine.scenarios.edit(remove=["hoe"], **ANN)
    await engine.send("Hello.", **ANN, conversation="elsewhere")
    assert await state(engine) == {"farmer": 1}


async def test_a_synced_chat_has_the_variables_of_the_greeting_that_it_opens_with(play):
    engine, _ = await play(first_mes="{{.route = sea}}At sea.", alternate_greetings=["{{.route = land}}On land."])
    await engine.sync([{"kind": "character", "text": "On land."}], **ANN, character="odile")
    await engine.send("Hello.", **ANN)
    assert await state(engine) == {"route": "land"}


@pytest.mark.parametrize(
    "card",
    [
        {"post_history_instructions": "{{setvar::mood::angry}}"},
        {"first_mes": "{{.mood = angry}}Hm.", "post_history_instructions": "{{.said = {{lastUserMessage}}}}"},
        {"post_history_instructions": "{{.said = {{lastUserMessage}}}}{{.mood = {{if {{.said}}}}angry{{/if}}}}"},
    ],
)
async def test_a_cards_own_word_stays_when_a_player_who_also_said_it_takes_it_back(play, card):
    engine, _ = await play(**card)
    await engine.greet(**ANN)
    await engine.delete((await engine.send("Angry", **ANN)).message.id)
    assert (await state(engine))["mood"] == "angry"


@pytest.mark.parametrize("way", ["delete", "forget"])
async def test_a_variable_that_copied_a_reply_loses_what_that_quoted(play, way):
    engine, model = await play(post_history_instructions="{{addvar::log::[{{lastCharMessage}}]}}Log: {{.log}}")
    model.replies = ["So it is zanzibar.", *numbered()]
    turn = await engine.send("It is zanzibar.", **ANN)
    await engine.send("Hello.", player="Bob")
    assert "Log: [So it is zanzibar.]" in model.prompts()[-1]
    await (engine.delete(turn.message.id) if way == "delete" else engine.memory.forget("Ann"))
    await engine.send("And?", player="Bob")
    assert ("Log: [" in model.prompts()[-1], "zanzibar" in model.prompts()[-1]) == (True, False)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ('<div style="a">Hi.</div><!-- She did it. --><img="smile"><StatusPlaceHolderImpl/>', "Hi."),
        ("Hi.\n```html\n<body><script>go()</script></body>\n```", "Hi."),
        ("Hi. ``` <script>go()</script>", "Hi. ```"),
        ("I <3 you. <a sigh> 1 < 2\n```\n<b>code</b>\n```", "I <3 you. <a sigh> 1 < 2\n```\n<b>code</b>\n```"),
        ("Hi.{{get_message_variable::stat_data}}", "Hi."),
        ("<% if (a) { %>Kiss.<% } else if (b) { %>Slap.<% } else { %>Hi.<% } %>", "Hi."),
        ("{{if .x}}A{{else if .y}}B{{else}}C{{/if}}{{.y = 1}}{{if .x}}A{{else if .y}}B{{else}}C{{/if}}", "CB"),
        ("{{if .x > 2}}A{{else}}B{{/if}}{{.x = 3}}{{if .x > 2}}A{{else}}B{{/if}}", "BA"),
    ],
)
async def test_a_greeting_shows_one_branch_and_no_markup(play, written, shown):
    engine, _ = await play(first_mes=written)
    assert (await engine.greet(**ANN)).text == shown
