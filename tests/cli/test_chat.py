"""The real command, with lines piped in, against a model server on loopback."""

import json
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from support.commands import COMMAND, SHARED, greenroom, json_lines, needs_shared
from support.fake_openai import FakeOpenAI, Hang
from support.projects import each, query, says, served_by, write_project

KEY = query("Has {{user}} picked up the key?", name="key", cacheYes=True, yes=says("The chest creaks open."))
TREE = each(KEY, {"type": "random_roll", "data": {"low": 1, "high": 6, "target": 4}, "yes": says("Lucky.")})


def respond(body):
    """Plays every role, telling them apart by their prompts."""
    prompt, last = json.dumps(body["messages"]), body["messages"][-1]["content"]
    if "POSITIVE" in last:
        return "NEGATIVE" if "idiot" in last else "POSITIVE" if "Thank you" in last else "NEUTRAL"
    if "picked up the key?" in last:
        return "YES" if "I pick up the key" in prompt else "NO"
    if "Tell me everything." in last:
        return Hang('{"text": "It began long ago. And')
    return json.dumps({"text": "Well \x1b[31m[bold]now[/bold].", "command": {"type": "doEmote", "emote": "SHOCK"}})


@pytest.fixture
def server():
    with FakeOpenAI(respond) as running:
        yield running


@pytest.fixture
def project(tmp_path, server):
    return write_project(tmp_path / "my prøject", served_by(server) + '[recall]\nembedder = "none"\n', tree=TREE)


def chat(project, *lines, options=("--json",)):
    return greenroom(
        "chat", "--project", project, "--player", "Ann", *options, stdin="".join(f"{line}\n" for line in lines)
    )


@contextmanager
def running_chat(project, *options):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "chat", "--project", project, "--player", "Ann", *options], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def tell(process, line):
    process.stdin.write(f"{line}\n".encode())
    process.stdin.flush()


def test_a_scene_is_played_and_is_all_there_after_a_restart(project, server):
    before, blank, after = json_lines(chat(project, "Hello.", "", "I pick up the key, you idiot. ユキ"))
    assert (blank["reply"], blank["warnings"]) == (None, ["The line is blank, so nothing was sent."])
    assert (before["scenario"]["state"], after["scenario"]["state"]) == ({}, {"key": "YES"})
    assert after["reply"]["actions"] == [{"type": "doEmote", "emote": "shock", "id": 15}]

    server.requests.clear()
    (resumed,) = json_lines(chat(project, "What is inside?"))
    assert (resumed["sentiment"], resumed["scenario"]["state"]) == (0.4, {"key": "YES"})
    reply = next(body["messages"] for body in server.requests if "stage_notes" in str(body))
    assert resumed["scenario"]["scenarios"][0] in reply[-1]["content"]
    assert reply[-3] == {"role": "user", "content": "Ann: I pick up the key, you idiot. ユキ"}
    # The reply, one more try since it is the last one again, and the rating: no question.
    assert len(server.requests) == 3


def test_a_person_sees_speech_emotes_and_why(project):
    result = chat(project, "I pick up the key.", "/why", "/why prompt", "/state", "/help", options=())
    assert (result.returncode, result.stderr) == (0, "")
    assert "[bold]now[/bold].\n[emote: shock]" in result.stdout
    for words in (
        "Ann: I pick up the key.",
        "Has Ann picked up the key?",
        "└",
        "The chest creaks open.",
        "11 tokens in",
        "You play Odile",
        '"YES"',
        "/save-rehearsal",
    ):
        assert words in result.stdout
    assert "\x1b" not in result.stdout


def test_swipe_undo_edit_state_and_new(project):
    lines = [
        "Hello.",
        "/swipe",
        "/swipe 1",
        "/edit I pick up the key.",
        "/state set door 3",
        "/undo",
        "/state",
        "//swipe",
        "/sentiment 0.9",
        "/new",
    ]
    first, swiped, back, edited, changed, _, undone, literal, felt, new = json_lines(chat(project, *lines))
    assert first["message"] == swiped["message"] == edited["message"] != literal["message"]
    assert back["head"] == first["reply"]["id"] != swiped["reply"]["id"]
    assert (changed["state"], undone["state"]) == ({"key": "YES", "door": 3}, {})
    assert [change["text"] for change in felt["history"]] == ["/swipe", None]
    assert new["conversation"].endswith("/2")
    result = chat(project, "/undo", "/swipee", "/state")
    assert (result.returncode, json_lines(result)[2]["sentiment"]) == (1, 0.9)
    assert [line["error"]["code"] for line in json_lines(result)[:2]] == ["invalid"] * 2
    assert "not said anything" in result.stderr
    assert "Did you mean 'swipe'" in result.stderr


def test_a_saved_rehearsal_passes_until_the_tree_changes(project):
    lines = ["Hello.", '/state set "the door" yes', "I pick up the key.", "/swipe", "Yes: no.", "/save-rehearsal"]
    omen = {
        "type": "cooldown",
        "turns": 9,
        "node": {"type": "add_scenarios", "data": ["{{roll:d999}} {{pick:a,b,c,d}}"]},
    }
    (project / "scenarios/plot.json").write_text(json.dumps(each(TREE, omen)))
    lines = ["First.", "/state clear", *lines]
    saved = json_lines(chat(project, *lines))[-1]["file"]
    (played,) = json_lines(greenroom("rehearse", saved, "--json", cwd=project))
    assert (played["passed"], played["turns"][-1]["state"]) == (True, {"the door": "yes", "key": "YES"})
    tree = project / "scenarios/plot.json"
    tree.write_text(tree.read_text().replace("creaks open", "stays shut"))
    assert greenroom("rehearse", "rehearsals", cwd=project).returncode == 1


def test_sentiment_and_its_history_survive_a_kill(project):
    with running_chat(project, "--json") as process:
        for line in ["Thank you."] * 3 + ["/sentiment"] * 2000:
            tell(process, line)
            if json.loads(process.stdout.readline()).get("history", [{}])[-1].get("value") == 0.675:
                break
    (after,) = json_lines(chat(project, "/sentiment"))
    assert (after["sentiment"], [change["value"] for change in after["history"]]) == (0.675, [0.6, 0.65, 0.675])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_the_reply_streams_and_ctrl_c_keeps_what_was_said(project, server):
    with running_chat(project) as process:
        tell(process, "Tell me everything.")
        shown = b""
        while b"long ago." not in shown:
            shown += process.stdout.read1() or pytest.fail(process.stderr.read().decode())
        process.send_signal(signal.SIGINT)
        assert (process.wait(120), process.stderr.read()) == (130, b"")
    assert server.abandoned.wait(120)
    assert "Ann: Tell me everything.\n\nOdile: It began long ago. And" in chat(project, options=()).stdout


def test_piped_text_may_be_utf16(project, server):
    subprocess.run(
        [*COMMAND, "chat", "--json"],
        cwd=project,
        input="Zoë?\r\nÇa va.\r\n".encode("utf-16"),
        check=True,
        capture_output=True,
        timeout=120,
    )
    assert "Player: Zoë?" in [message["content"] for body in server.requests for message in body["messages"]]


@needs_shared
def test_someone_elses_card_runs_under_a_tree(project, server):
    card = SHARED / "real/cards/seraphina_v2.png"
    (turn,) = json_lines(
        chat(project, "I pick up the key.", options=(card, "--scenario", project / "scenarios/plot.json", "--json"))
    )
    assert "The chest creaks open." in turn["scenario"]["scenarios"]
    assert any("You play Seraphina" in body["messages"][0]["content"] for body in server.requests)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["gone.png"], "gone.png: no such file"),
        (["odlie"], "Did you mean 'odile'"),
        (["--scenario", "characters/odile.yaml"], "odile.yaml:1"),
        (["--model", "hoem:x"], "home"),
        (["--project", "nowhere"], "no such folder"),
    ],
)
def test_a_mistake_gets_one_message(project, options, words):
    result = greenroom("chat", *options, stdin="Hello.\n", cwd=project)
    assert (result.returncode, result.stdout, result.stderr.count("error:")) == (1, "", 1)
    assert words in result.stderr


def test_without_the_built_in_judge_the_chat_goes_on_and_says_what_is_wrong(tmp_path, server):
    toml = served_by(server) + 'judge = "builtin"\n[storage]\nurl = "sqlite:///saves/talk.db"\n'
    result = chat(write_project(tmp_path, toml, tree={**KEY, "cacheyes": True}), "I pick up the key.")
    (turn,) = json_lines(result)
    assert (result.returncode, turn["scenario"]["state"], bool(turn["reply"])) == (0, {}, True)
    assert ["judge failed" in str(turn["warnings"]), "words only" in str(turn["warnings"])] == [True, True]
    assert "Did you mean 'cacheYes'" in result.stderr
    assert (tmp_path / "saves/talk.db").is_file()


def test_an_unreachable_model_gets_one_message_and_the_line_is_kept(tmp_path):
    # The port is kept, though nothing listens on it, or a test that runs beside this one might serve there.
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        gone = SimpleNamespace(url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        write_project(tmp_path, served_by(gone) + '[recall]\nembedder = "none"\n')
        result = chat(tmp_path, "Anyone there?", "Hello?")
        assert (result.returncode, result.stdout, result.stderr.count("error:")) == (1, "", 1)
        assert gone.url in result.stderr
        assert "Ann: Anyone there?" in chat(tmp_path, options=()).stdout
