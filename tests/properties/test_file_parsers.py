"""What holds for any input to the parsers of users' files."""

import csv
import io
import json
import re
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from greenroom.authoring.check import check_file
from greenroom.characters.containers import pack_png, repack_card, unpack_card
from greenroom.importers.exporting import for_a_card
from greenroom.importers.ollama_chat.conf import read_conf, with_settings
from greenroom.importers.ollama_chat.names import read_names
from greenroom.importers.ollama_chat.sql_dump import read_dump
from greenroom.memory.lore.entry import read_entry
from greenroom.project.documents import as_yaml, dig, parse_document, parse_documents
from greenroom.project.files import decode, file_name, is_plain_name

from support.cards import charx, png, text_chunk
from support.importing import CONF, HEIDISQL, card, chat

FEW = settings(max_examples=40)
AWKWARD = st.text("ab é龙😀\n\t\xa0\x85/*:,#'\"\\{}[]-!&", max_size=6) | st.sampled_from(["yes", "1e5", "null", "<<"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-999, 999) | st.floats(-1e30, 1e30) | AWKWARD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(AWKWARD, inner, max_size=3),
    max_leaves=6,
)
TABLES = st.dictionaries(AWKWARD, VALUES, min_size=1, max_size=3)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def save_one(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return folder / name

    return save_one


@FEW
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_any_text_comes_back_from_utf8_or_from_a_file_with_a_mark(text, encoding, newline):
    text = f"name: {text}"
    assert decode(text.replace("\n", newline).encode(encoding)) == text


@FEW
@given(TABLES)
@example({"a": "b\nc:\xa0d"})
def test_json_yaml_and_commented_json_give_the_same_value(value):
    clean = json.dumps(value, indent=1, ensure_ascii=False)
    edited = re.sub(r"(?<![\[{,])\n(?= *[\]}])", ",\n", clean).replace("\n", " /* \"a, */ // it's }\n")
    for text in (clean, edited, as_yaml(value)):
        assert json.dumps(parse_document(text, "f.yaml" if text[0] != "{" else "f").value) == json.dumps(value)


@FEW
@given(TABLES)
def test_each_key_is_found_on_its_line(value):
    document = parse_document(json.dumps(value, indent=1), "f")
    for key in [key for key in value if "😀" not in key]:
        assert document.text.split("\n")[document.line([key]) - 1].startswith(f" {json.dumps(key)}:")


@FEW
@given(st.lists(TABLES, min_size=1, max_size=3), st.sampled_from(["\n", "\n\n", "\n\ufeff", "\n// next\n"]))
def test_json_lines_come_back_one_by_one(rows, between):
    text = between.join(json.dumps(row, ensure_ascii=False) for row in rows)
    assert [document.value for document in parse_documents(text, "f")] == rows


@FEW
@given(st.binary(min_size=1), st.binary(min_size=1))
def test_a_card_comes_back_from_its_container_and_can_be_replaced(first, second):
    for packed in (pack_png(png(), {"chara": b"old", "ccv3": first}), b"\xff\xd8\xff" + charx(first)):
        assert unpack_card(packed, Path("f")) == first
        assert unpack_card(repack_card(packed, Path("f"), lambda _: second), Path("f")) == second


ENTRIES = st.fixed_dictionaries(
    {"key": st.lists(st.text("abé/", min_size=1), max_size=2), "content": AWKWARD},
    optional={
        **dict.fromkeys(["constant", "disable", "caseSensitive", "useProbability", "preventRecursion"], st.booleans()),
        **dict.fromkeys(["order", "scanDepth", "probability", "sticky", "position"], st.integers(0, 6)),
    },
)


@FEW
@given(ENTRIES)
def test_a_lore_entry_is_the_same_in_quotes_and_in_a_cards_spelling(written):
    entry, mistakes = read_entry(written, 1)
    quoted = {key: json.dumps(value) if isinstance(value, int) else value for key, value in written.items()}
    assert read_entry(quoted | {"comment": None, "depth": ""}, 1) == (entry, mistakes) == (entry, [])
    exported, switches = read_entry(for_a_card(written), 1)[0], {"enabled", "disable"}
    assert (exported.model_dump(exclude=switches), exported.usable) == (
        entry.model_dump(exclude=switches),
        entry.usable,
    )


@FEW
@given(
    st.lists(st.tuples(st.none() | AWKWARD, st.text("a;'()-\\\n", max_size=5)), min_size=1, max_size=3), st.booleans()
)
def test_any_rows_come_back_from_a_dump(save, rows, doubled):
    def literal(text):
        return (
            "NULL" if text is None else "'" + text.replace("\\", "\\\\").replace("'", "''" if doubled else "\\'") + "'"
        )

    values = ", -- it's a row\n".join(f"({literal(a)},{literal(b)})" for a, b in rows)
    dump = save("dump", f"INSERT INTO other VALUES {values};\nINSERT INTO `t` VALUES {values};")
    assert read_dump(dump, {"t": ("a", "b")}) == ({"t": [{"a": a, "b": b} for a, b in rows]}, ["other"])


@FEW
@given(
    st.dictionaries(st.integers(1, 10**9), st.text("abéЖ'", min_size=1), min_size=1, max_size=4),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_names_come_back_from_a_table(save, names, delimiter, quoting):
    table = io.StringIO()
    rows = [("Realm",), ("Name", "Level", "GUID"), *((name, 60, guid) for guid, name in names.items())]
    csv.writer(table, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert read_names(save("names", table.getvalue())) == (names, [])


@FEW
@given(
    st.dictionaries(
        st.sampled_from(["OllamaChat.Url", "OllamaChat.Seed", "OllamaChat.New"]), st.text('ab=#" ').map(str.strip)
    )
)
def test_settings_written_into_a_conf_are_read_back_and_the_rest_stay(save, changes):
    changed = with_settings(CONF.encode(), changes)
    assert read_conf(save("conf", changed)) == read_conf(save("conf", CONF)) | changes
    assert with_settings(changed, changes) == changed


@FEW
@given(st.lists(st.sampled_from([*"./\\: ~é\0", "..", "nul", "COM1", "C:", "龙" * 70])).map("".join))
def test_any_text_gives_one_plain_file_name(text):
    name = file_name(text)
    assert is_plain_name(f"{name}-2.charx")
    assert PureWindowsPath(name).parts == (name,)


BOOK = {"entries": [{"keys": ["/a+/"], "content": "Shut.", "extensions": {"depth": 4}}]}
CARD = card("Vi", character_book=BOOK, extensions={"greenroom": {"scenario": {"type": "query", "data": "Paid?"}}})
SAMPLES = {
    "card.json": json.dumps(CARD).encode(),
    "card.yaml": as_yaml(CARD).encode(),
    "card.png": png(text_chunk(CARD, kind=b"iTXt", compressed=True)),
    "card.charx": charx(json.dumps(CARD)),
    "chat.jsonl": chat(("Vi", "Hello.")).encode(),
    "realm.sql": HEIDISQL.encode(),
    "page.md": b"---\ntitle: Inn\ncharacters: [vi]\n---\n# Inn\nShut.",
    "greenroom.toml": b'[scenario]\nfrequency = 2\n[actions.give]\nparameters = { n = "integer" }',
    "rehearsal.yaml": b"scenario: {type: task}\nturns:\n- say: Hi\n  rolls: [1]\n  expect: {vars: {a: 1}}",
}


@settings(max_examples=150)
@given(st.sampled_from(list(SAMPLES)), st.floats(0, 1), st.integers(0, 8), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_named(save, name, where, cut, noise):
    at = int(where * len(SAMPLES[name]))
    path = save(name, SAMPLES[name][:at] + noise + SAMPLES[name][at + cut :])
    assert all(str(path.parent) in problem.message for problem in check_file(path, path.parent).problems)


FIELDS = [
    *("name", "alternate_greetings", "character_book", "character_book.entries", "extensions", "extensions.greenroom"),
    *(f"extensions.greenroom.{key}" for key in ("scenario", "actions", "depth")),
]


@FEW
@given(st.sampled_from(FIELDS), VALUES)
def test_any_value_in_any_field_of_a_card_is_read_or_named(save, field, value):
    changed = json.loads(json.dumps(CARD))
    *above, key = field.split(".")
    dig(changed, "data", *above)[key] = value
    report = check_file(path := save("card.json", json.dumps(changed)), path.parent)
    assert report.kind == "card"
    assert report.failed or report.facts["name"]
    assert all("card.json" in problem.message for problem in report.problems)
