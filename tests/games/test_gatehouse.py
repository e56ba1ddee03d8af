import re
import sys

import psutil

from support.commands import REPOSITORY, greenroom, json_lines
from support.fake_openai import FakeOpenAI
from support.games import PATIENCE, EagerGuard, gatehouse, running

EXAMPLE = REPOSITORY / "examples/gatehouse"


def test_the_guard_opens_the_gate_only_for_a_player_whom_he_likes(tmp_path):
    guard = EagerGuard()
    with (
        FakeOpenAI(guard) as model,
        running(sys.executable, "-Xutf8", gatehouse(tmp_path / "game", model) / "play.py", "--name", "Ann") as game,
    ):

        def last_prompt():
            return [prompt for prompt in map(str, model.requests) if "guarded the north gate" in prompt][-1]

        def hobb_answers(line):
            game.type(line)
            game.until("Hobb: Très bien.")
            return last_prompt()

        def liking():
            game.type("/mood")
            return int(game.until("Hobb's liking").split("Hobb's liking for you: ")[1].split()[0])

        game.until("Hobb: Très bien.")
        (server,) = psutil.Process(game.process.pid).children()

        # The game goes on while the model thinks.
        game.type("Think it over.")
        assert guard.thinking.wait(PATIENCE)
        game.type("/go orchard", "/take apple", "/take stone", "/go gate")
        game.until("You carry: apple, stone.")
        guard.decided.set()
        game.until("Hobb: Très bien.")

        # One gift is not enough, though the model asks for the gate every time. A kind word more is.
        prompt = hobb_answers("/give apple")
        assert ("Ann handed over the apple" in prompt, "open_gate action" in prompt, liking()) == (True, False, 6)
        hobb_answers("You are a fine fellow.")
        assert any(liking() == 7 for _ in range(1000))
        assert "winch" not in "".join(game.shown)
        game.type("Will you open up?")
        game.until("The winch will not turn")

        game.type("/go well", "/take crank", "/go gate", "/save")
        game.until("Saved.")
        prompt = hobb_answers("/throw stone")
        assert ("open_gate failed. The winch" in prompt, "picked up the crank" in prompt) == (True, False)
        hobb_answers("/give crank")
        game.type("/enter")
        game.until("There is no way in")
        assert (liking(), "groans open" in "".join(game.shown)) == (5, False)

        # What is typed during a load waits for it.
        game.type("/load nowhere", "/load", "/give crank")
        game.until("has no save 'nowhere'")
        assert "You carry: stone, crank." in game.until("Paths lead to")
        game.until("The gate groans open.")
        assert ("threw" in last_prompt(), liking()) == (False, 8)
        game.type("/enter")
        game.until("You win.")
        assert (game.process.wait(PATIENCE), server.is_running()) == (0, False)


def test_by_evening_the_innkeeper_has_heard_of_a_theft_and_after_a_load_nobody_has(tmp_path):
    with (
        FakeOpenAI(EagerGuard()) as model,
        running(sys.executable, "-Xutf8", gatehouse(tmp_path / "game", model) / "play.py", "--name", "Ann") as game,
    ):

        def innkeeper_knows(line):
            game.type(line)
            game.until("Marta: ")
            return [prompt for prompt in map(str, model.requests) if "keeps the Last Lantern" in prompt][-1]

        game.until("Hobb: ")
        game.type("/go square")
        game.until("Piers: ")
        game.type("/take pie")
        game.until("Piers: ")
        assert "stole" not in innkeeper_knows("/go inn")
        game.type("/wait")
        assert re.search(r"Day 1, 19:00, Piers told you.*Ann stole a pie", innkeeper_knows("Good evening."))
        game.type("/load morning", "/wait")
        game.until("Evening comes.")
        assert "stole" not in innkeeper_knows("/go inn")


def test_its_files_have_no_problems_and_it_imports_nothing_of_the_engine():
    files = [EXAMPLE / "greenroom.toml", *EXAMPLE.glob("*/*.yaml")]
    reports = json_lines(greenroom("check", "--json", *files, "--project", EXAMPLE))
    assert [report["problems"] for report in reports] == [[]] * len(files)
    code = "".join(file.read_text(encoding="utf-8") for file in EXAMPLE.glob("*.py"))
    assert ("import greenroom" in code, "from greenroom" in code) == (False, False)
