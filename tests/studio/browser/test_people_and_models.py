"""People and memory, and Models."""

import pytest
from playwright.sync_api import expect

from greenroom.testing import ScriptedModel

from support.browser import answer_dialog, button, say, visit
from support.fake_openai import FakeOpenAI, Status
from support.projects import served_by

pytestmark = pytest.mark.browser


def test_relationships_and_memories(open_studio):
    written = {"title": "Bees", "entry": "Ann came by.", "emotion": "calm", "inner_thought": "Honey."}
    stages = {"journal": written, "notepad": {"notepad": "- Keeps hives."}}
    model = ScriptedModel(ratings={"Thank": "POSITIVE", "fool": "NEGATIVE"}, stages=stages)
    page, studio = open_studio(model, "[journal]\nevery = 3\n[notepad]\nevery = 3\n", view="people")
    engine, dialog = studio.engine, page.get_by_role("dialog")
    expect(page.get_by_text("Nobody has met yet")).to_be_visible()
    for text in ("Thank you", "You fool", "Thanks. The password is oak"):
        studio.run(engine.send(text, player="Ann"))
    studio.run(engine.send("Hello", player="Zed"))
    studio.run(engine.drain())

    button(page, "Journal").click()
    expect(page.get_by_role("article").first).to_contain_text("Ann came by.")
    button(page, "Notepads").click()
    expect(page.get_by_role("article").first).to_contain_text("Odile on Ann- Keeps hives.")

    button(page, "Relationships").click()
    expect(page.locator("tbody tr")).to_have_text(["Ann Odile0.60", "Zed Odile0.50"])
    expect(page.locator(".chart circle")).to_have_count(3)
    page.get_by_role("slider").press("ArrowLeft")
    expect(page.locator(".step-shown")).to_contain_text("−0.10You foolUnkind · to 0.50")
    button(page, "Set value").click()
    dialog.get_by_role("spinbutton").fill("0.9")
    answer_dialog(page, "Set")
    expect(page.locator(".chart circle")).to_have_count(4)
    button(page, "Zed").click()
    button(page, "Forget player").click()
    answer_dialog(page, "Forget for good")
    expect(page.locator("tbody tr")).to_have_text(["Ann Odile0.90"])

    button(page, "Memories").click()
    page.get_by_label("About").fill("password")
    button(page, "Search").click()
    found = page.get_by_role("region", name="Recalled").get_by_role("article").filter(has_text="password")
    button(found, "Correct").click()
    dialog.get_by_role("textbox").fill("The password is ash")
    answer_dialog(page, "Save")
    expect(found).to_contain_text("The password is ash")
    button(found, "Forget").click()
    answer_dialog(page, "Forget")
    assert not any("password" in each.text for each in studio.run(engine.messages()))

    button(page, "Add a memory").click()
    dialog.get_by_role("textbox").fill("She owes me a penny.")
    answer_dialog(page, "Save")
    button(page.get_by_role("region", name="Added by hand"), "Correct").click()
    dialog.get_by_role("textbox").fill("She owes me a pound.")
    answer_dialog(page, "Save")
    assert [(each.text, each.player) for each in studio.run(engine.memory.added())] == [("She owes me a pound.", "Ann")]


def test_models_show_their_use_and_whether_they_answer(open_studio):
    with FakeOpenAI(lambda body: Status(404) if body["model"] == "gone" else "Good evening.") as server:
        toml = served_by(server) + 'judge = "home:gone"\n[sentiment]\nenabled = false\n[recall]\nenabled = false\n'
        page, _ = open_studio(None, toml)
        say(page, "Hello")
        visit(page, "Models")
        expect(page.get_by_role("row", name="Reply").get_by_role("cell")).to_have_text(
            ["home:fake", "1", "11", "0", "7"]
        )
        expect(page.get_by_role("region", name="Queues")).to_contain_text("home0 of")
        button(page, "Try the models").click()
        expect(page.get_by_role("article")).to_contain_text(["Answeredhome:fake", "Failedhome:gone"])
