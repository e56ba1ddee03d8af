"""Every screen by keyboard alone: each control is reached, shows its focus and has a name, and none is a trap."""

import pytest
from playwright.sync_api import expect

from greenroom.testing import ScriptedModel

from support.browser import PHONE, WIDE, say
from support.gates import numbered
from support.projects import query, says

pytestmark = pytest.mark.browser

TOML = '[actions.give]\ndescription = "Hand it over."\n[groups.harbour]\n'
FILES = {
    "lore/coast.yaml": "entries: [{keys: [wreck], content: The Petrel sank.}]",
    "knowledge/tides.md": "The tide turns at dusk.",
    "rehearsals/pay.yaml": "scenario: ../scenarios/plot.json\nturns: [{}]",
}
# Each screen, with the buttons on it that open a dialog.
SCREENS = {
    "play": ["Keep as a check", "Save as rehearsal"],
    "why": [],
    "write?path=scenarios/plot.json": ["Add a step", "History"],
    "write?path=characters/odile.yaml": ["Rename, duplicate or delete"],
    "write?path=lore/coast.yaml": [],
    "write?path=knowledge/tides.md": [],
    "write?show=actions": ["Change"],
    "write?show=groups": ["Change"],
    "write?show=rehearsals": [],
    "write?show=checks": [],
    "people": [],
    "people?tab=memories": [],
    "people?tab=rumours": [],
    "people?tab=journal": [],
    "models": ["Choose a model"],
}

NOTE_THE_FOCUS = """() => {
    const focused = document.activeElement;
    if (focused === document.body) return 'nowhere';
    if (globalThis.reached.has(focused)) return 'again';
    const around = [focused, focused.parentElement, focused.closest('.cm-editor, form'), ...focused.children];
    const looks = () => around.filter(Boolean).map((each) => {
        const { outlineStyle, boxShadow, borderColor, backgroundColor } = getComputedStyle(each);
        return [outlineStyle, boxShadow, borderColor, backgroundColor];
    }).join();
    globalThis.reached.set(focused, { looks, focused: looks() });
    return focused.matches('.cm-content') ? 'text' : 'control';
}"""

FAULTS = """() => {
    const within = document.querySelector('dialog[open]') ?? document;
    document.activeElement.blur();
    const isShown = (each) => each.checkVisibility({ visibilityProperty: true }) && !each.matches(':disabled');
    const controls = [...within.querySelectorAll('a[href], button, input, select, textarea, summary, [role=tree]')];
    // The arrow keys move within a diagram and among radio buttons.
    const group = (each) => each.closest('[role=tree], fieldset:has([type=radio])') ?? each;
    const isReached = (each) => [...globalThis.reached.keys()].some((other) => group(each).contains(other));
    const name = (each) => each.ariaLabel || each.labels?.[0]?.textContent || each.textContent.trim() || each.title;
    const tell = (fault) => (each) => `${fault}: ${each.outerHTML.slice(0, 120)}`;
    const marked = [...globalThis.reached].filter(([each]) => each.isConnected && !each.matches('.cm-content'));
    return [
        ...controls.filter((each) => isShown(each) && !isReached(each)).map(tell('not reached')),
        ...controls.filter((each) => isShown(each) && !name(each)).map(tell('no name')),
        ...marked.filter(([, { looks, focused }]) => looks() === focused).map(([each]) => tell('no focus mark')(each)),
    ];
}"""


def faults_of_a_round(page):
    """Presses Tab until the focus has been everywhere."""
    page.evaluate("globalThis.reached = new Map()")
    for _ in range(300):
        page.keyboard.press("Tab")
        if (place := page.evaluate(NOTE_THE_FOCUS)) == "again":
            return page.evaluate(FAULTS)
        if place == "text":
            page.keyboard.press("Escape")
    return ["the focus never came round"]


@pytest.mark.parametrize("viewport", [WIDE, PHONE], ids=["wide", "phone"])
def test_every_screen_and_dialog_works_by_keyboard(open_studio, viewport):
    tree = query("Did {{user}} pay?", no=says("No fare."))
    page, studio = open_studio(ScriptedModel(numbered()), TOML, tree=tree, files=FILES, viewport=viewport)
    say(page, "Good evening.")
    studio.run(studio.engine.drain())
    faults = {}
    for screen, dialogs in SCREENS.items():
        page.goto(f"{studio.url}/#/{screen}")
        page.reload(wait_until="networkidle")
        for closed in page.locator("details:not([open]) > summary:visible, .seat-summary:visible").element_handles():
            closed.press("Enter")
        faults[screen] = faults_of_a_round(page)
        for name in dialogs:
            opener = page.get_by_role("button", name=name).last
            opener.press("Enter")
            expect(page.get_by_role("dialog")).to_be_visible()
            faults[name] = faults_of_a_round(page)
            page.keyboard.press("Escape")
            expect(opener).to_be_focused()
    assert {where: found for where, found in faults.items() if found} == {}
