import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenroom import InputError
from greenroom.characters.cards import read_character
from greenroom.memory.lore import (
    LoreEntry,
    books_for,
    folder_warnings,
    looks_like_lorebook,
    lorebook_from,
    read_lorebook,
)
from greenroom.project.documents import Document
from greenroom.project.settings.memory import LoreSettings

from support.commands import SHARED, needs_shared
from support.lore import book, entry, on, scan

REAL = SHARED / "real"
IN_A_WORLD = {
    "comment": "Ferry",
    "key": ["ferry", "a.c"],
    "keysecondary": ["night"],
    "content": "It sails at dusk.",
    "disable": False,
    "order": 7,
    "position": 4,
    "scanDepth": 5,
    "caseSensitive": True,
    "matchWholeWords": None,
    "selectiveLogic": 2,
    "excludeRecursion": True,
    "extensions": {"scan_depth": 1},
}
IN_A_CARD = {
    "name": "Ferry",
    "keys": ["ferry", "a.c"],
    "secondary_keys": ["night"],
    "content": "It sails at dusk.",
    "enabled": True,
    "insertion_order": 7,
    "position": "after_char",
    "use_regex": True,
    "case_sensitive": True,
    "extensions": {"position": 4, "scan_depth": 5, "selectiveLogic": 2, "exclude_recursion": True},
}


def test_the_three_containers_give_the_same_entry():
    card = {"data": {"character_book": {"entries": [IN_A_CARD]}}}
    in_card = lorebook_from(Document(card, "card.png"), ("data", "character_book"))
    wrapped = lorebook_from(Document({"spec": "lorebook_v3", "data": {"entries": [IN_A_CARD]}}, "v3.json"))
    assert in_card.entries == wrapped.entries == book(IN_A_WORLD).entries
    assert (in_card.entries[0].position, in_card.entries[0].scan_depth) == ("depth", 5)
    assert [on(in_card, said) for said in ("ferry", "Ferry", "night ferry", "abc")] == [["Ferry"], [], [], []]


@pytest.mark.parametrize(
    "book",
    [
        {"lorebookVersion": 5, "entries": [{"displayName": "Inn", "keys": ["inn", "ale"], "text": "Shut."}]},
        {"kind": "memory", "entries": [{"name": "Inn", "keywords": ["inn", "ale"], "entry": "Shut."}]},
        {"type": "risu", "ver": 1, "data": [{"comment": "Inn", "key": "inn, ale", "content": "Shut."}]},
        [{"id": 1, "name": "Inn", "key": ["inn", "ale"], "content": "Shut."}],
    ],
    ids=["NovelAI", "Agnai", "RisuAI", "a bare list"],
)
def test_other_tools_books_keep_their_keys_and_text(book):
    (entry,) = lorebook_from(Document(book, "book.json")).entries
    assert (entry.name, entry.keys, entry.content) == ("Inn", ("inn", "ale"), "Shut.")


def test_quotes_nulls_and_typed_lists_just_work():
    typed = {"key": "ale, /a{1,2}/i, 1984", "order": "7", "constant": "false", "position": "1", "sticky": None}
    clean = {"key": ["ale", "/a{1,2}/i", 1984], "order": 7, "position": 1}
    assert book(typed).entries == book(clean).entries
    assert book(typed).entries[0].keys == ("ale", "/a{1,2}/i", "1984")


def test_mistakes_are_named_and_cost_only_themselves():
    lore = book(entry("a", "ale", scanDepth="deep"), "stray", entry("off", "ale", disable=True))
    assert lore.warnings == (
        "world.json: lore entry 1 (a): 'scanDepth' cannot be 'deep', so it is ignored.",
        "world.json: lore entry 2 is ignored: it should have 'keys' and 'content'.",
    )
    assert len(lore.entries) == 2 and on(lore, "ale") == ["a"]


def test_a_book_may_be_yaml_in_any_encoding(tmp_path):
    path = tmp_path / "côte.TXT"
    path.write_text("entries:\r\n  - keys: [café]\r\n    content: Closed.\r\n", "utf-16")
    assert on(read_lorebook(path), "the Café") == ["café"]


def test_other_files_are_not_lorebooks(tmp_path):
    assert not any(map(looks_like_lorebook, [[], "entries", {"name": "Odile"}, {"entries": 3}]))
    (tmp_path / "card.json").write_text('{"name": "Odile"}', "utf-8")
    with pytest.raises(InputError, match=r"card\.json.*not a lorebook"):
        read_lorebook(tmp_path / "card.json")


_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(-1e300, 1e300)
    | st.sampled_from(["", "ale", "/(/", "@@", "3"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["greenroom", "state", "needs_key", "names", "position"]), inner, max_size=3)
    ),
    max_leaves=6,
)
_FIELDS = st.sampled_from([*LoreEntry.model_fields, "key", "group", "comment", "extensions", "greenroom"])


@given(st.lists(st.dictionaries(_FIELDS, _JSON, max_size=8), max_size=4))
def test_any_entries_load_and_run(entries):
    lore = book(*entries)
    assert len(lore.entries) == len(entries)
    activation = scan(lore, "ale 3")
    assert json.loads(json.dumps(activation.account)) == activation.account


@needs_shared
def test_real_books_have_the_expected_entries():
    for name, expected in json.loads((REAL / "expected.json").read_text("utf-8")).items():
        if expected["kind"] == "lorebook":
            lore = read_lorebook(REAL / name)
        elif expected.get("lore_entries"):
            card = read_character(REAL / name)
            lore = lorebook_from(card.document, card.book_location)
        else:
            continue
        assert (len(lore.entries), lore.warnings) == (expected["lore_entries"], ())
        assert lore.entries[0].name in on(lore, lore.entries[0].keys[0])


@pytest.fixture
def shelf(tmp_path):
    for name in ("town.json", "Secrets/[old] Plot.json", "README.md", ".hidden.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("{}", "utf-8")

    def known(character, limits):
        return [path.name for path in books_for(LoreSettings(characters=limits), tmp_path, character)]

    return known


@pytest.mark.parametrize(
    "pattern",
    ["secrets", "secrets/", "Secrets/*", "secrets\\*.json", "./secrets/**/*", "[old] plot", "*plot.json", "secrets/**"],
)
def test_a_book_can_be_limited_to_some_characters(shelf, pattern):
    assert shelf("odile", {pattern: "Odile"}) == ["[old] Plot.json", "town.json"]
    assert shelf("maren", {pattern: ["odile"]}) == ["town.json"]


def test_overlapping_limits_all_apply(shelf):
    assert shelf("maren", {"*": ["odile", "maren"], "secrets": ["odile"]}) == ["town.json"]
    assert shelf("odile", {"secrets": []}) == ["town.json"]


def test_a_misspelt_limit_opens_nothing(shelf, tmp_path):
    limits = {"secrest": ["odile"]}
    assert shelf("maren", limits) == []
    assert len(shelf("odile", limits)) == 2
    assert "'secrest' matches no file" in folder_warnings(LoreSettings(characters=limits), tmp_path)[0]


def test_no_folder_is_no_books(tmp_path):
    assert books_for(LoreSettings(), tmp_path / "lore", "odile") == []
    assert folder_warnings(LoreSettings(), tmp_path / "lore") == []
