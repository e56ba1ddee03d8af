import json

import pytest

from greenroom import InputError
from greenroom.project.documents import as_yaml, parse_document, read_document, read_documents
from greenroom.project.files import read_text

WORDS = "Tea at Zoë’s café by the harbour is £5 — or so she says"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    for text in (f'{{\n"name": "{WORDS}\\n"}}', f"name: |\n  {WORDS}\n"):
        (tmp_path / "файл 1.TXT").write_bytes(text.replace("\n", newline).encode(encoding))
        assert read_document(tmp_path / "файл 1.TXT").value == {"name": WORDS + "\n"}


def test_json_may_have_comments_and_trailing_commas_and_still_gives_lines():
    document = parse_document(
        '// a tree\n{"url": "a//b",\n\t/* two\n lines */ "nodes": [\n  1,\n  {"x": 2,},\n ],\n}', "f"
    )
    assert document.value == {"url": "a//b", "nodes": [1, {"x": 2}]}
    assert [document.line(place) for place in (["url"], ["nodes"], ["nodes", 1, "x"], ["nodes", 9])] == [2, 4, 6, 4]


def test_a_markdown_fence_around_the_data_is_ignored():
    document = parse_document('\n```json\n{"a": 1}\n```\n', "f")
    assert (document.value, document.line(["a"])) == ({"a": 1}, 3)


def test_yaml_words_stay_words():
    text = "yes: no\non: 12:30\n1: 2030-01-01\nzip: 007\nreal: [true, 1.5, null]"
    assert parse_document(text, "f").value == {
        "yes": "no",
        "on": "12:30",
        "1": "2030-01-01",
        "zip": "007",
        "real": [True, 1.5, None],
    }


def test_written_yaml_reads_back_the_same():
    value = {
        "texts": ["1e5", "yes", "12:30", "007", "null", "", "*waves*", "a: b\n"],
        "numbers": [1, 1e-07, 2e20, True],
    }
    assert json.dumps(parse_document(as_yaml(value), "f").value) == json.dumps(value)


def test_json_lines_are_read_one_by_one(tmp_path):
    (tmp_path / "f").write_text('{"a": 1}\n\n{"a": 2}\n{"a": }')
    with pytest.raises(InputError, match="f:4: not valid JSON"):
        read_documents(tmp_path / "f")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('// fine\n{"a": 1\n"b": 2}', "f:3: not valid JSON"),
        ("a: 1\nb: {{user}} waves", "f:2: not valid YAML.*quotes"),
        ("a: 1\nb: {{user}}", "f:2: not valid YAML.*quotes"),
        ("a: 1\na: 2", "f:2.*given twice"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a: &a [*a]", "alias is inside"),
        pytest.param("[" * 5000 + "]" * 5000, "nested deeper", id="deep"),
        ("a: 1\nb: !!bool maybe", "f:2: not valid YAML: text starts with '!'"),
        ("a: 1\nb: \x1b[0m", "f:2: .*control character U\\+001B"),
        ("a: 1\n---\na: 2", "f:2: a second YAML document"),
    ],
)
def test_mistakes_name_the_line_and_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_document(text, "f")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    for path, cause in ((tmp_path / "gone.json", "gone.json: no such file"), (tmp_path, "a folder")):
        with pytest.raises(InputError, match=cause):
            read_document(path)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_with_no_mark_may_start_in_any_script(tmp_path, encoding):
    (tmp_path / "f").write_bytes("Паром не ходит.\n渡し船は休みです。\n".encode(encoding))
    assert read_text(tmp_path / "f") == "Паром не ходит.\n渡し船は休みです。\n"


@pytest.mark.parametrize(
    ("description", "encoding"),
    [
        ("Паромщица", "cp1251"),
        ("渡し守の娘", "shift_jis"),
        ("摆渡人", "gbk"),
        ("Η Μάρεν φυλάει τον φάρο.", "cp1253"),
        ("היא שומרת המגדלור.", "cp1255"),
        ("Łucja pilnuje latarni.", "cp1250"),
        ("She runs the café by the harbour. Tea is £2, and she’s proud of it.", "cp1252"),
    ],
)
def test_notepads_old_code_pages_are_read_right(tmp_path, description, encoding):
    (tmp_path / "f").write_bytes(f"age: 30\ndescription: {description}".encode(encoding))
    assert read_document(tmp_path / "f").value["description"] == description


def test_a_lone_backslash_in_json_is_kept():
    assert parse_document(r'{"key": "/\d+/", "file": "parts\inn.json\n"}', "f").value == {
        "key": r"/\d+/",
        "file": "parts\\inn.json\n",
    }


def test_yaml_from_a_web_page_keeps_its_nesting():
    document = parse_document("a:\n\xa0\xa0b: 1\n \xa0c: 2", "f")
    assert (document.value, document.line(["a", "c"])) == ({"a": {"b": 1, "c": 2}}, 3)


def test_a_no_break_space_may_follow_a_key_and_is_kept_in_text():
    document = parse_document("a:\xa01\nb:\n- c:\xa0 x:\xa0y", "f")
    assert (document.value, document.line(["b", 0, "c"])) == ({"a": 1, "b": [{"c": "x:\xa0y"}]}, 3)
