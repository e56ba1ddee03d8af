"""Play and Why."""

import asyncio
import threading

import pytest
from playwright.sync_api import expect

from greenroom import Answer, ModelError
from greenroom.testing import ScriptedModel

from support.browser import answer_dialog, button, lines, say, visit
from support.chat_files import write_group_chat
from support.commands import greenroom
from support.projects import query, says

pytestmark = pytest.mark.browser

FERRY = {
    "type": "sequence",
    "nodes": [
        {"type": "create_vars", "data": {"patience": {"value": 40, "prompt": "Patience:"}}},
        {"type": "increment_state", "data": {"turns": 1}},
        query("Has {{user}} paid?", no=says("Ask for the fare.")),
        {"type": "perform", "data": {"type": "doEmote", "emote": "happy"}},
    ],
}


def paid(transcript, question):
    return Answer("coin" in transcript[-1].text, 0.93)


class Halting(ScriptedModel):
    """Says its first words, and the rest once it is let go on."""

    def __init__(self, **script):
        super().__init__(**script)
        self.go_on = threading.Event()

    async def complete(self, request, on_text=None):
        completion = await super().complete(request)
        first, rest = completion.text[:20], completion.text[20:]
        on_text(first)
        while not self.go_on.is_set():
            await asyncio.sleep(0.02)
        on_text(rest)
        return completion


def message(page, text):
    return page.get_by_role("log").get_by_role("listitem").filter(has_text=text)


def test_a_reply_streams_while_the_tree_lights_up_and_can_be_stopped(open_studio):
    model = Halting(replies="The fare is a penny. Mind the step.", answers=paid, ratings={"coin": "POSITIVE"})
    page, studio = open_studio(model, tree=FERRY)
    backstage, box = page.get_by_role("complementary"), page.get_by_label("Your message")
    expect(page.get_by_text("The stage is yours")).to_be_visible()
    box.fill("Hello")
    box.press("Enter")

    expect(lines(page)).to_contain_text(["Hello", "The fare is a"])
    expect(page.get_by_role("region", name="Questions")).to_contain_text("noHas Player paid? 93% sure")
    expect(backstage.locator(".node.unlit")).to_contain_text(["doEmote"])
    expect(backstage.locator(".node-result")).to_have_text(["stopped", "done", "done", "no"])
    button(page, "Stop").click()
    expect(button(page, "Another reply")).to_be_visible()
    assert [each.text for each in studio.run(studio.engine.messages(conversation="studio/odile/Player/1"))] == [
        "Hello",
        "The fare is a penny.",
    ]

    model.go_on.set()
    page.get_by_label("Value of turns").fill("10")
    with page.expect_response(lambda response: response.request.method == "PATCH"):
        page.get_by_label("Value of turns").press("Enter")
    say(page, "Here is a coin")
    expect(page.get_by_label("Value of turns")).to_have_value("11")
    expect(backstage.locator(".node.lit")).to_have_count(5)
    expect(backstage.get_by_role("meter", name="patience")).to_have_attribute("aria-valuenow", "0.4")
    expect(backstage.locator(".vitals")).to_contain_text("0.60")
    expect(backstage.locator(".vitals")).to_contain_text("doEmote emote=happy")
    studio.run(studio.engine.scenarios.edit({"mood": "calm"}, player="Player", conversation="studio/odile/Player/1"))
    page.reload()
    expect(page.get_by_label("Value of mood")).to_be_visible()
    expect(backstage.get_by_role("meter", name="patience")).to_have_attribute("aria-valuenow", "0.4")

    button(page, "Save as rehearsal").click()
    answer_dialog(page, "Save", Name="Paying up")
    visit(page, "Write")
    expect(page.get_by_text("Rehearsals reach 5 of 5 nodes")).to_be_visible()
    page.get_by_role("link", name="Run all").click()
    expect(page.get_by_role("heading", name="1 passed, 0 failed")).to_be_visible()
    plot = studio.engine.folder / "scenarios" / "plot.json"
    plot.write_text(plot.read_text(encoding="utf-8").replace("40", "45"), encoding="utf-8")
    button(page, "Run again").click()
    expect(page.locator(".marked .added").first).to_have_text("+ patience: 45")


def test_swipes_edits_and_branches(open_studio):
    page, _ = open_studio(model := ScriptedModel(["One", "Two", "Three", "Four", "Five"]), tree=FERRY)
    say(page, "Hello")
    button(page, "Another reply").click()
    expect(message(page, "Two")).to_contain_text("2 / 2")
    say(page, "Go on")
    expect(page.get_by_label("Value of turns")).to_have_value("2")

    button(page, "Previous version").click()
    expect(lines(page)).to_have_text(["Hello", "One"])
    expect(page.get_by_label("Value of turns")).to_have_value("1")
    button(page, "Next version").click()
    expect(lines(page)).to_have_text(["Hello", "Two", "Go on", "Three"])

    button(message(page, "Go on"), "Edit").click()
    page.get_by_label("Message", exact=True).fill("Turn back")
    button(page, "Send as a new branch").click()
    expect(lines(page)).to_have_text(["Hello", "Two", "Turn back", "Four"])
    assert "Go on" not in model.prompts()[-1]
    button(message(page, "Turn back"), "Previous version").click()
    expect(lines(page)).to_have_text(["Hello", "Two", "Go on", "Three"])

    button(message(page, "Two"), "Branch from here").click()
    expect(lines(page)).to_have_text(["Hello", "Two"])
    button(page, "Go forward again").click()
    button(message(page, "Three"), "Delete").click()
    answer_dialog(page, "Delete")
    button(message(page, "Hello"), "Edit").click()
    page.get_by_label("Message", exact=True).fill("Ahoy")
    button(page, "Save").click()
    expect(lines(page)).to_have_text(["Ahoy", "Two", "Go on"])
    button(page, "Ask for a reply").click()
    expect(lines(page)).to_have_text(["Ahoy", "Two", "Go on", "Five"])


def test_failures_lose_nothing_and_each_pair_has_its_own_talk(open_studio):
    model = ScriptedModel([ModelError("The model is asleep."), "Awake."])
    page, studio = open_studio(model, characters=("odile", "bram"), files={"characters/zed.yaml": "name: ["})
    say(page, "Hello")
    expect(page.get_by_role("alert")).to_contain_text("The model is asleep.")
    button(page, "Try again").click()
    expect(lines(page)).to_have_text(["Hello", "Awake."])

    refusal = {"error": {"code": "rate_limited", "message": "Too many requests."}}
    page.route(
        "**/studio%2Fbram*/messages",
        lambda route: route.fulfill(status=429, json=refusal) if route.request.method == "POST" else route.fallback(),
    )
    page.get_by_label("Your message").fill("A long speech")
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_contain_text("Too many requests.")
    expect(page.get_by_label("Your message")).to_have_value("A long speech")

    page.get_by_label("Character").select_option("zed")
    expect(page.get_by_role("alert")).to_contain_text("characters/zed.yaml:1: not valid YAML")
    page.get_by_label("Character").select_option("odile")
    page.get_by_label("Player", exact=True).select_option(label="New player…")
    answer_dialog(page, "Begin", Name="Ann/?#")
    say(page, "I am Ann")
    expect(lines(page)).to_have_text(["I am Ann", "Awake."])
    button(page, "New conversation").click()
    expect(page.get_by_text("The stage is yours")).to_be_visible()
    page.get_by_label("Conversation", exact=True).select_option(label="Take 1")
    page.reload()
    expect(lines(page)).to_have_text(["I am Ann", "Awake."])
    assert {"studio/bram/Player/1", "studio/odile/Ann/?#/1"} <= set(studio.run(studio.engine.conversations()))


def test_a_reload_rejoins_the_reply_that_is_being_written(open_studio):
    model = Halting(replies="The fare is a penny. Mind the step.")
    page, _ = open_studio(model)
    page.get_by_label("Your message").fill("Hello")
    button(page, "Send").click()
    expect(lines(page)).to_contain_text(["Hello", "The fare is a"])
    page.reload()
    expect(button(page, "Stop")).to_be_visible()
    model.go_on.set()
    expect(lines(page)).to_have_text(["Hello", "The fare is a penny. Mind the step."])
    assert len(model.prompts()) == 1


def test_a_lost_server_is_told_of_and_loses_no_text(open_studio):
    page, _ = open_studio(ScriptedModel(["One", "Two"]))
    say(page, "Hello")
    button(message(page, "Hello"), "Edit").click()
    page.get_by_label("Message", exact=True).fill("A long speech")
    page.reload()
    expect(page.get_by_label("Message", exact=True)).to_have_value("A long speech")

    def leave_at_the_send(route):
        if route.request.method == "POST":
            page.route("**/v1/**", lambda later: later.abort("aborted"))
            route.abort("aborted")
        else:
            route.fallback()

    page.route("**/messages", leave_at_the_send)
    button(page, "Send as a new branch").click()
    expect(page.get_by_text("The server does not answer.")).to_be_visible()
    expect(page.get_by_label("Your message")).to_have_value("A long speech")
    visit(page, "Models")
    expect(page.get_by_text("Waiting for the server")).to_be_visible()
    page.unroute_all(behavior="wait")
    expect(page.get_by_role("region", name="Roles")).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)
    visit(page, "Play")
    expect(page.get_by_label("Your message")).to_have_value("A long speech")


def test_the_keyboard_keeps_its_place_and_a_large_tree_is_folded(open_studio):
    unreached = {"type": "sequence", "nodes": [query(f"Is it {hour}?") for hour in range(40)]}
    tree = {**FERRY, "nodes": [*FERRY["nodes"], unreached]}
    page, _ = open_studio(ScriptedModel(["One", "Two", "Three", ModelError("Asleep.")], answers=paid), tree=tree)
    expect(page.get_by_role("treeitem")).to_have_count(46)
    say(page, "Hello")
    expect(page.get_by_role("treeitem")).to_have_count(6)
    expect(page.get_by_role("treeitem").last).to_contain_text("and 40 nodes under it")

    page.keyboard.press("Shift+Tab")
    button(page, "Another reply").focus()
    for shown in ("2 / 2", "3 / 3"):
        page.keyboard.press("Enter")
        expect(page.locator(".swipes")).to_have_text(shown)
        expect(button(page, "Another reply")).to_be_focused()
    button(page, "Previous version").press("Enter")
    expect(page.locator(".swipes")).to_have_text("2 / 3")
    expect(button(page, "Previous version")).to_be_focused()

    turns = page.get_by_label("Value of turns")
    turns.fill("1.50")
    turns.press("Enter")
    expect(turns).to_have_value("1.5")
    expect(turns).to_be_focused()

    say(page, "Go on")
    expect(page.get_by_role("heading", name="path")).to_have_text("The last reply's path")


def test_why_explains_any_reply(open_studio):
    thought = {"emotion": "wary", "reason": "A stranger.", "inner_thought": "Count the coins."}
    model = ScriptedModel(["First reply.", "Second reply."], stages={"thought": thought}, answers=paid)
    lore = {"lore/river.json": '{"entries": [{"keys": ["bees"], "comment": "Hives", "content": "Hives hum."}]}'}
    page, studio = open_studio(model, tree=FERRY, settings='mind = "deep"', files=lore)
    studio.run(studio.engine.memory.add("Her father kept bees on the island."))
    studio.run(studio.engine.drain())
    say(page, "Tell me about the bees on the island")
    expect(page.locator(".vitals")).to_contain_text("wary")
    say(page, "A coin")

    message(page, "First reply.").get_by_role("link", name="Why this reply").click()
    expect(page.get_by_role("region", name="Recalled")).to_contain_text("Her father kept bees on the island.")
    expect(page.get_by_role("region", name="Recalled")).to_contain_text("Hives")
    expect(page.get_by_role("region", name="Mind")).to_contain_text("Count the coins.")
    expect(page.get_by_role("region", name="Mind").locator("h3")).to_contain_text(["Draft", "Reflection"])
    expect(page.locator(".waterfall .call th")).to_contain_text(["judge", "reply", "reflect"])
    shown = page.locator(".prompt[open] pre")
    assert shown.all_text_contents() == [*(each.text for each in model.sent()[0].messages), "First reply."]

    page.get_by_role("navigation", name="Replies").get_by_text("Second reply.").click()
    expect(page.get_by_role("region", name="Actions")).to_contain_text("PerformeddoEmote emote=happy")


def test_a_rewrite_in_place_can_be_undone(open_studio):
    page, _ = open_studio(ScriptedModel(["First try.", "Later.", "Second try."]))
    for text in ("One.", "Two."):
        say(page, text)
    reply = page.locator("li.line").nth(1)
    for label, shown in (("Write it again in place", "Second try."), ("Undo the rewrite", "First try.")):
        reply.hover()
        reply.get_by_role("button", name=label).click()
        expect(reply).to_contain_text(shown)
    expect(page.get_by_role("button", name="Undo the rewrite")).to_have_count(0)


def test_an_imported_group_chat_goes_on(open_studio, tmp_path):
    page, _ = open_studio(ScriptedModel(["I steer."]), characters=("bram", "odile"), view="people")
    imported = greenroom("import", write_group_chat(tmp_path / "chat.jsonl"), "--project", tmp_path / "project")
    assert imported.returncode == 0, imported.stderr
    visit(page, "Play")
    expect(message(page, "Eels.")).to_contain_text("2 / 3")
    say(page, "Odile, who steers?")
    expect(message(page, "I steer.")).to_contain_text("Odile")
    expect(message(page, "who steers?")).to_contain_text("Alex")
