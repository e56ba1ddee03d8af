import re
import tomllib

from greenroom.memory.knowledge import read_knowledge
from greenroom.memory.lore import read_lorebook
from greenroom.project.settings import Settings

from support.commands import REPOSITORY
from support.lore import on


def examples(language):
    manual = (REPOSITORY / "docs" / "lore-and-knowledge.md").read_text("utf-8")
    return re.findall(rf"```{language}\n(.*?)```", manual, re.DOTALL)


def test_the_example_book(tmp_path):
    (tmp_path / "harbour.yaml").write_text(examples("yaml")[0], "utf-8")
    lore = read_lorebook(tmp_path / "harbour.yaml")
    assert not lore.warnings
    assert on(lore, "A crossing?") == ["ferry", "entry 2"]
    assert on(lore, "Hello.", state={"phase": "storm"}) == ["entry 2", "The storm"]


def test_the_example_limits(tmp_path):
    limited, conditional = (Settings.model_validate(tomllib.loads(text)) for text in examples("toml"))
    assert limited.knowledge.characters["secrets"] == ("odile", "maren")
    assert conditional.knowledge.conditions["charts"].groups == ("pilots",)
    (tmp_path / "cove.md").write_text(examples("markdown")[1], "utf-8")
    assert read_knowledge(tmp_path / "cove.md")[0].conditions.hold(["customs"], {"lamp_lit": True}, 0.7)
    (tmp_path / "cargo.md").write_text(examples("markdown")[0], "utf-8")
    assert read_knowledge(tmp_path / "cargo.md")[0].characters == ("odile",)
