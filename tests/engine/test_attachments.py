"""Texts and pictures that come with a message, through Python, the server and the OpenAI endpoint."""

import base64

import pytest

import greenroom
from greenroom import Attachment, InputError, limits
from greenroom.testing import ScriptedModel

from support.cards import chunk, png
from support.fake_openai import FakeOpenAI
from support.fake_servers import FakeOllama
from support.gates import numbered
from support.projects import write_project
from support.server import serving
from support.worlds import unpack

MAP = png()
ENCODED = base64.b64encode(MAP).decode()


def pictures(model):
    return [picture.data for message in model.sent()[-1].messages for picture in message.pictures]


async def test_a_picture_stays_in_sight_for_a_few_messages_and_goes_with_its_own(open_engine, tmp_path):
    model = ScriptedModel(numbered(), sees_pictures=True)
    engine = await open_engine(model)
    (tmp_path / "map.png").write_bytes(MAP)
    turn = await engine.send(
        "", player="Ann", attachments=[tmp_path / "map.png", Attachment("a letter", "Sail at nine.")]
    )
    await engine.saves.import_(await engine.saves.export((await engine.saves.save("one")).name), name="two")
    await engine.saves.load("two")
    for _ in range(2):
        await engine.send("Where is it?", player="Ann")
        assert (pictures(model), "> Sail at nine." in model.prompts()[-1]) == ([MAP], True)
    await engine.send("Well?", player="Ann")
    assert (pictures(model), "map.png, which Odile cannot open or see now" in model.prompts()[-1]) == ([], True)
    await engine.delete(turn.message.id)
    await engine.send("And now?", player="Ann")
    assert "Sail at nine" not in model.prompts()[-1]


async def test_many_and_long_ones_fit_the_prompt_and_only_the_newest_pictures_are_kept(open_engine):
    model = ScriptedModel(numbered(), sees_pictures=True)
    engine = await open_engine(model)
    maps = [png(chunk(b"tEXt", b"map number %02d" % number)) for number in range(limits.PICTURES_KEPT + 1)]
    for each in maps:
        await engine.send(
            "Look.", player="Ann", attachments=[Attachment("map", each), Attachment("log", "Calm. " * 16_000)]
        )
    assert (pictures(model), len(model.prompts()[-1]) < 20_000) == (maps[-2:], True)
    await engine.saves.save("one")
    kept = [row["picture"] for row in unpack(await engine.saves.export("one"))[1]["attachments"]["rows"]]
    assert [*filter(None, kept)] == [base64.b64encode(each).decode() for each in maps[1:]]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([Attachment("a", bytes(range(256)))], "neither text nor a PNG"),
        ([Attachment("a", MAP + bytes(limits.PICTURE_BYTES))], "larger than 10 MB"),
        ([Attachment("a", "b")] * 11, "the limit is 10"),
        (["map.png"], "Attachment or a Path"),
    ],
    ids=["kind", "size", "count", "type"],
)
async def test_a_bad_one_is_refused_and_nothing_is_stored(open_engine, given, cause):
    engine = await open_engine(ScriptedModel())
    with pytest.raises(InputError, match=cause):
        await engine.send("Look.", player="Ann", attachments=given)
    assert await engine.messages() == []


async def test_through_the_server_and_the_openai_endpoint(open_engine):
    model = ScriptedModel(numbered(), sees_pictures=True)
    async with serving(await open_engine(model)) as client:
        attachments = [{"name": "map.png", "data": ENCODED}, {"name": "a letter", "text": "Sail at nine."}]
        body = {"player": {"id": "p1"}, "text": "Look.", "attachments": attachments}
        assert (await client.post("/v1/worlds/w/conversations/c/messages", json=body)).is_success
        assert (pictures(model), "> Sail at nine." in model.prompts()[-1]) == ([MAP], True)

        for name in ("odile", "director/odile"):
            for url, seen in [(f"data:image/png;base64,{ENCODED}", [MAP]), ("https://example.invalid/map.png", [])]:
                parts = [{"type": "text", "text": f"Look, {name}."}, {"type": "image_url", "image_url": {"url": url}}]
                body = {"model": name, "messages": [{"role": "user", "content": parts}]}
                assert (await client.post("/v1/chat/completions", json=body)).is_success
                assert pictures(model) == seen


@pytest.mark.parametrize(
    ("fake", "kind", "routes", "setting"),
    [
        (FakeOllama, "ollama", {}, ""),
        (FakeOpenAI, "llamacpp", {"/props": {"modalities": {"vision": False}}}, ""),
        (FakeOpenAI, "koboldcpp", {"/api/extra/version": {"vision": False}}, ""),
        (
            FakeOpenAI,
            "openai",
            {"/v1/models": {"data": [{"id": "m", "architecture": {"input_modalities": ["text"]}}]}},
            "",
        ),
        (FakeOpenAI, "openai", {}, "vision = false"),
    ],
)
async def test_a_model_that_is_known_not_to_see_is_told_so(tmp_path, fake, kind, routes, setting):
    with fake("Aye.", routes=routes) as server:
        toml = (
            f'[providers.home]\nkind = "{kind}"\nurl = "{server.url}"\n[models.default]\nmodel = "home:m"\n{setting}\n'
        )
        async with greenroom.open(write_project(tmp_path, toml), background=False) as engine:
            await engine.send("Look.", player="Ann", attachments=[Attachment("map", MAP)])
    (sent,) = map(str, server.requests)
    assert (ENCODED in sent, "Odile cannot see that picture" in sent) == (False, True)


@pytest.mark.parametrize("way", ["delete", "forget"])
async def test_a_reply_loses_what_it_quoted_from_one_that_is_gone(open_engine, way):
    model = ScriptedModel(["A letter, I see.", "It names the blue anvil.", "Nothing.", "Still nothing."])
    engine = await open_engine(model)
    turn = await engine.send("Look.", player="Ann", attachments=[Attachment("a letter", "Dig under the blue anvil.")])
    await engine.send("What does it name?", player="Bob")
    await engine.edit(turn.message.id, "Look here.")
    await engine.send("Well?", player="Bob")
    assert "It names the blue anvil" in model.prompts()[-1]
    await (engine.delete(turn.message.id) if way == "delete" else engine.memory.forget("Ann"))
    await engine.send("And now?", player="Bob")
    assert ("It names […]" in model.prompts()[-1], "anvil" in model.prompts()[-1]) == (True, False)
