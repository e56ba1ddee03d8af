"""Nothing that was typed or generated is lost, and no old result is shown as the current one."""

import json

import pytest
from playwright.sync_api import expect

from greenroom import Player
from greenroom.characters.cards import read_character
from greenroom.models import nearby
from greenroom.testing import ScriptedModel

from support.browser import Held, answer_dialog, button, lines, save, say, visit
from support.fake_openai import FakeOpenAI, Status
from support.importing import png_card
from support.projects import query, says

pytestmark = pytest.mark.browser

PAID = query("Paid?", name="paid", cacheYes=True, yes=says("Cast off."), no=says("Ask for the fare."))


def test_two_tabs_each_keep_their_text_and_a_draft_follows_its_file(open_studio):
    files = {"characters/wren.png": png_card("Wren")}
    page, studio = open_studio(ScriptedModel(), files=files, view="write?path=characters/wren.png")
    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_label("Greeting", exact=True)).to_be_visible()
    for tab, text in ((page, "From the first."), (other, "From the second.")):
        tab.get_by_label("Greeting", exact=True).fill(text)
        expect(tab.locator(".cm-content")).to_contain_text(text)
    other.close()
    page.reload()
    expect(page.get_by_label("Greeting", exact=True)).to_have_value("From the second.")
    button(page, "Compare").click()
    button(page, "Take the other").click()
    expect(page.get_by_label("Greeting", exact=True)).to_have_value("From the first.")

    button(page, "Rename, duplicate or delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Rename").click()
    answer_dialog(page, "Rename", Name="bird")
    expect(page.get_by_role("link", name="bird.png unsaved")).to_be_visible()
    folder = studio.engine.folder / "characters"
    (folder / "bird.png").rename(folder / "jenny.png")
    page.reload()
    page.get_by_label("Its new name").select_option("characters/jenny.png")
    expect(page.get_by_role("heading", name="jenny.png")).to_be_visible()
    save(page)
    assert read_character(folder / "jenny.png").greeting == "From the first."

    button(page, "Rename, duplicate or delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    answer_dialog(page, "Delete")
    page.get_by_text("Deleted", exact=True).click()
    button(page, "Bring back characters/jenny.png").click()
    expect(page.get_by_label("Greeting", exact=True)).to_have_value("From the first.")


def test_the_persona_form_keeps_comments_broken_text_and_what_the_server_has_not_had(open_studio):
    text = "name: Odile  # her real name\ndescription: |  # short\n  She rows.\n# Later: a greeting\n"
    page, studio = open_studio(ScriptedModel(), files={"characters/odile.yaml": text}, view="write")
    file, editor = studio.engine.folder / "characters" / "odile.yaml", page.locator(".cm-content")
    page.get_by_label("Name", exact=True).fill("Odette")
    expect(editor).to_contain_text("Odette")
    writing = Held(page, "**/rewrite")
    page.get_by_label("Description", exact=True).fill("She sails.")
    writing.reached()
    editor.press("Control+End")
    page.keyboard.insert_text("tags: [half")
    writing.release()
    expect(page.get_by_text("What you typed in the form is kept")).to_be_visible()
    page.reload()
    editor.press("Control+End")
    page.keyboard.insert_text("]")
    expect(editor).to_contain_text("She sails.")
    save(page)
    expected = "name: Odette  # her real name\ndescription: She sails.  # short\n# Later: a greeting\ntags: [half]"
    assert file.read_text(encoding="utf-8") == expected

    button(page, "History").click()
    button(page, "Bring this back").click()
    expect(editor).to_contain_text("She rows.")
    page.keyboard.press("Control+z")
    expect(editor).to_contain_text("She sails.")
    button(page, "New").click()
    answer_dialog(page, "Create", Name="मीरा देवी")
    expect(page.get_by_role("heading", name="मीरा-देवी.yaml")).to_be_visible()


def test_coverage_agrees_after_run_all_and_lists_a_tree_that_nothing_plays(open_studio):
    tree = {"type": "sequence", "nodes": [query("Paid?"), {"type": "add_scenarios", "data": "Row."}]}
    files = {
        "scenarios/unplayed.json": json.dumps(PAID),
        "rehearsals/judged.yaml": "scenario: ../scenarios/plot.json\nturns: [{say: Here is a coin.}]",
    }
    page, _ = open_studio(ScriptedModel(answers={"Paid?": True}), tree=tree, files=files, view="write")
    page.get_by_role("link", name="Run all").click()
    expect(page.locator(".gauge")).to_have_text(["plot3 of 3 nodes, 100%", "paid0 of 1 node, 0%"])
    page.get_by_role("link", name="plot.json").click()
    expect(page.get_by_text("Rehearsals reach 3 of 3 nodes")).to_be_visible()


def test_the_server_knows_each_branch_and_no_version_is_hidden(open_studio):
    page, _ = open_studio(ScriptedModel(["One", "Two", "Three", "Four", "", ""]))
    say(page, "Hello")
    say(page, "Go on")
    button(page, "Branch from here").click()
    expect(button(page, "Go forward again")).to_be_visible()
    say(page, "Turn back")
    page.evaluate("localStorage.clear()")
    page.reload()
    button(page, "Previous version").click()
    expect(lines(page)).to_have_text(["Hello", "One", "Go on", "Two"])

    button(page, "Another reply").click()
    expect(lines(page).last).to_have_text("Four")
    button(page.locator(".line").last, "Delete").click()
    answer_dialog(page, "Delete")
    expect(button(page, "Go forward again")).to_have_count(0)
    button(page, "Show another version").click()
    expect(lines(page).last).to_have_text("Two")
    button(page, "Another reply").click()
    expect(page.get_by_role("alert")).to_be_visible()
    expect(lines(page).last).to_have_text("Two")


def test_why_and_the_tree_are_of_the_reply_on_screen_and_say_when_it_was_edited(open_studio):
    page, _ = open_studio(ScriptedModel(["One", "Two"]), tree=PAID)
    say(page, "Hello")
    button(page, "Another reply").click()
    expect(lines(page).last).to_have_text("Two")
    second = page.get_by_role("link", name="Why this reply").get_attribute("href")
    button(page, "Previous version").click()
    expect(lines(page).last).to_have_text("One")
    button(page.locator(".line.character"), "Edit").click()
    page.get_by_label("Message", exact=True).fill("One, edited")
    button(page, "Save").click()
    expect(page.get_by_text("This is the path from before the edit.")).to_be_visible()
    visit(page, "Why")
    expect(page.get_by_text("This reply was edited.")).to_be_visible()
    expect(page.locator(".prompt .output").last).to_contain_text("One")
    page.evaluate("(hash) => (location.hash = hash)", second)
    expect(page.get_by_text("has been swiped away")).to_be_visible()


def test_a_typed_yes_counts_and_a_world_that_a_browser_cannot_reach_is_refused(open_studio):
    page, _ = open_studio(model := ScriptedModel(), tree=PAID)
    page.get_by_label("New key").fill("paid")
    page.get_by_label("New value").fill("true")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Value of paid")).to_have_value("YES")
    say(page, "Well?")
    assert "Cast off." in model.prompts()[-1]
    page.get_by_label("Value of paid").fill("no")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Value of paid")).to_have_value("NO")

    page.get_by_label("World").select_option(label="New world…")
    page.get_by_role("dialog").get_by_label("Name").fill("..")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("more than one or two dots")


def test_players_are_told_apart_and_one_with_no_relationship_is_forgotten(open_studio):
    page, studio = open_studio(ScriptedModel(), view="people")
    engine, dialog = studio.engine, page.get_by_role("dialog")
    studio.run(engine.hear("The password is oak.", player=Player("1", "Sam"), reply=False))
    studio.run(engine.send("The toll is a penny.", player=Player("2", "Sam")))
    studio.run(engine.drain())
    button(page, "Memories").click()
    expect(page.get_by_label("Talking").locator("option")).to_contain_text(["Sam (1)", "Sam (2)"])
    page.get_by_label("About").fill("toll penny")
    button(page, "Search").click()
    button(page.get_by_role("article").filter(has_text="penny"), "Correct").click()
    dialog.get_by_role("textbox").fill("  ")
    button(dialog, "Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("cannot be blank")
    button(dialog, "Cancel").click()

    button(page, "Relationships").click()
    expect(page.locator("tbody tr")).to_contain_text(["Sam (2)", "Sam (1) Nobody yet"])
    button(page, "Sam (1)").click()
    button(page, "Forget player").click()
    answer_dialog(page, "Forget for good")
    assert [each.id for each in studio.run(engine.worlds.players())] == ["2"]


def test_a_model_is_found_tried_and_saved_and_its_later_trouble_is_shown(open_studio, monkeypatch):
    answers = ["Yes, good evening."]
    with FakeOpenAI(lambda body: answers[-1], routes={"/v1/models": {"data": [{"id": "tiny"}]}}) as server:
        monkeypatch.setattr(nearby, "USUAL", [("LM Studio", "other", server.url.removesuffix("/v1"))])
        page, studio = open_studio(None, "[sentiment]\nenabled = false\n[recall]\nenabled = false\n", view="models")
        dialog, file = page.get_by_role("dialog"), studio.engine.folder / "greenroom.toml"
        button(page, "Choose a model").click()
        button(dialog, "Look for servers on this computer").click()
        button(dialog, "tiny").click()
        dialog.get_by_label("Key").fill("hunter2-hunter2")
        button(dialog, "Try it").click()
        expect(dialog.get_by_role("article")).to_contain_text("Yes, good evening.")
        answer_dialog(page, "Save")
        expect(page.get_by_role("row", name="Reply")).to_contain_text(":tiny")
        assert "hunter2" not in page.content() + json.dumps(page.context.storage_state())

        button(page, "Try the models").click()
        expect(page.locator(".tag.ok")).to_have_text("Answered")
        answers.append(Status(404))
        page.evaluate("dispatchEvent(new Event('blur'))")
        expect(page.locator(".tag.ok")).to_have_count(0)
        button(page, "Try the models").click()
        expect(page.locator(".tag.error")).to_have_text("Failed")
        file.write_text(file.read_text(encoding="utf-8") + "[oops", encoding="utf-8")
        expect(page.get_by_role("alert")).to_contain_text("not valid TOML")
        expect(page.locator(".tag")).to_have_text("Not tried")
