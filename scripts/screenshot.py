"""Makes docs/studio.png: the example project in the studio, with a scripted model. Run it with .venv's Python."""

import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from greenroom.project.folder import write_project
from greenroom.testing import ScriptedModel
from greenroom.types import Answer

REPOSITORY = Path(__file__).parents[1]
sys.path.insert(0, str(REPOSITORY / "tests"))

from support.browser import chromium, running_studio  # noqa: E402

SCRIPT = {
    "Of course I'll help. Are you badly hurt?": "It's an ankle, not a funeral. *She points with her boot.* The can.",
    "I pick up the oil can. Who is on that boat?": (
        "Herring, mostly. *She looks at the black window a moment too long.* And my brother. Go on, up you go, "
        "and mind the wet step."
    ),
}


def judge(transcript, question):
    return Answer("oil can" in question and "pick up" in transcript[-1].text, 0.97 if "oil" in question else 0.91)


def scripted_model():
    thought = {"emotion": "Frightened", "reason": "Iven is out there.", "inner_thought": "Don't let it show."}
    return ScriptedModel(
        list(SCRIPT.values()), answers=judge, ratings={"help": "POSITIVE"}, stages={"thought": thought}
    )


@contextmanager
def example_studio(model):
    with TemporaryDirectory() as folder:
        project = Path(folder, "gannet-rock")
        write_project(project)
        with (project / "greenroom.toml").open("a", encoding="utf-8") as settings:
            settings.write('mind = "deep"\n')
        with running_studio(project, model) as studio:
            yield studio


def play(page):
    page.get_by_label("Player", exact=True).select_option(label="New player…")
    page.get_by_label("Name").fill("Ann")
    page.get_by_role("button", name="Begin").click()
    page.get_by_role("option", name="Ann").wait_for(state="attached")
    for number, said in enumerate(SCRIPT):
        page.get_by_role("link", name="Why this reply").nth(number).wait_for()
        page.get_by_label("Your message").fill(said)
        page.get_by_role("button", name="Send").click()
    page.get_by_role("link", name="Why this reply").nth(len(SCRIPT)).wait_for()
    page.get_by_label("Value of oil").wait_for()


def main():
    with example_studio(scripted_model()) as studio, chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 860})
        page.goto(studio.links.make())
        play(page)
        page.mouse.move(0, 0)
        page.screenshot(path=REPOSITORY / "docs" / "studio.png", animations="disabled")


if __name__ == "__main__":
    main()
