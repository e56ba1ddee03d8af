import json

import pytest

from greenroom import InputError, limits
from greenroom.scenario.loader import load_tree

from support.trees import node, say, sequence, succeed, tree, walk


@pytest.fixture
def write(tmp_path):
    def write(name, value, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(value if isinstance(value, str) else json.dumps(value, indent=1), encoding=encoding)
        return path

    return write


def test_the_fingerprint_follows_meaning_not_spelling(write):
    value = node("query", "Tú?", cacheYes=True, yes={"set_vars": {"v": 5}}, no=None)
    spellings = [
        write("a.json", value),
        write("b.yaml", "type: query\ncomment: hi\ndata: Tú?\ncacheYes: yes\nyes:\n  set_vars: {v: '5'}\n", "utf-16"),
        write(
            "c.json", '// hi\n{"type": "query", "data": "Tú?", "cacheYes": "true", "yes": {"set_vars": {"v": 5.0,}},}'
        ),
    ]
    assert {load_tree(path).fingerprint for path in spellings} == {tree(value).fingerprint}
    assert len({tree(node("set_state", {"k": each})).fingerprint for each in (1, True, "1")}) == 3


def test_subtrees_are_found_from_the_file_that_names_them(write):
    files = [
        write("scenes/main.json", node("subtree", "parts\\a.json")),
        write("scenes/parts/a.json", sequence(node("subtree", "../../b.json"), node("subtree", "../../b.json"))),
        write("b.json", say("b")),
    ]
    loaded = load_tree(files[0], root=files[2].parent)
    assert [each.type for each in loaded.nodes] == ["subtree", "sequence", *["subtree", "add_scenarios"] * 2]
    assert (loaded.name, loaded.files) == ("main", tuple(files))
    write("b.json", say("edited"))
    assert load_tree(files[0], root=files[2].parent).fingerprint != loaded.fingerprint


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("../out.json", "is outside"),
        ("link.json", "is outside"),
        ("gone.json", "no such file"),
        (7, "must be the path"),
    ],
)
def test_a_subtree_must_be_a_file_within_the_root(write, file, cause):
    outside = write("out.json", say("secret"))
    main = write("root/main.json", sequence(node("subtree", file)))
    if file == "link.json":
        (main.parent / file).symlink_to(outside)
    with pytest.raises(InputError, match=f"main.json:4: subtree.*{cause}"):
        load_tree(main)


def test_an_absolute_path_is_refused(write):
    with pytest.raises(InputError, match="a path from this file's folder"):
        load_tree(write("main.json", node("subtree", str(write("part.json", say("x"))))))


def test_a_tree_in_a_card_includes_no_files():
    with pytest.raises(InputError, match="cannot include files"):
        tree(node("subtree", "tree.json"))


def test_a_circle_of_subtrees_is_named(write):
    write("b.json", node("subtree", "a.json"))
    with pytest.raises(InputError, match=r"b.json:1: .*a.json > b.json > a.json"):
        load_tree(write("a.json", node("subtree", "b.json")))


def test_subtrees_that_multiply_stop_at_the_limit(write):
    for level in range(20):
        write(f"{level}.json", sequence(*[node("subtree", f"{level + 1}.json")] * 3))
    with pytest.raises(InputError, match="more than 20,000 nodes"):
        load_tree(write("20.json", say("x")).with_name("0.json"))


async def test_a_tree_may_be_as_deep_as_the_limit():
    value = say("deep")
    for _ in range(limits.TREE_DEPTH - 1):
        value = sequence(value)
    assert (await walk(value)).scenarios == ["deep"]
    with pytest.raises(InputError, match="nodes deep"):
        tree(succeed(value))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "type: sequence\nnodes:\n  - name: x\n    type: qeury\n",
            ":4: node \"x\": unknown type 'qeury'. Did you mean 'query'",
        ),
        ("type: sequence\nnodes:\n  - data: Q?\n", ":3: node \"Q?\": 'type' is missing"),
        ("type: sequence\nnodes:\n  - hello\n", ":3: in sequence: a node must be an object"),
        ("type: sequence\nnodes: hello\n", ":2: sequence: 'nodes' must be a list"),
        ("type: invert\nnode: [{type: task}, {type: task}]\n", ":1: invert: 'node' takes one node, not 2"),
        ("- type: task\n", ":1: a node must be an object"),
    ],
)
def test_a_tree_that_cannot_run_names_file_line_and_node(text, message):
    with pytest.raises(InputError) as raised:
        tree(text)
    assert str(raised.value).startswith(f"tree.json{message}")


async def test_what_the_extension_ignores_still_loads():
    value = sequence(
        node("add_scenarios", ["a"], colour="red", yes={"add_scenarios": ["ignored"]}),
        node("decorator", node=say("b")),
        node("sequence"),
        node("task"),
        say("never"),
    )
    assert (await walk(value)).scenarios == ["a", "b"]
    assert ["unknown field" in mistake.cause for mistake in tree(value).mistakes] == [True, True]
