"""Write."""

import json

import pytest
from playwright.sync_api import expect

from greenroom.characters.cards import read_character
from greenroom.testing import ScriptedModel

from support.browser import answer_dialog, button, lines, save, say, visit
from support.importing import png_card
from support.projects import query, says

pytestmark = pytest.mark.browser

FERRY = """\
type: selector
nodes:
  - {type: query, data: "🐝 Paid?"}
  # The last resort
  - type: set_state
    data: {stranded: true}
"""
FILES = {
    "scenarios/ferry.yaml": FERRY,
    "rehearsals/paid.yaml": 'scenario: ../scenarios/ferry.yaml\nturns: [{answers: {"🐝 Paid?": true}}]',
}
AT_FERRY = "write?path=scenarios/ferry.yaml"


def editor(page):
    return page.locator(".cm-content")


def append(page, text):
    editor(page).press("Control+End")
    page.keyboard.insert_text(text)


def test_the_diagram_follows_the_text_and_selects_it(open_studio):
    page, _ = open_studio(ScriptedModel(), files=FILES, view=AT_FERRY)
    nodes = page.get_by_role("treeitem")
    expect(page.get_by_text("Rehearsals reach 2 of 3 nodes")).to_be_visible()
    expect(page.locator(".node.missed")).to_contain_text("Remember")

    nodes.nth(1).click()
    button(page, "Show it in the text").click()
    page.wait_for_function("() => String(getSelection()) === '{type: query, data: \"🐝 Paid?\"}'")
    nodes.nth(1).press("ArrowDown")
    button(page, "Show it in the text").click()
    page.wait_for_function("() => String(getSelection()) === 'type: set_state\\n    data: {stranded: true}'")
    expect(nodes.nth(2)).to_have_attribute("aria-selected", "true")

    append(page, "  - type: qeury")
    expect(page.get_by_role("list", name="Problems")).to_contain_text("line 7. unknown type 'qeury'. Did you mean")
    expect(page.locator(".cm-lintRange-error").first).to_contain_text("type")
    expect(nodes).to_have_count(4)
    append(page, "\n: [")
    expect(page.get_by_text("this is the last tree that could")).to_be_visible()


def test_completion_knows_where_the_cursor_is(open_studio):
    page, _ = open_studio(ScriptedModel(), files=FILES, view=AT_FERRY)
    expect(page.get_by_role("treeitem")).to_have_count(3)
    options = page.locator(".cm-completionLabel")
    for text, expected in {
        FERRY + "  - type: check_": ["check_fact", "check_sentiment", "check_standing", "check_state"],
        FERRY + "  - type: query\n    cacheNo: true\n    cach": ["cacheYes"],
        FERRY + "  - type: query\n    yes:\n      set_": ["set_state", "set_vars"],
        FERRY + "  - type: random_roll\n    data: {low: 1, ": ["high", "target"],
        FERRY + "  - type: check_state\n    data: {state: ": ["stranded"],
        FERRY + "  - type: perform\n    data:\n      type: do": ["doEmote"],
        FERRY + "  - type: query\n    data: Has {{us": ["user"],
        '{"type": "sequence", "nodes": [{"type": "task"}, {"type": "loop", "lo': ["loop"],
    }.items():
        editor(page).press("Control+a")
        page.keyboard.insert_text(text)
        page.keyboard.press("Control+Space")
        expect(options).to_have_text(expected)
    options.click()
    expect(editor(page)).to_contain_text('{"type": "loop", "loop": ')


def test_no_text_is_lost_by_leaving_saving_or_another_editor(open_studio):
    page, studio = open_studio(ScriptedModel(), files=FILES, view=AT_FERRY)
    file = studio.engine.folder / "scenarios" / "ferry.yaml"
    append(page, "# mine")
    expect(page.locator(".desk-state")).to_have_text("Unsaved")
    visit(page, "Play")
    page.reload()
    visit(page, "Write")
    expect(editor(page)).to_contain_text("# mine")

    file.write_text(FERRY + "# theirs", encoding="utf-8")
    button(page, "Save").click()
    button(page, "Compare").click()
    expect(page.locator(".marked .removed")).to_have_text("- # theirs")
    assert file.read_text(encoding="utf-8") == FERRY + "# theirs"
    button(page, "Save mine").click()
    expect(page.locator(".desk-state")).to_have_text("Saved")
    assert file.read_text(encoding="utf-8") == FERRY + "# mine"

    button(page, "History").click()
    button(page, "Bring this back").click()
    save(page)
    assert file.read_text(encoding="utf-8") == FERRY + "# theirs"

    file.write_text(FERRY + "# later", encoding="utf-8")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(editor(page)).to_contain_text("# later")

    append(page, " still")
    expect(page.locator(".desk-state")).to_have_text("Unsaved")
    file.unlink()
    page.reload()
    page.get_by_role("link", name="ferry.yaml unsaved").click()
    button(page, "Compare").click()
    button(page, "Save mine").click()
    expect(page.locator(".desk-state")).to_have_text("Saved")
    assert file.read_text(encoding="utf-8") == FERRY + "# later still"


def test_dropped_files_are_imported_and_a_card_is_edited_in_place(open_studio):
    page, studio = open_studio(model := ScriptedModel())
    tree = query("Paid?", no=says("Ask for the fare."))
    dropped = {
        "wren.png": png_card("Wren", tags=["kept"], extensions={"greenroom": {"scenario": tree}}),
        "river.json": json.dumps({"entries": [{"keys": ["river"], "content": "It is cold."}]}).encode(),
        "toll.json": json.dumps(tree).encode(),
        "broken.png": b"\x89PNG\r\n\x1a\n",
    }
    expect(page.get_by_label("Your message")).to_be_visible()
    page.evaluate(
        """(files) => {
          const dataTransfer = new DataTransfer();
          for (const [name, bytes] of files) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [[name, list(data)] for name, data in dropped.items()],
    )
    expect(page.get_by_role("dialog").locator(".tag")).to_have_text(["Added", "Added", "Added", "Note", "Failed"])
    page.get_by_role("link", name="Open").first.click()

    page.get_by_label("Greeting", exact=True).fill("*Waves*: hello\n  # again")
    save(page)
    button(page, "Tree").click()
    expect(page.get_by_role("treeitem")).to_contain_text("Paid?")
    append(page, "yes: {add_scenarios: Row.}")
    save(page)
    card = read_character(studio.engine.folder / "characters" / "wren.png")
    assert card.document.value["data"]["tags"] == ["kept"]
    assert card.document.value["data"]["extensions"]["greenroom"]["scenario"]["yes"] == {"add_scenarios": "Row."}

    visit(page, "Play")
    page.get_by_label("Character").select_option("wren")
    expect(lines(page)).to_have_text("Waves: hello\n  # again")
    page.wait_for_function("() => document.querySelector('img.face')?.naturalWidth > 0")
    say(page, "To the river")
    assert "It is cold." in model.prompts()[-1]


def test_a_character_and_its_plot_from_nothing(open_studio):
    page, studio = open_studio(model := ScriptedModel(), characters=())
    page.get_by_role("link", name="Write a character").click()
    button(page, "New").click()
    page.get_by_label("Kind").select_option("Scenario")
    answer_dialog(page, "Create", Name="First: meeting")
    button(page, "Add a step").click()
    page.get_by_role("button", name="When this has happened").click()
    answer_dialog(page, "Add", **{"Question": "Named?", "If no, tell": "{{char}} wants to know who {{user}} is."})
    save(page)
    expect(page.get_by_text("No problems")).to_be_visible()
    button(page, "New").click()
    answer_dialog(page, "Create", Name="Old Tom")
    expect(editor(page)).to_contain_text("Old Tom")

    append(page, "# A comment\n")
    page.get_by_label("Description", exact=True).press_sequentially("He mends $& nets.")
    page.get_by_label("Scenario tree").select_option("scenarios/first-meeting.yaml")
    expect(page.get_by_label("Scenario tree")).to_be_enabled()
    expect(page.get_by_label("Scenario tree")).to_have_value("scenarios/first-meeting.yaml")
    assert "scenarios/first-meeting.yaml" in (studio.engine.folder / "greenroom.toml").read_text(encoding="utf-8")
    save(page)
    assert "# A comment" in (studio.engine.folder / "characters" / "old-tom.yaml").read_text(encoding="utf-8")
    visit(page, "Play")
    say(page, "Hello")
    assert "He mends $& nets." in model.prompts()[-1]
    assert "Old Tom wants to know who Player is." in model.prompts()[-1]

    page.get_by_role("treeitem").last.click()
    expect(page.get_by_role("treeitem", selected=True)).to_contain_text("Named?")
    button(page, "Show it in the text").click()
    page.wait_for_function("() => String(getSelection()).startsWith('type: query')")
