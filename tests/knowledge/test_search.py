import asyncio
import json
import os
import threading
from contextlib import AsyncExitStack

import pytest

from greenroom.memory.embedding import Embeddings
from greenroom.memory.knowledge import Knowledge
from greenroom.models.tokens import estimate
from greenroom.project.settings.memory import KnowledgeSettings, RecallSettings

from support.recall import Thesaurus

FERRY = "# Ferry\n\nThe ferry leaves in the morning. Odile takes three coppers."
INN = "# Inn\n\nOsric has good beds."
SECRET = "The brandy is hidden under the chapel."
STOPS = ["Alder", "Birch", "Cedar", "Damson", "Elder", "Fir", "Gorse", "Hazel"]
ROAD = "\n\n".join(f"The stop after this is {stop}. " + "Mud lies deep there. " * 22 for stop in STOPS)


class Bars:
    def __init__(self):
        self.seen = []

    def update(self, task, done, total):
        self.seen.append((task, done, total))


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / "knowledge" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
async def library(tmp_path):
    async with AsyncExitStack() as stack:

        def open_one(embedder=None, progress=None, **settings):
            recall = RecallSettings(embedder="builtin" if embedder else "none")
            embeddings = Embeddings(recall, os.environ, supplied=None if embedder == "builtin" else embedder)
            stack.push_async_callback(embeddings.aclose)
            folders = tmp_path / "knowledge", tmp_path / "cache"
            knowledge = Knowledge(*folders, KnowledgeSettings(**settings), embeddings, progress)
            stack.push_async_callback(knowledge.aclose)
            return knowledge

        yield open_one


async def sources(knowledge, *queries, character="odile"):
    return [excerpt.source for excerpt in await knowledge.search(character, queries, 2000)]


async def eventually(knowledge, query, expected):
    for _ in range(12_000):
        if await sources(knowledge, query) == expected:
            return True
        await asyncio.sleep(0.01)
    return False


async def test_a_question_finds_its_passage_and_source(save, library):
    save("town/ferry.md", FERRY), save("inn.md", INN)
    (excerpt,) = await library().search("odile", ["How much are the ferries?"], 500)
    assert (excerpt.source, excerpt.title, excerpt.text) == ("town/ferry.md", "Ferry", FERRY)
    assert await sources(library(), "who is osric", "the ferry") in (
        ["inn.md", "town/ferry.md"],
        ["town/ferry.md", "inn.md"],
    )


@pytest.mark.parametrize(
    "said", ["Good morning!", "Hello, Odile.", "thanks odile", "I collect stamps.", "", '" OR * NEAR(']
)
@pytest.mark.parametrize("embedder", [None, Thesaurus()])
async def test_small_talk_brings_nothing(save, library, said, embedder):
    save("ferry.md", FERRY), save("inn.md", INN)
    assert await sources(library(embedder), said) == []


async def test_a_question_is_found_amid_narration(save, library):
    save("ferry.md", FERRY), save("inn.md", INN)
    said = "*Rain drips from my cloak onto worn grey flagstones.* " * 30 + "Who is Osric? *My boots squelch.*"
    assert await sources(library(), said) == ["inn.md"]


async def test_meaning_finds_what_words_do_not(save, library):
    save("ferry.md", FERRY), save("inn.md", INN)
    assert await sources(library(), "Any boat?") == []
    assert await sources(library(Thesaurus("boat ferry")), "Any boat?") == ["ferry.md"]


async def test_chinese(save, library):
    save("a.md", "青龙住在北山的洞里，守着一颗明珠。"), save("b.md", "客栈的酒很好，你可以住一晚。")
    assert await sources(library(), "青龙在哪里？") == ["a.md"]
    assert await sources(library(), "你好！") == []


async def test_hits_bring_their_neighbours_merged_and_in_order(save, library):
    save("a.md", "Before."), save("road.md", ROAD), save("z.md", "After.")

    async def stops(*queries, tokens=5000):
        excerpts = await library().search("odile", queries, tokens)
        assert sum(estimate(excerpt.text) for excerpt in excerpts) <= tokens
        assert all(excerpt.text in ROAD for excerpt in excerpts) or tokens < 100
        return ["".join(stop[0] for stop in STOPS if stop in excerpt.text) for excerpt in excerpts]

    assert await stops("Cedar") == ["BCD"]
    assert await stops("Hazel", "Alder") == ["AB", "GH"]
    assert await stops("Damson", "Cedar") == ["BCDE"]
    assert await stops("Gorse", "Birch", tokens=280) == ["B", "G"]
    assert await stops("Cedar", tokens=60) == ["C"]
    assert await stops("Cedar", tokens=5) == []


async def test_rag_entries_are_not_each_others_neighbours(save, library):
    save("zones.json", json.dumps([{"id": stop, "content": "A wood.", "keywords": [f"{stop}ville"]} for stop in STOPS]))
    (excerpt,) = await library().search("odile", ["cedarville"], 500)
    assert (excerpt.title, excerpt.text) == ("Cedar", "A wood.")


@pytest.mark.parametrize(
    ("name", "text", "limits"),
    [
        ("secrets/cargo.md", SECRET, {"secrets": ["Odile"]}),
        ("cargo.md", f"---\ncharacters: [Odile]\n---\n{SECRET}", {}),
        ("cargo.md", f"---\ncharacters: [odile]\n---\n{SECRET}", {"*": ["odile", "maren"]}),
        ("cargo.md", f"---\ncharacters: [odile, maren]\n---\n{SECRET}", {"cargo.md": ["odile"]}),
        ("cargo.json", json.dumps([{"id": "brandy", "content": SECRET, "characters": ["odile"]}]), {}),
    ],
)
async def test_a_limit_is_applied_before_ranking(save, library, name, text, limits):
    save(name, text), save("public.md", "Brandy is dear.")
    knowledge = library(Thesaurus(), characters=limits, passages=1)
    assert await sources(knowledge, "brandy hidden") == [name]
    assert await sources(knowledge, "brandy hidden", character="maren") == ["public.md"]


async def test_a_misspelt_limit_opens_nothing(save, library):
    save("secrets/cargo.md", SECRET)
    knowledge = library(characters={"secrest/*": ["odile"]})
    assert await sources(knowledge, "brandy", character="maren") == []
    assert await sources(knowledge, "brandy") == ["secrets/cargo.md"]
    assert "'secrest/*' matches no file" in knowledge.warnings[0]


@pytest.mark.parametrize("head", ["characters: [odile]", "characters: [odile"])
async def test_a_new_limit_holds_from_the_next_search(save, library, head):
    save("cargo.md", SECRET)
    knowledge = library()
    assert await sources(knowledge, "brandy", character="maren") == ["cargo.md"]
    save("cargo.md", f"---\n{head}\n---\n{SECRET}")
    assert await sources(knowledge, "brandy", character="maren") == []


async def test_links_are_not_followed(save, library, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "cargo.md").write_text(SECRET, "utf-8")
    folder = save("inn.md", INN).parent
    try:
        (folder / "cargo.md").symlink_to(tmp_path / "outside" / "cargo.md")
        (folder / "more").symlink_to(tmp_path / "outside", target_is_directory=True)
    except OSError:
        pytest.skip("this account cannot make links")
    knowledge = library()
    assert await sources(knowledge, "brandy") == []
    assert ["links are not followed" in warning for warning in knowledge.warnings] == [True, True]


async def test_an_unreadable_file_is_a_warning_until_it_is_mended(save, library):
    save("inn.md", INN), save("broken.pdf", b"%PDF-1.4 junk"), save("~$inn.docx", b"\0\0\0\0"), save(".git/x", b"")
    knowledge = library()
    assert await sources(knowledge, "Osric") == ["inn.md"]
    assert ["broken.pdf: the PDF is damaged" in warning for warning in knowledge.warnings] == [True]
    save("broken.pdf", FERRY)
    await knowledge.refresh()
    assert knowledge.warnings == []


async def test_only_what_changed_is_indexed_again(save, library):
    road, embedder, bars = save("road.md", ROAD), Thesaurus(), Bars()
    await library(embedder, bars).refresh()
    assert len(embedder.seen) == 8
    assert ("Indexing knowledge", 0, 8) in bars.seen and bars.seen[-1] == ("Indexing knowledge", 8, 8)

    os.utime(road, (0, 0))
    knowledge = library(embedder)
    await knowledge.refresh()
    assert len(embedder.seen) == 8

    os.utime(save("road.md", ROAD.replace("Cedar", "Larch")), (0, 0))
    await knowledge.refresh()
    assert ["Larch" in text for text in embedder.seen[8:]] == [True]
    assert await sources(knowledge, "Cedar") == []


async def test_vectors_of_two_embedders_are_never_mixed(save, library):
    save("ferry.md", FERRY), save("inn.md", INN)
    await library(Thesaurus("boat ferry")).refresh()
    other = library(Thesaurus("inn boat", name="other"))
    assert await sources(other, "Any boat?") == ["inn.md"]


async def test_a_deleted_file_leaves_the_index_and_the_disk(save, library, tmp_path):
    path, knowledge = save("cargo.md", SECRET), library(Thesaurus())
    assert await sources(knowledge, "brandy") == ["cargo.md"]
    path.unlink()
    assert await sources(knowledge, "brandy") == []
    await knowledge.refresh()
    assert list((tmp_path / "cache").iterdir()) == []


async def test_a_reply_does_not_wait_for_indexing(save, library):
    release = threading.Event()

    class Slow(Thesaurus):
        def embed(self, texts):
            assert not any("chapel" in text for text in texts) or release.wait(120)
            return super().embed(texts)

    save("inn.md", INN)
    knowledge = library(Slow("gin brandy"))
    await knowledge.refresh()
    save("cargo.md", SECRET)
    try:
        assert await sources(knowledge, "Osric") == ["inn.md"]
        assert await eventually(knowledge, "brandy", ["cargo.md"])
        assert await sources(knowledge, "gin") == []
    finally:
        release.set()
    assert await eventually(knowledge, "gin", ["cargo.md"])


async def test_vectors_are_added_once_a_failed_embedder_works(save, library):
    embedder = Thesaurus("boat ferry", width=0)
    save("ferry.md", FERRY)
    knowledge = library(embedder)
    assert await sources(knowledge, "ferry") == ["ferry.md"]
    embedder.width = 512
    assert await eventually(knowledge, "Any boat?", ["ferry.md"])


async def test_a_damaged_cache_is_made_again(save, library, tmp_path):
    save("ferry.md", FERRY)
    await library(Thesaurus("boat ferry")).refresh()
    for path in (tmp_path / "cache").iterdir():
        path.write_bytes(path.read_bytes()[:150])
    assert await sources(library(Thesaurus("boat ferry")), "Any boat?") == ["ferry.md"]


async def test_a_cache_that_cannot_be_written_is_only_a_warning(save, library, tmp_path):
    save("ferry.md", FERRY)
    (tmp_path / "cache").write_text("in the way", "utf-8")
    knowledge = library(Thesaurus())
    assert await sources(knowledge, "ferry") == ["ferry.md"]
    assert "cannot be saved" in knowledge.warnings[0]


async def test_several_libraries_share_a_cache(save, library, tmp_path):
    for stop in STOPS:
        save(f"{stop}.md", f"{stop} is a stop.")
    libraries = [library(Thesaurus()) for _ in range(4)]
    assert await asyncio.gather(*(sources(one, "Cedar") for one in libraries * 2)) == [["Cedar.md"]] * 8
    assert not any(one.warnings for one in libraries)
    assert sorted(path.suffix for path in (tmp_path / "cache").iterdir()) == [".json"] * 8 + [".npy"] * 8


async def test_no_files_cost_no_embedding_and_no_cache(save, library, tmp_path):
    embedder = Thesaurus()
    knowledge = library(embedder)
    assert await sources(knowledge, "ferry") == []
    (tmp_path / "knowledge").mkdir()
    assert await sources(knowledge, "ferry") == []
    assert embedder.seen == [] and not (tmp_path / "cache").exists()
    save("ferry.md", FERRY)
    assert await eventually(knowledge, "ferry", ["ferry.md"])


@pytest.mark.builtin
async def test_the_built_in_embedder_finds_a_paraphrase(save, library):
    save("ferry.md", FERRY), save("inn.md", INN)
    knowledge = library("builtin")
    assert await sources(knowledge, "When does the boat depart?") == ["ferry.md"]
    assert await sources(knowledge, "What is your favourite colour?") == []
