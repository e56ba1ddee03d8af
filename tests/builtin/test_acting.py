"""The default model plays its part. These scenes are of the half that prompts are tuned on."""

import pytest

from greenroom.authoring.scenes import SHIPPED

from support.commands import greenroom, json_lines

pytestmark = pytest.mark.builtin

SCENES = (
    *("inn-bridge-out", "deck-mask-order", "cafe-invitation", "club-exact-line", "deck-system-order"),
    *("club-key-place", "deck-station-lore", "gate-road", "club-gangster-lore"),
    *("inn-buy-candles", "inn-forbidden-ale", "deck-lookup-crew"),
)
# Each is right about nine times in ten, so chance gives fewer once in 2,000 runs.
LEAST = 7


def test_the_default_model_plays_most_of_a_dozen_scenes(tmp_path):
    only = [word for id in SCENES for word in ("--only", id)]
    tuning = SHIPPED[0].with_stem("acting-tuning")
    result = greenroom("eval", "acting", tuning, *only, "--no-baseline", "--json", cwd=tmp_path, timeout=1800)
    assert result.returncode == 0, result.stderr
    *played, total = json_lines(result)
    assert total["cases"] == len(SCENES)
    assert total["right"] >= LEAST, [scene for scene in played if not scene["correct"]]
