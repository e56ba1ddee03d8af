"""A writer who opens no file: the tutorial, and the forms for trees, lore, actions and groups."""

import json
import re
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from greenroom.characters.cards import read_character
from greenroom.project.documents import read_document
from greenroom.testing import ScriptedModel

from support.browser import answer_dialog, button, lines, save, say, visit
from support.importing import png_card

pytestmark = pytest.mark.browser

TUTORIAL = (Path(__file__).parents[3] / "docs" / "tutorial.md").read_text(encoding="utf-8")
FERRY = """\
# The night ferry
type: sequence
nodes:
  # She is tired
  - {type: add_scenarios, data: [Yawn.]}
  - type: selector  # Ways to pay
    name: fare
    nodes:
      - type: query
        data: Paid?  # plainly
        mine: kept
"""


def typed_in_step(number):
    """The boxes that this step of the tutorial fills in."""
    step = TUTORIAL.split(f"\n## {number}. ")[1].split("\n## ")[0]
    return dict(re.findall(r"^\| (.+) \| `(.+)` \|$", step, re.MULTILINE))


def fill(within, boxes):
    for label, text in boxes.items():
        within.get_by_label(label, exact=True).fill(text)


def type_across(page, *texts):
    """With Tab between the boxes, and Enter after the last."""
    for number, text in enumerate(texts, 1):
        page.keyboard.type(text)
        page.keyboard.press("Tab" if number < len(texts) else "Enter")


def add_step(page, title):
    button(page, "Add a step").click()
    page.get_by_role("dialog").get_by_role("button", name=title).click()
    return page.get_by_role("dialog")


def test_the_tutorial_leads_to_a_scene_that_branches(open_studio):
    def judge(transcript, question):
        said = transcript[-1].text
        return ("coin" in said and "coin" in question) or ("threaten" in said and "threaten" in question)

    model = ScriptedModel(["Try the Blue Boar.", "The captain will hear of it!", "Pass, then."], answers=judge)
    page, _ = open_studio(model, view="write")
    button(page, "New").click()
    answer_dialog(page, "Create", Name="Odo")
    expect(page.get_by_role("heading", name="odo.yaml")).to_be_visible()
    fill(page, typed_in_step(2))
    save(page)
    button(page, "Hide text").click()

    button(page, "New").click()
    page.get_by_label("Kind").select_option("Scenario")
    answer_dialog(page, "Create", Name="Night gate")
    page.get_by_label("Played by").select_option(label="Odo")
    expect(page.get_by_text("Played by Odo")).to_be_visible()
    dialog = add_step(page, "A fork")
    fill(dialog, typed_in_step(3))
    dialog.get_by_label("A line to try").first.fill("I give you a silver coin.")
    button(dialog, "Ask the judge").first.click()
    expect(dialog.get_by_role("status").first).to_contain_text("yes Did Player give Odo a coin?")
    dialog.get_by_label("A line to try").first.fill("Something else.")
    expect(dialog.get_by_role("status").first).to_be_empty()
    answer_dialog(page, "Add")
    fill(add_step(page, "A beat that happens once"), typed_in_step(4))
    answer_dialog(page, "Add")
    save(page)
    expect(page.get_by_role("list", name="Problems")).to_have_text("No problems")
    expect(page.locator(".cm-content")).to_be_hidden()

    visit(page, "Play")
    page.get_by_label("Character").select_option(label="Odo")
    expect(lines(page)).to_have_text(["Gate's shut till dawn. State your business."])
    say(page, "I give you a silver coin.")
    expect(page.get_by_label("Value of way in")).to_have_value("first")
    assert ("Blue Boar inn" in model.prompts()[-1], "captain" in model.prompts()[-1]) == (True, False)
    button(page.locator(".line.player"), "Edit").click()
    page.get_by_label("Message", exact=True).fill("I threaten you with my sword.")
    button(page, "Send as a new branch").click()
    expect(page.get_by_label("Value of way in")).to_have_value("second")
    assert ("Blue Boar" in model.prompts()[-1], "the captain will hear" in model.prompts()[-1]) == (False, True)

    button(page, "Save as rehearsal").click()
    answer_dialog(page, "Save", Name="Threat")
    button(page, "Keep as a check").click()
    answer_dialog(page, "Keep", **{"Name": "Warns", "The reply mentions": "guard, captain"})
    visit(page, "Write")
    page.get_by_role("link", name="Play all").click()
    button(page, "Play them on the model").click()
    expect(page.get_by_role("article")).to_contain_text("Pass, then.It does not mention guard, captain.")
    expect(page.get_by_text("0 passed, 1 failed")).to_be_visible()
    assert "the captain will hear" in model.prompts()[-1]

    page.get_by_role("link", name="warns.yaml").first.click()
    button(page, "Change").click()
    answer_dialog(page, "Done", **{"The reply mentions": "pass"})
    save(page)
    expect(page.get_by_text("The project has changed since")).to_be_visible()
    button(page, "Play it on the model").click()
    expect(page.get_by_text("1 passed, 0 failed")).to_be_visible()
    page.get_by_role("link", name="Run all").click()
    expect(page.get_by_role("heading", name="1 passed, 0 failed")).to_be_visible()


def test_steps_are_changed_moved_and_deleted_by_keyboard_with_their_comments_and_one_undo(open_studio):
    page, studio = open_studio(ScriptedModel(), files={"scenarios/f.yaml": FERRY}, view="write?path=scenarios/f.yaml")
    file, nodes, dialog = (
        studio.engine.folder / "scenarios" / "f.yaml",
        page.get_by_role("treeitem"),
        page.get_by_role("dialog"),
    )
    nodes.first.press("End")
    page.keyboard.press("Enter")
    page.keyboard.press("Control+a")
    page.keyboard.type("Did {{user}} pay: in full?")
    page.keyboard.press("Escape")
    page.reload()
    nodes.last.dblclick()
    expect(dialog.get_by_label("Question")).to_have_value("Did {{user}} pay: in full?")
    button(dialog, "Remember something").click()
    expect(page.locator(":focus")).to_have_attribute("placeholder", "Name")
    type_across(page, "paid", "true")
    expect(nodes.last).to_contain_text("paid = true")

    nodes.nth(1).click()
    page.keyboard.press("Alt+ArrowDown")
    expect(nodes.last).to_contain_text("Yawn.")
    expect(nodes.last).to_be_focused()
    button(page, "Move").click()
    dialog.get_by_label("To the end of").select_option(index=1)
    answer_dialog(page, "Move")
    expect(nodes.last).to_have_attribute("aria-level", "3")
    add_step(page, "Do this")
    button(dialog, "Do something").click()
    dialog.get_by_label("Action").select_option("doEmote")
    answer_dialog(page, "Add", emote="happy")
    save(page)
    asks = {"type": "query", "data": "Did {{user}} pay: in full?", "mine": "kept", "yes": {"set_state": {"paid": True}}}
    does = {"type": "perform", "data": [{"type": "doEmote", "emote": "happy"}]}
    fare = {"type": "selector", "name": "fare", "nodes": [asks, {"type": "add_scenarios", "data": ["Yawn."]}, does]}
    assert read_document(file).value == {"type": "sequence", "nodes": [fare]}
    comments = re.findall("# .*", file.read_text(encoding="utf-8"))
    assert comments == ["# The night ferry", "# Ways to pay", "# plainly", "# She is tired"]

    nodes.nth(1).click()
    page.keyboard.press("Delete")
    expect(nodes).to_have_count(1)
    page.keyboard.press("Control+z")
    expect(page.locator(".desk-state")).to_have_text("Saved")
    for _ in range(4):
        button(page, "Undo").click()
    save(page)
    assert file.read_text(encoding="utf-8") == FERRY


def test_a_secret_is_kept_from_the_model_until_there_is_trust_and_a_beat_plays_once(open_studio):
    model = ScriptedModel()
    page, studio = open_studio(model, tree={"type": "add_scenarios", "data": "Row."}, view="write")
    fill(add_step(page, "A secret behind trust"), {"Then tell the character": "Tell of the gold."})
    answer_dialog(page, "Add")
    fill(add_step(page, "A beat that happens once"), {"Name": "bell", "Tell the character": "Ring the bell."})
    answer_dialog(page, "Add")
    save(page)

    def directions():
        return studio.run(studio.engine.send("Well?", player="Ann")).scenario.scenarios

    assert [directions(), directions()] == [["Row.", "Ring the bell."], ["Row."]]
    studio.run(studio.engine.relationships.set(0.8, player="Ann"))
    assert directions() == ["Row.", "Tell of the gold."]


@pytest.mark.parametrize("path", ["characters/wren.png&part=lore", "characters/odile.yaml", "lore/world.json"])
def test_lore_is_written_in_a_form_and_tried_on_a_line(open_studio, path):
    old = {"uid": 4, "key": ["fog"], "content": "Fog hides the far bank.", "disable": False, "theirs": 1}
    files = {"characters/wren.png": png_card("Wren"), "lore/world.json": json.dumps({"entries": {"4": old}})}
    page, studio = open_studio(model := ScriptedModel(), files=files, view=f"write?path={path}")
    if path.endswith(".yaml"):
        button(page, "Lore").click()
    button(page, "Add an entry").click()
    answer_dialog(page, "Done", **{"Keys": "eel, /e{2,}ls/", "What the character is told": "Eels run\nat night."})
    page.get_by_label("Try a line").fill("Any eel today?")
    expect(page.get_by_role("list", name="Switched on")).to_have_text("oneel the key 'eel' was found")
    button(page.get_by_role("article", name="eel"), "Change").click()
    expect(page.get_by_label("Keys")).to_have_value("eel, /e{2,}ls/")
    answer_dialog(page, "Done", Keys="pike")
    expect(page.get_by_role("list", name="Switched on")).to_have_text("No entry comes on.")
    save(page)
    character = "wren" if "wren" in path else "odile"
    studio.run(studio.engine.send("A pike in the fog!", player="Ann", character=character))
    assert ("Eels run\nat night." in model.prompts()[-1], "Fog hides" in model.prompts()[-1]) == (True, True)
    assert read_document(studio.engine.folder / "lore" / "world.json").value["entries"]["4"] == old
    assert read_character(studio.engine.folder / "characters" / "wren.png").name == "Wren"


def test_actions_and_groups_are_made_in_forms_and_a_rumour_is_traced(open_studio):
    cast = {"characters/bram.yaml": "name: Bram", "characters/cora.yaml": "name: Cora"}
    page, studio = open_studio(ScriptedModel(), "# Mine\n", files=cast, view="write?show=actions")
    engine, dialog = studio.engine, page.get_by_role("dialog")
    button(page, "New action").click()
    fill(dialog, {"Name": "give it", "What it does": "Hand something over.", "Only while they feel at least": "0.6"})
    dialog.get_by_label("Odile").check()
    button(dialog, "Add a detail").click()
    expect(page.locator(":focus")).to_have_attribute("placeholder", "Name")
    type_across(page, "item", "", "key, rope")
    expect(dialog.get_by_role("alert")).to_contain_text("'give it' cannot be a name")
    dialog.get_by_label("Name").first.fill("give")
    answer_dialog(page, "Save")
    text = (engine.folder / "greenroom.toml").read_text(encoding="utf-8")
    settings = tomllib.loads(text)
    parameters = {"item": {"choices": ["key", "rope"]}}
    assert settings["actions"]["give"] == {
        "description": "Hand something over.",
        "min_sentiment": 0.6,
        "parameters": parameters,
    }
    assert (settings["characters"]["odile"]["actions"], "# Mine" in text) == (["doEmote", "give"], True)
    button(page.get_by_role("article", name="give"), "Remove").click()
    answer_dialog(page, "Remove")
    assert "give" not in (engine.folder / "greenroom.toml").read_text(encoding="utf-8")

    page.get_by_role("link", name="Groups").click()
    button(page, "New group").click()
    for name in ("Odile", "Bram", "Cora"):
        dialog.get_by_label(name).check()
    answer_dialog(page, "Save", Name="Harbour", Gossip="1")
    for text, present in [("Ann stole a pie.", ["odile"]), ("Noon.", ["odile", "bram"]), ("Dusk.", ["bram", "cora"])]:
        studio.run(engine.scenes.event(text, present=present, remark=False, circle="town"))
    visit(page, "People")
    button(page, "Rumours").click()
    page.get_by_label("Search").fill("PIE")
    page.get_by_label("Circle").select_option("circle:town")
    heard = ["Odile was there", "Bram heard it from Odile", "Cora heard it from Bram, who had it from Odile"]
    expect(page.get_by_role("article").get_by_role("listitem")).to_have_text(heard)
    page.get_by_label("Character").select_option("cora")
    expect(page.get_by_role("article").get_by_role("listitem")).to_have_text(heard[2:])
    page.get_by_label("Circle").select_option("private")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()


def test_a_step_after_a_question_waits_for_it_and_a_copied_beat_is_its_own(open_studio):
    nodes = [{"type": "subtree", "data": "part.yaml"}, {"type": "add_scenarios", "data": ["Row\non.\n", "Yawn."]}]
    files = {"scenarios/part.yaml": "type: set_state\ndata: {wet: true}"}
    page, studio = open_studio(ScriptedModel(), tree={"type": "sequence", "nodes": nodes}, files=files, view="write")
    page.get_by_role("treeitem").first.click()
    for level in "232":
        page.keyboard.press("ArrowDown")
        expect(page.locator(":focus")).to_have_attribute("aria-level", level)
    page.keyboard.press("Enter")
    answer_dialog(page, "Done", **{"Tell the character": "Row on.\nSigh."})
    fill(add_step(page, "A beat that happens once"), {"Name": "bell", "Tell the character": "Ring."})
    answer_dialog(page, "Add")
    button(page, "Duplicate").click()
    expect(page.get_by_role("tree")).to_contain_text("bell 2")
    add_step(page, "When this has happened")
    answer_dialog(page, "Add", Question="Paid?")
    add_step(page, "Tell them to")
    answer_dialog(page, "Add", **{"Tell the character": "Open."})
    save(page)
    played = studio.run(studio.engine.send("Well?", player="Ann")).scenario
    assert [each.strip() for each in played.scenarios] == ["Row\non.", "Sigh.", "Ring.", "Ring."]


def test_a_tree_in_a_picture_is_wrapped_and_unwrapped(open_studio):
    row = {"type": "add_scenarios", "data": ["Row."]}
    files = {"characters/wren.png": png_card("Wren", extensions={"greenroom": {"scenario": row}})}
    page, studio = open_studio(ScriptedModel(), files=files, view="write?path=characters/wren.png&part=tree")

    def saved_tree():
        save(page)
        card = read_character(studio.engine.folder / "characters" / "wren.png").document.value
        return card["data"]["extensions"]["greenroom"]["scenario"]

    button(page, "Add a step").click()
    page.get_by_text("More steps").click()
    page.get_by_role("button", name="Not too often").click()
    answer_dialog(page, "Add", **{"Turns to skip": "2"})
    assert saved_tree() == {"type": "cooldown", "turns": 2, "node": row}
    button(page, "Unwrap").click()
    assert saved_tree() == row
