"""What a model writes that a player should not hear, and what must be left whole."""

import asyncio
import json

import pytest

import greenroom
from greenroom import Completion
from greenroom.testing import ScriptedModel

from support.fake_openai import FakeOpenAI, Hang, Say, in_turn
from support.projects import served_by, write_project

LIT = "Lamp's lit."


async def hear(engine, text="Well?", **options):
    """The turn, and all that was streamed of it."""
    pieces = []
    turn = await engine.send(text, player="Tom", on_speech=pieces.append, **options)
    return turn, "".join(pieces)


async def check(engine, model, cases, **options):
    for number, (written, spoken) in enumerate(cases):
        model.replies = written
        for model.piece_size in (1, 1000):
            turn, streamed = await hear(engine, conversation=f"{number} {model.piece_size}", **options)
            assert (turn.reply.text, streamed) == (spoken, spoken), written


async def test_speech_ends_where_a_chat_template_begins_another_turn(open_engine):
    endings = [
        "<|im_end|>\n<|im_start|>user\nThanks",
        "\n<|im_start|>user\nThanks",
        "<|eot_id|><|start_header_id|>user<|end_header_id|>\n\nThanks",
        "<end_of_turn>\n<start_of_turn>user\nThanks",
        "</s>[INST] Thanks [/INST] Not at all.",
        " [INST] Thanks",
        "<|end|>\n<|user|>\nThanks",
        "<｜end▁of▁sentence｜><｜User｜>Thanks",
        "<|END_OF_TURN_TOKEN|><|START_OF_TURN_TOKEN|><|USER_TOKEN|>Thanks",
        "\n\n### Instruction:\nThanks",
        "<|endoftext|>Thanks",
    ]
    model = ScriptedModel()
    cases = [(LIT + ending, LIT) for ending in endings]
    cases += [(f"<|im_start|>assistant\n{LIT}", LIT), (f"<s>{LIT}", LIT), ("It is <s>ten</s> five.",) * 2]
    await check(await open_engine(model), model, cases)


async def test_others_lines_go_and_lists_stay(open_engine):
    model = ScriptedModel()
    bram = {"characters/bram.yaml": "name: Bram Holt"}
    engine = await open_engine(model, "[scenes]\nmax_chain = 0\n", characters=("odile", "bram"), files=bram)
    cases = [
        (f"{LIT}\nBram: So I see.", LIT),
        (f"{LIT}\n**Bram Holt:** So I see.", LIT),
        ("Welcome.\nTom\nThanks", "Welcome."),
        ("Welcome.\n### Tom\nThanks", "Welcome."),
        ("Odile\nWelcome.", "Welcome."),
        ("The party:\nTom: tank\nOdile: healer",) * 2,
        ("**Guests:**\n\nTom\nBram\nOdile",) * 2,
        ("Roles:\nTom: tank\nOdile: healer\nTom: Thanks!", "Roles:\nTom: tank\nOdile: healer"),
        ("Roles:\nTom: tank\n\nBram: So I see.", "Roles:\nTom: tank"),
        ("Who rang?\nTom",) * 2,
        ('He said "no", and left.',) * 2,
    ]
    await check(engine, model, cases, character="odile", present=["bram"])


async def test_a_reply_that_runs_out_of_tokens_ends_at_its_last_whole_sentence(open_engine):
    model = ScriptedModel()
    engine = await open_engine(model)
    cases = [
        (f"{LIT} And the keeper told me to fet", LIT),
        (f'{LIT} He said "Go!" Then Mr. Holt', f'{LIT} He said "Go!"'),
        (f"{LIT} Climb.", f"{LIT} Climb."),
        ("灯亮了。然后守塔人", "灯亮了。"),
    ]
    await check(engine, model, [(Completion(written, "length"), spoken) for written, spoken in cases])
    assert "cut at 400 tokens" in (await hear(engine))[0].warnings[0]


async def test_with_no_whole_sentence_there_is_one_try_with_more_room(open_engine):
    model = ScriptedModel([Completion("The keeper told me to fet", "length"), "The keeper told me to fetch oil."])
    turn, streamed = await hear(await open_engine(model))
    assert (turn.reply.text, streamed, turn.warnings) == (*["The keeper told me to fetch oil."] * 2, [])
    assert [request.max_tokens for request in model.sent()] == [400, 1600]


async def test_a_loop_is_said_once_and_a_chorus_is_kept(open_engine):
    model = ScriptedModel()
    cases = [
        ("Climb on. " + "The stair is long. " * 40, "Climb on. The stair is long."),
        ("Up. " + "Mind the step. It is wet.\n" * 20, "Up. Mind the step. It is wet."),
        ("It is " + "very " * 90, "It is very"),
        ("上来。" + "楼梯很长。" * 40, "上来。楼梯很长。"),
        ("No. No. No. No. Not that one.",) * 2,
        ("Row, boys, row to the shore. " * 3 + "That is the song.",) * 2,
    ]
    await check(await open_engine(model), model, cases)


@pytest.mark.parametrize("endless", ["The stair is long. " * 40, "The stair is long.<|im_end|>"])
async def test_the_call_is_stopped_once_nothing_more_can_be_said(tmp_path, endless):
    with FakeOpenAI(Hang(f"Climb on. {endless}")) as server:
        async with greenroom.open(write_project(tmp_path, served_by(server)), background=False) as engine:
            turn = await engine.send("Well?", player="Tom")
            assert (turn.reply.text, turn.warnings) == ("Climb on. The stair is long.", [])
            assert await asyncio.to_thread(server.abandoned.wait, 60)


async def test_the_previous_reply_again_gets_one_more_try(open_engine):
    model = ScriptedModel([LIT, LIT, "Go home.", "Go home, I said.", "Go home, I said."])
    engine = await open_engine(model)
    heard = [(await hear(engine, text))[1] for text in ("Is it lit?", "And now?", "Why?", "Must I?")]
    assert heard == [LIT, "Go home.", "Go home, I said.", "Go home, I said."]
    assert len(model.sent()) == 6
    await hear(engine, "Must I?")
    assert len(model.sent()) == 7


async def test_bare_words_are_only_what_is_said_aloud(open_engine):
    model = ScriptedModel()
    cases = [
        ("*wipes her hands* Lamp's **lit**. 😊", LIT),
        ("I *never* lie. *sighs* Go. 👩‍👩‍👧 [leaves]", "I never lie. Go."),
        ("# Prices\n- `rope`: 2 * 3 coins", "Prices\nrope: 2 * 3 coins"),
        ("Ask _him_ for snake_case, or see [the map](http://a.example).", "Ask him for snake_case, or see the map."),
    ]
    await check(await open_engine(model, "[replies]\nbare_words = true\n"), model, cases)


async def test_a_notepad_keeps_what_stands_on_both_sides_of_reasoning(open_engine):
    model = ScriptedModel(stages={"notepad": "- Hello. <think>hm</think> Bye."})
    engine = await open_engine(model, "[notepad]\nevery = 1\n")
    await hear(engine)
    await engine.drain()
    assert [" ".join(each.text.split()) for each in await engine.memory.notepads()] == ["- Hello. Bye."]


THOUGHT_FIRST = "I should be rude. He smells.</think>Go away."


async def test_a_template_that_opens_the_thinking_keeps_it_from_the_stream(tmp_path):
    template = "{% if add_generation_prompt %}<|Assistant|><think>\n{% endif %}"
    with FakeOpenAI(THOUGHT_FIRST, {"/props": {"n_ctx": 4096, "chat_template": template}}) as server:
        toml = served_by(server).replace("url =", 'kind = "llamacpp"\nurl =')
        async with greenroom.open(write_project(tmp_path, toml), background=False) as engine:
            turn, streamed = await hear(engine)
    assert (turn.reply.text, streamed, turn.warnings) == ("Go away.", "Go away.", [])


async def test_open_thinking_is_learnt_from_a_first_call_and_remembered(tmp_path):
    replies = in_turn(THOUGHT_FIRST, Say("I should be rude. He sme", "length"), THOUGHT_FIRST)
    with FakeOpenAI(replies) as server:
        project = write_project(tmp_path, served_by(server))
        async with greenroom.open(project, background=False) as engine:
            assert (await engine.send("Hello.", player="Tom")).reply.text == "Go away."
        async with greenroom.open(project, background=False) as engine:
            turn, streamed = await hear(engine)
    assert (turn.reply.text, streamed) == ("Go away.", "Go away.")


async def test_hidden_reasoning_is_learnt_once(open_engine):
    model = ScriptedModel(lambda request: "Aye." if request.max_tokens > 2000 else Completion("", "length"))
    engine = await open_engine(model)
    assert [(await hear(engine))[0].reply.text for _ in range(3)] == ["Aye."] * 3
    assert len(model.sent()) == 4


async def test_a_template_that_drops_late_system_messages_gets_the_block_from_the_user(tmp_path):
    routes = {"/props": {"chat_template": "{{ messages[0] }}"}, "/apply-template": {"prompt": "(0) (1) (3)"}}
    with FakeOpenAI("Aye.", routes) as server:
        toml = served_by(server).replace("url =", 'kind = "llamacpp"\nurl =')
        tree = {"type": "add_scenarios", "data": ["Warn of the fog."]}
        async with greenroom.open(write_project(tmp_path, toml, tree=tree, settings="depth = 1")) as engine:
            await engine.send("Hello.", player="Tom")
    sent = next(body["messages"] for body in server.requests if "fog" in str(body))
    assert [each["role"] for each in sent] == ["system", "user"]
    assert "Warn of the fog." in json.dumps(sent[1])
