"""How much of the source a reader has to open to follow one message."""

import gc
import sys
import threading
from pathlib import Path

import pytest

import greenroom
from greenroom.engine import reloading
from greenroom.testing import ScriptedModel

SOURCE = Path(greenroom.__file__).parent
MOST_FILES = 70


@pytest.mark.parametrize(("earlier", "ranks"), [(1, False), (60, True)])
async def test_a_message_passes_through_few_files(tmp_path, monkeypatch, earlier, ranks):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GREENROOM_DATA", str(tmp_path))
    # The loop that tidies up runs by the clock, and is no part of a message's path.
    monkeypatch.setattr(reloading, "LOOK_SECONDS", 3600)
    called = set()

    def note(frame, event, _):
        if event == "call":
            called.add(frame.f_code.co_filename)

    threading.setprofile(note)
    try:
        async with greenroom.open(models={"default": ScriptedModel(["Aye.", "Up you go."])}) as engine:
            for _ in range(earlier):
                await engine.send("What happened to you?", player="Ann")
                # Each time, so that the notepad and the journal are next due at a fixed message, not at the last.
                await engine.drain()
            # Or what earlier tests left behind could be finalised during the message.
            gc.collect()
            sys.setprofile(note)
            passed = []
            # The worker renews its jobs by the clock, which may fall in one message but not in all.
            for thing in ("oil can", "rope", "lantern"):
                called.clear()
                await engine.send(f"I pick up the {thing}.", player="Ann")
                await engine.drain()
                passed.append({Path(name) for name in tuple(called)})
            files = min(passed, key=len)
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    ours = sorted(str(file.relative_to(SOURCE)) for file in files if SOURCE in file.parents and file.stem != "testing")
    assert (SOURCE / "memory/recall/ranking.py" in files) == ranks
    assert len(ours) <= MOST_FILES, f"{len(ours)}: {' '.join(ours)}"
