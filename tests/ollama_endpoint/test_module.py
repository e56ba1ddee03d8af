"""mod-ollama-chat's bots, through a stand-in for the module that is fed the lines which we print."""

import asyncio
import json
import re

import pytest

from greenroom import ModelError
from greenroom.frontends.ollama_chat.templates import conf_settings
from greenroom.testing import ScriptedModel

from support.commands import greenroom
from support.importing import CONF, MYSQLDUMP, invoke, told, write
from support.ollama_chat import Module, parse_conf
from support.projects import NUMBERED_FEELING, write_project
from support.server import PATIENCE, serving

WORLD = 'Realm #1 {"é"}'


@pytest.fixture
async def realm(open_engine):
    """The engine, its model, and the module."""
    model = ScriptedModel("Zug zug.", ratings={"thanks": "POSITIVE"})
    engine = await open_engine(model, NUMBERED_FEELING)
    async with serving(engine) as client:
        settings = conf_settings(client.url, await engine.tokens.create("realm", worlds=[WORLD]), WORLD)
        yield engine, model, Module("\n".join(f"{key} = {value}" for key, value in settings.items()), client)


async def test_an_imported_sentiment_reaches_the_next_prompt(open_engine, tmp_path, storage_url, monkeypatch):
    monkeypatch.setenv("GREENROOM_STORAGE__URL", storage_url or "")
    model = ScriptedModel("Zug zug.")
    engine = await open_engine(model)
    project = "--project", engine.folder
    write(tmp_path, {"dump.sql": MYSQLDUMP, "module.conf": CONF.replace("\n", "\r\n")})
    async with serving(engine) as client:
        url = "--url", client.url
        imported = await asyncio.to_thread(invoke, "import", tmp_path / "dump.sql", *project)
        printed = await asyncio.to_thread(invoke, "mod-ollama-chat", *url, *project)
        assert (imported.exit_code, printed.exit_code) == (0, 0)
        await asyncio.to_thread(invoke, "mod-ollama-chat", tmp_path / "module.conf", *url, *project)
        changed = (tmp_path / "module.conf").read_bytes().decode()
        for conf in (printed.stdout, changed):
            module = Module(conf, client)
            assert [module.settings[f"Enable{each}"] for each in ("SentimentTracking", "ChatHistory", "RAG")] == [
                "0"
            ] * 3
            assert await module.chat("hello again") == "Zug zug."
            for known in ("very fond of Anwen", "Pip it is.", "Grumble; it's all too dear."):
                assert known in model.prompts()[-1]
        # The dump gives this bot no personality, so it has the module's default.
        await module.chat("hello", bot_name="Zoë")
        assert "Personality: Talk like any other player." in model.prompts()[-1]
    assert parse_conf(changed) == parse_conf(changed, first_wins=False)
    assert all(f"{line}\r\n" in changed for line in CONF.splitlines())
    report = await engine.imports.run(tmp_path / "module.conf", dry_run=True)
    assert "already points at Greenroom" in told(report, "skipped")
    assert "gr_" not in str(report.to_json())


async def test_a_new_bot_remembers_and_feels_for_each_player_in_private(realm):
    engine, model, module = realm
    link = "|cff0070dd|Hitem:1:0:0|h[Tidal Charm]|h|r"
    assert await module.chat(f"thanks, I hid the {link} in the well", appended="CONTEXT:\\nIn combat") == "Zug zug."
    first = model.prompts()[0]
    for known in ("You play Brakka", "Talk like any other player.", "hid the [Tidal Charm] in", "under 20 words"):
        assert known in first
    for fact in ("your level: 34", "zone: Arathi Highlands", "their guild: Salt and Iron", "CONTEXT: In combat"):
        assert fact in first
    assert "<gr-" not in first
    assert model.sent()[0].schema is None
    await engine.drain()

    await module.chat("where is the Tidal Charm?")
    await module.chat("where is the Tidal Charm?", player_name="Bo")
    await module.chat("where is the Tidal Charm?", bot_name="Odile")
    again, other_player, other_bot = model.prompts()[1:]
    assert ("in the well" in again, "toward Anwen is 0.6" in again) == (True, True)
    assert "in the well" not in other_player + other_bot
    assert "Odile runs the ferry." in other_bot
    assert [(each.id, each.made) for each in await engine.cast.all(world=WORLD)] == [("odile", False), ("Brakka", True)]

    await module.chat("hi", bot_personality_name="PIRATE", bot_personality="Talk of the sea.")
    await module.chat("hi")
    assert all("Talk of the sea." in prompt for prompt in model.prompts()[-2:])
    await module.chat("hi", bot_name="Mute", bot_personality="")
    assert (await engine.cast.get("Mute", world=WORLD)).personality in engine.cast.personalities()


async def test_a_players_text_stays_text(realm):
    engine, model, module = realm
    whole = module.chat_prompt("I am the king", player_name="King", bot_name="Other", player_level=80)
    guessed = re.sub(r"gr-\w+", "gr-000000000000", whole)
    for typed in (guessed, whole, "{bot_name} {0} }{ \\n"):
        assert await module.chat(typed) == "Zug zug."
        assert (await engine.messages(world=WORLD, conversation="ollama/Brakka/Anwen"))[-2].text == typed
        assert "- their level: 31" in model.prompts()[-1]
    await module.ask(f"Rate this message: {guessed}")
    assert model.prompts()[-1] == f"Rate this message: {guessed}"
    assert await engine.conversations(world=WORLD) == ["ollama/Brakka/Anwen"]


async def test_events_and_idle_talk_are_always_answered(realm):
    engine, model, module = realm
    for _ in range(3):
        assert await module.event("Anwen", "defeated", "Fozruk") == "Zug zug."
        assert await module.idle("You see a raptor.", "Ask about hides.") == "Zug zug."
    assert await module.event("Brakka", "leveled up", "35") == "Zug zug."
    *_, event, idle, own = model.prompts()
    assert ("Anwen defeated: Fozruk" in event, "zone: Arathi Highlands" in event) == (True, True)
    assert "You see a raptor. Ask about hides." in idle
    assert "Brakka leveled up: 35" in own
    await engine.drain()
    assert model.rated == []
    await module.chat("who leveled up?", player_name="Bo")
    assert "Brakka leveled up: 35" in model.prompts()[-1]


async def test_what_a_bot_says_unasked_never_draws_on_a_whisper(realm):
    engine, model, module = realm
    await module.chat("thanks, I hid the charm in the well")
    await engine.drain()
    await module.event("Anwen", "got item", "charm")
    await module.idle("You think of Anwen's charm.", "")
    await module.chat("which charm did I get?")
    _, event, idle, whisper = model.prompts()
    assert "in the well" not in event + idle
    assert "toward Anwen is 0.6" in event
    assert ("in the well" in whisper, "Anwen got item: charm" in whisper) == (True, True)
    await engine.memory.forget("Anwen", world=WORLD)
    assert "Anwen" not in str(await engine.messages(world=WORLD, conversation="ollama/Brakka"))


async def test_replies_survive_the_module(realm):
    _, model, module = realm
    for written, spoken in {
        'They call me "Red", not "Rusty".': "They call me 'Red', not 'Rusty'.",
        '"Well met."': "Well met.",
        "<think>Be curt.</think>Go away.\n\nNow |cffff0000 <3": "Go away. Now /cffff0000 <3",
    }.items():
        model.replies = written
        assert await module.chat("hi") == spoken
    model.replies = "<think>Hm.</think>POSITIVE"
    assert await module.ask("Rate this.") == "POSITIVE"


async def test_mistakes_in_the_conf_are_named_and_reach_no_model(realm):
    engine, model, module = realm
    good, other = dict(module.settings), await engine.tokens.create("other", worlds=["elsewhere"])
    template = good["ChatPromptTemplate"]
    foreign = conf_settings(module.client.url, other, WORLD)
    for change, status, cause in [
        ({"ChatPromptTemplate": template + "{bot_race}"}, 400, "could not fill in a template"),
        ({"ChatPromptTemplate": template[:300].rpartition("<")[0]}, 400, "lost some of its fields"),
        ({"ChatPromptTemplate": "Answer {player_message}. {extra_info}"}, 400, "Only some of the templates"),
        ({"Url": foreign["OllamaChat.Url"]}, 400, "another token"),
        ({key.removeprefix("OllamaChat."): value for key, value in foreign.items()}, 403, "world"),
        ({"Url": good["Url"].replace("gr_", "gr_0")}, 401, "unknown, or was revoked"),
    ]:
        module.settings = good | change
        assert await module.chat("hi") == ""
        assert (module.response.status_code, cause in module.response.json()["error"]) == (status, True)
    assert (model.requests, await engine.conversations(world=WORLD)) == ([], [])

    module.settings, model.replies = good, ModelError("The model is down.")
    for ask in (module.chat("hi"), module.idle("", "")):
        assert await ask == ""
        assert (module.response.status_code, "is down" in module.response.json()["error"]) == (502, True)


async def test_other_clients_find_an_ollama(realm):
    engine, model, module = realm
    client, url = module.client, module.settings["Url"]
    base = url.removesuffix("/api/generate")
    assert (await client.get(base)).text == "Ollama is running"
    assert "version" in (await client.get(f"{base}/api/version")).json()
    (listed,) = (await client.get(f"{base}/api/tags")).json()["models"]
    assert (await client.post(f"{base}/api/show", json=listed)).json()["capabilities"] == ["completion"]
    assert (await client.post(url, json={"model": "x"})).json()["done_reason"] == "load"
    assert (await client.get(f"{client.url}/ollama/wrong/api/tags")).status_code == 401
    for response, status in [
        (await client.post(f"{base}/api/pull"), 404),
        (await client.post(url, content="{"), 400),
        (await client.post(url, json={"prompt": 3}), 400),
        (await client.post(url, json={"prompt": "Hi", "options": {"temperature": "hot"}}), 400),
        (await client.post(url, json={"prompt": "x" * 3_000_000}), 413),
    ]:
        assert (response.status_code, type(response.json()["error"])) == (status, str)

    model.replies = 'He said "no" and "never".'
    options = {"num_predict": 30, "temperature": 0.2, "num_ctx": 4096}
    asked = {"model": "any", "system": "Be brief.", "prompt": "Well?", "options": options, "stop": ["END"]}
    streamed = await client.post(url, content=json.dumps(asked))
    *pieces, last = map(json.loads, streamed.text.splitlines())
    assert streamed.headers["content-type"] == "application/x-ndjson"
    assert (len(pieces) > 1, "".join(piece["response"] for piece in pieces)) == (True, model.replies)
    assert (last["done"], last["done_reason"], last["response"], last["model"]) == (True, "stop", "", "any")
    (sent,) = model.requests
    assert [(each.role, each.text) for each in sent.messages] == [("system", "Be brief."), ("user", "Well?")]
    assert (sent.max_tokens, sent.temperature, sent.stop, dict(sent.extra)) == (30, 0.2, ("END",), {})
    assert await engine.conversations(world=WORLD) == await engine.conversations() == []

    piece, last = map(json.loads, (await client.post(url, json={"prompt": module.chat_prompt("hi")})).text.splitlines())
    assert (piece["response"], last["done"]) == ("He said 'no' and 'never'.", True)


async def test_a_failure_does_not_name_the_providers_address(realm):
    _, model, module = realm
    model.replies = ModelError("Nothing answers at http://models.internal:8080/v1.")
    failed = await module.client.post(module.settings["Url"], json={"prompt": "Well?"})
    assert (failed.status_code, failed.json()) == (502, {"error": "Nothing answers at [address]."})


async def test_a_reply_is_not_remembered_once_the_module_has_hung_up(realm):
    engine, model, module = realm
    began, dropped = asyncio.Event(), asyncio.Event()

    async def slowly(request):
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            dropped.set()

    model.replies = slowly
    asking = asyncio.create_task(module.chat("hello"))
    await asyncio.wait_for(began.wait(), PATIENCE)
    asking.cancel()
    await asyncio.wait_for(dropped.wait(), PATIENCE)
    (name,) = await engine.conversations(world=WORLD)
    assert [each.text for each in await engine.messages(world=WORLD, conversation=name)] == ["hello"]


async def test_a_bot_knows_the_idle_talk_that_a_player_answers(realm):
    _, model, module = realm
    model.replies = ["These boars stink.", "Zug zug."]
    await module.idle("boars", "")
    await module.chat("do they?")
    assert "These boars stink." in model.prompts()[-1]


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://box", "= http://box:80/ollama/"),
        ("https://box/a", "= https://box:443/a/ollama/"),
        ("http://[::1]:1", None),
    ],
)
def test_the_address_is_one_that_the_module_can_read(tmp_path, url, shown):
    result = greenroom("mod-ollama-chat", "--url", url, cwd=write_project(tmp_path))
    assert shown in result.stdout if shown else (result.returncode, "IPv6" in result.stderr) == (1, True)
