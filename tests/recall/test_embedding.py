import asyncio
import json
import os
import threading

import numpy as np
import onnx
import pytest
import sqlalchemy as sa
from tokenizers import Tokenizer, models, pre_tokenizers

from greenroom.memory.recall.store import within_budget
from greenroom.memory.recall.tables import passages
from greenroom.storage import jobs

from support.recall import Thesaurus
from support.statements import watched

CHATTER = [f"The weather is fine over field {number}" for number in range(8)]


def write_model(folder):
    """A real ONNX model in which each word has its own vector, and "dog" and "puppy" share one."""
    (folder / "onnx").mkdir(parents=True)
    tokenizer = Tokenizer(models.WordLevel({"?": 0, "dog": 1, "puppy": 2}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    graph = """<ir_version: 10, opset_import: ["" : 20]>
        words (int64[1, n] input_ids) => (float[1, n, 2] hidden) <float[3, 2] table = {1, 0, 0, 4, 0, 4}>
        { hidden = Gather(table, input_ids) }"""
    onnx.save(onnx.parser.parse_model(graph), folder / "onnx" / "model.onnx")


async def test_a_model_in_a_folder_is_used_with_its_own_pooling(start, tmp_path):
    write_model(tmp_path / "own")
    stage = await start(embedder="own")
    await stage.say(*CHATTER, "a puppy", *CHATTER)
    await stage.worker.drain()
    assert (await stage.texts("dog", 1), stage.recall.problem) == (["a puppy"], None)
    assert await stage.embeddings.embed(["a dog"]) == pytest.approx(np.array([[1, 4]]) / 17**0.5)
    (tmp_path / "own/1_Pooling").mkdir()
    (tmp_path / "own/1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": True}), "utf-8")
    assert (await (await start(embedder="own")).embeddings.embed(["a dog"])).tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("embedder", "cause"),
    [("builtin", "cannot be downloaded"), ("no such", "neither a folder"), ("empty", "tokenizer.json")],
)
async def test_without_its_embedder_recall_matches_words_says_so_and_catches_up_later(start, tmp_path, embedder, cause):
    (tmp_path / "empty").mkdir()
    stage = await start(embedder=embedder)
    await stage.say(*CHATTER, "a puppy", *CHATTER)
    await stage.worker.drain()
    assert await stage.texts("puppy", 1) == ["a puppy"]
    assert "words only" in stage.recall.problem
    assert cause in stage.recall.problem
    mended = await start(Thesaurus("dog puppy"))
    await mended.worker.drain()
    assert await mended.texts("dog", 1) == ["a puppy"]


async def test_no_embedder_by_choice_is_no_problem_and_no_job(start):
    model = Thesaurus()
    stage = await start(model, embedder="none")
    await stage.say("a puppy")
    assert (await stage.texts("puppy"), stage.recall.problem, model.seen) == (["a puppy"], None, [])
    assert (await stage.database.read(jobs.count)).pending == 0


@pytest.mark.parametrize("broken", [lambda texts: 1 / 0, lambda texts: [], lambda texts: [[np.nan]] * len(texts)])
async def test_an_embedder_that_fails_is_reported_and_its_job_is_kept(start, broken):
    model = Thesaurus()
    model.embed = broken
    stage = await start(model)
    await stage.say("a puppy")
    await stage.worker.drain()
    assert await stage.texts("puppy") == ["a puppy"]
    assert "thesaurus" in stage.recall.problem
    assert (await stage.database.read(jobs.count)).failed == 1
    del model.embed
    await stage.worker.drain()
    assert (model.seen, stage.recall.problem) == (["a puppy"], None)


async def test_changing_the_model_reindexes_and_never_mixes_vectors(start):
    old = await start(Thesaurus("dog puppy", name="old"))
    await old.say(*CHATTER, "a puppy", *CHATTER)
    await old.worker.drain()
    new = await start(Thesaurus("dog puppy", name="new"))
    assert not any(memory.related for memory in await new.search("dog", 20))
    await new.worker.drain()
    assert await new.texts("dog", 1) == ["a puppy"]
    assert await new.write(lambda t, _: set(t.execute(sa.select(passages.c.embedder)).scalars())) == {"new"}
    # A process that still runs the old model makes nothing of the new vectors.
    assert not any(memory.related for memory in await old.search("dog", 20))
    same = Thesaurus(name="new")
    await (await start(same)).worker.drain()
    assert same.seen == []


async def test_a_backlog_is_one_job_and_no_query_waits_for_it(start):
    model, busy, go_on = Thesaurus(), threading.Event(), threading.Event()

    def embed(texts):
        if texts != ["7"]:
            busy.set()
            go_on.wait(30)
        return Thesaurus.embed(model, texts)

    model.embed = embed
    stage = await start(model)
    await stage.say(*(f"line {number}" for number in range(300)))
    assert (await stage.database.read(jobs.count)).pending == 1
    draining = asyncio.create_task(stage.worker.drain())
    await asyncio.to_thread(busy.wait, 30)
    assert (await stage.texts("7", 1), model.seen) == (["line 7"], ["7"])
    go_on.set()
    await draining
    assert len(model.seen) == len(set(model.seen)) == 301


async def test_a_turns_second_search_does_not_embed_the_query_again(start):
    model = Thesaurus()
    stage = await start(model)
    await stage.say("Hello")
    await stage.search("my dog")
    await stage.search("my dog", categories=["Pets", "pet"])
    assert model.seen == ["my dog", "pets"]


async def test_statements_do_not_grow_with_the_conversation(start):
    stage, counts = await start(Thesaurus()), []
    for size in (200, 300):
        with watched() as filling:
            await stage.say(*["filler"] * size)
            await stage.search("filler")
        with watched() as searching:
            await stage.search("filler", 1, before=(await stage.say("one more")).key)
        counts.append(len(searching.statements))
    assert 0 < counts[0] == counts[1] < len(filling.statements)


async def test_without_its_reranker_recall_goes_on_and_says_so(start):
    stage = await start(rerank=True)
    await stage.say(*CHATTER, "a puppy")
    assert await stage.texts("puppy", 1) == ["a puppy"]
    assert "reranker" in stage.recall.problem


@pytest.mark.builtin
async def test_the_real_embedder_finds_meaning_and_leaves_out_the_rest(start):
    stage = await start(embedder="builtin", environment=os.environ)
    await stage.say(*CHATTER, "We adopted a puppy", "Taxes are due", *CHATTER)
    await stage.worker.drain()
    chosen = within_budget(await stage.search("Do I own a dog?"), 400)
    assert [memory.text for memory in chosen] == ["We adopted a puppy"]


@pytest.mark.builtin
async def test_the_real_reranker_prefers_the_passage_that_answers(start):
    plain, reranked = await start(), await start(rerank=True, environment=os.environ)
    await plain.say("Berlin has 3.5 million inhabitants", where="one")
    await plain.say("People like live music, in Berlin too", where="two")
    found = [await stage.search("How many people live in Berlin?") for stage in (plain, reranked)]
    scores = [{memory.conversation: memory.score for memory in each} for each in found]
    assert scores[1]["one"] - scores[0]["one"] > 1
    assert scores[1]["two"] == scores[0]["two"]
