"""Answers that come late, or in another order than they were asked for."""

import pytest
from playwright.sync_api import expect

from greenroom.testing import ScriptedModel

from support.browser import Held, answer_dialog, button, lines, say, visit
from support.server import ADMIN_TOKEN

pytestmark = pytest.mark.browser


def test_memories_open_on_someone_who_has_spoken_however_late_they_came(open_studio):
    page, studio = open_studio(ScriptedModel(), files={"characters/odile.yaml": "name: Odile\ngreeting: Evening."})
    expect(lines(page)).to_have_text(["Evening."])
    visit(page, "People")
    expect(page.get_by_text("Nobody yet")).to_be_visible()
    studio.run(studio.engine.send("Hello", player="Zed"))
    studio.run(studio.engine.drain())
    assert [player.id for player in studio.run(studio.engine.worlds.players())] == ["Player", "Zed"]

    button(page, "Memories").click()
    button(page, "Add a memory").click()
    expect(page.get_by_role("dialog")).to_contain_text("Known only in private with Zed.")
    answer_dialog(page, "Save", Memory="He owes me a penny.")
    assert [each.player for each in studio.run(studio.engine.memory.added())] == ["Zed"]


def test_a_memory_is_corrected_before_its_list_has_come_and_a_late_save_closes_only_its_own_dialog(open_studio):
    page, studio = open_studio(ScriptedModel(), view="people")
    dialog, recalled = page.get_by_role("dialog"), page.get_by_role("region", name="Recalled")
    studio.run(studio.engine.memory.add("The toll is a penny."))
    studio.run(studio.engine.drain())
    listing = Held(page, "**/memories?*")
    button(page, "Memories").click()
    listing.reached()
    page.get_by_label("About").fill("toll")
    button(page, "Search").click()
    button(recalled, "Correct").click()
    expect(dialog.get_by_role("textbox")).to_have_value("The toll is a penny.")
    listing.release()

    saving = Held(page, "**/v1/worlds/default/memories")
    dialog.get_by_role("textbox").fill("The toll is a pound.")
    button(dialog, "Save").click()
    saving.reached()
    button(dialog, "Close").click()
    button(page, "Add a memory").click()
    dialog.get_by_role("textbox").fill("The bridge is out.")
    saving.release()
    expect(page.locator("article .prose")).to_have_text(["The toll is a pound."] * 2)
    expect(dialog.get_by_role("textbox")).to_have_value("The bridge is out.")


def test_nothing_is_sent_into_a_conversation_that_is_being_rewound(open_studio):
    page, _ = open_studio(ScriptedModel(["One", "Two", "Three"]))
    say(page, "Hello")
    say(page, "Go on")
    page.get_by_label("Your message").fill("Turn back")
    rewinding = Held(page, "**/rewind")
    button(page, "Branch from here").click()
    rewinding.reached()
    expect(button(page, "Send")).to_be_disabled()
    expect(button(page, "Another reply")).to_be_disabled()
    rewinding.release()
    button(page, "Send").click()
    expect(lines(page)).to_have_text(["Hello", "One", "Turn back", "Three"])


def test_the_refusal_of_an_earlier_token_signs_nobody_out(open_studio):
    page, _ = open_studio(ScriptedModel(), view="models")
    expect(page.get_by_role("region", name="Roles")).to_be_visible()

    def sign_in_again(token):
        button(page, "Sign out").click()
        page.get_by_label("admin's token").fill(token)
        page.keyboard.press("Enter")

    refusal = Held(page, "**/authoring/project")
    sign_in_again("wrong")
    refusal.reached()
    sign_in_again(ADMIN_TOKEN)
    expect(page.get_by_role("region", name="Roles")).to_be_visible()
    refusal.release()
    visit(page, "Play")
    say(page, "Still here")
