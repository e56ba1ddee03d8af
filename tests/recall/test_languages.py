"""Words are matched by their stems, in the story's language or in their script's."""

import pytest

import greenroom
from greenroom.testing import ScriptedModel

from support.memory import prompts_for
from support.projects import write_project

WORDS_ONLY = '[recall]\nembedder = "none"\n'


@pytest.mark.parametrize(
    ("setting", "fact", "other", "question"),
    [
        ("", "Моя кошка боится грозы.", "Ты знаешь, что я купил {} яблок?", "Что ты знаешь о кошке?"),
        (
            'language = "de-AT"',
            "Meine Katzen fürchten Gewitter.",
            "Was ist mit den {} Eiern?",
            "Was ist mit der Katze?",
        ),
        (
            'language = "日本語"',
            "うちの猫は雷が苦手です。",
            "今日はりんごを{}個買いました。",
            "猫について何を知ってる？",
        ),
    ],
)
async def test_another_form_of_a_word_is_found(open_engine, setting, fact, other, question):
    engine = await open_engine(model := ScriptedModel(), f"{setting}\n{WORDS_ONLY}")
    for text in (*map(other.format, range(20)), fact, *map(other.format, range(20, 40))):
        await engine.send(text, player="Ann", reply=False, conversation="earlier")
    assert fact in await prompts_for(engine, model, question)


async def test_what_is_stored_is_stemmed_again_when_the_language_changes(tmp_path, storage_url):
    found = []
    for setting in ("", 'language = "Deutsch"'):
        folder = write_project(tmp_path, f"{setting}\n{WORDS_ONLY}")
        settings = {"storage": {"url": storage_url}}
        async with greenroom.open(folder, models={"default": ScriptedModel()}, settings=settings) as engine:
            for text in () if found else ("Ich baue Häuser.", *(f"Satz {number}" for number in range(140))):
                await engine.memory.add(text)
            await engine.drain()
            found.append([each.text for each in await engine.recall("Haus") if each.related])
    assert found == [[], ["Ich baue Häuser."]]


async def test_documents_are_stemmed_in_the_language_too(open_engine):
    files = {"knowledge/ort.md": "# Mühlen\nAm Fluss stehen drei Mühlen.", "knowledge/b.md": "# Wetter\nEs regnet oft."}
    engine = await open_engine(model := ScriptedModel(), f'language = "German"\n{WORDS_ONLY}', files=files)
    assert "drei Mühlen" in await prompts_for(engine, model, "Wo ist die Mühle?")
