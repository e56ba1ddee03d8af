import re

from greenroom.testing import ScriptedModel

from support.commands import REPOSITORY


def examples(language):
    manual = (REPOSITORY / "docs" / "lore-and-knowledge.md").read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", manual, re.DOTALL)


async def test_the_example_book(open_engine):
    engine = await open_engine(ScriptedModel(), files={"lore/harbour.yaml": examples("yaml")[0]})
    assert engine.characters.get().warnings == ()

    async def on(text, world):
        turn = await engine.send(text, player="Ann", world=world)
        return [each["entry"] for each in (await engine.trace(turn.reply.id, world=world))["lore"] if each["on"]]

    assert await on("A crossing?", "calm") == ["ferry", "entry 2"]
    await engine.scenarios.edit({"phase": "storm"}, player="Ann", world="gale")
    assert await on("Hello.", "gale") == ["entry 2", "The storm"]


async def test_the_example_limits(open_engine):
    cargo, cove = examples("markdown")
    files = {
        "lore/smugglers.json": '{"entries": []}',
        "knowledge/secrets/key.md": "The key is under the plank.",
        "knowledge/her-diary.md": "It rained.",
        "knowledge/charts/reef.md": "The reef lies to the north.",
        "knowledge/cargo.md": cargo,
        "knowledge/cove.md": cove,
    }
    model = ScriptedModel()
    engine = await open_engine(model, "\n".join(examples("toml")), characters=("odile", "maren", "dov"), files=files)
    await engine.groups.put("pilots", add=["maren"])
    await engine.groups.put("customs", add=["dov"])
    await engine.scenarios.edit({"lamp_lit": True}, character="dov", player="Ann", conversation="dov")
    await engine.relationships.set(0.7, character="dov", player="Ann")

    async def known_to(character):
        known = []
        # One at a time, so that a document is missing only if it is withheld.
        for asked, word in {"key": "plank", "reef": "north", "brandy": "chapel", "smugglers": "Gull Cove"}.items():
            await engine.send(f"The {asked}?", character=character, player="Ann", conversation=character)
            known += [word] if word in model.prompts()[-1] else []
        return known

    assert await known_to("odile") == ["plank", "chapel"]
    assert await known_to("maren") == ["plank", "north"]
    assert await known_to("dov") == ["Gull Cove"]
