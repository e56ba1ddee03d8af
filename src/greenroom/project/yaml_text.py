"""YAML as authors mean it: version 1.2's scalars, no tags, and aliases within a limit."""

import re
from contextlib import suppress
from typing import ClassVar

import yaml

from greenroom import limits
from greenroom.errors import InputError
from greenroom.types import Json

_TAG = "tag:yaml.org,2002:"
_ADVICE = (
    "Indent with spaces, and put quotes around text "
    "that holds ': ', starts with '{{', '*' or '!', or has a '?' or ',' between {braces}."
)
# Text copied from a web page is indented with these.
_ODD_INDENT = re.compile(r"^ *[\xa0\u3000][ \xa0\u3000]*", re.MULTILINE)
# It may have one after a key too, which would make the key and its value one word.
_ODD_GAP = re.compile(r"^( *+(?:- ++)?\w++:)(\xa0[ \xa0]*)", re.MULTILINE | re.ASCII)


def load_yaml(text: str) -> Json:
    """Raises an InputError that has a line, but no file."""
    if len(text) > limits.YAML_CHARACTERS:
        raise InputError(f"YAML may hold {limits.YAML_CHARACTERS:,} characters, the limit. Split it, or use JSON.")
    try:
        return yaml.load(plain_indents(text), _Loader)
    except yaml.MarkedYAMLError as error:
        line = _line_with_mistake(plain_indents(text), error) + 1
        if error.problem == "but found another document":
            raise InputError("a second YAML document starts at this ---. Keep one in each file.", line=line) from None
        raise InputError(f"not valid YAML: {error.problem}. {_ADVICE}", line=line) from None
    except yaml.reader.ReaderError as error:
        cause = f"YAML cannot hold the control character U+{error.character:04X}. Remove it, if this is a text file."
        raise InputError(cause, line=text.count("\n", 0, error.position) + 1) from None


def as_yaml(value: Json, width: int = 110) -> str:
    return str(yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=width))


def as_flow_yaml(value: Json) -> str:
    """On one line, as it would stand between brackets."""
    options: Json = {"sort_keys": False, "allow_unicode": True, "width": 10**9, "default_flow_style": True}
    return str(yaml.dump([value], Dumper=_Dumper, **options))[1:-2]


def plain_indents(text: str) -> str:
    """With ordinary spaces before and after each line's key, letter for letter."""
    text = _ODD_INDENT.sub(lambda indent: " " * len(indent[0]), text)
    return _ODD_GAP.sub(lambda gap: gap[1] + " " * len(gap[2]), text)


def _line_with_mistake(text: str, error: yaml.MarkedYAMLError) -> int:
    """From 0. A parser notices a missing colon, quote or bracket only further down."""
    noticed, began = error.problem_mark, error.context_mark
    assert noticed is not None
    if began and str(error.context).startswith(("while scanning a simple key", "while scanning a quoted")):
        return began.line
    if began and str(error.context).startswith("while parsing a flow") and not _closes(text[began.index :]):
        return began.line
    # What was read as one long text, though its first line was meant to end it.
    lines, before = text.split("\n"), text[: noticed.index]
    with suppress(yaml.YAMLError, ValueError, OverflowError):
        *_, last = (token for token in yaml.scan(before, yaml.SafeLoader) if isinstance(token, yaml.ScalarToken))
        start, end = last.start_mark, last.end_mark
        has_no_key = not lines[start.line][: start.column].strip(" -")
        if start.line < end.line == noticed.line and (last.style in ("'", '"') or has_no_key):
            return int(start.line)
    return noticed.line


def _closes(text: str) -> bool:
    return sum(map(text.count, "[{")) <= sum(map(text.count, "]}"))


class _Loader(yaml.SafeLoader):
    """In YAML 1.1, a tree's `yes:` and `no:` would be booleans, and `12:30` a number."""

    yaml_implicit_resolvers: ClassVar[dict[str, list[tuple[str, re.Pattern[str]]]]] = {}  # type: ignore[misc]

    def __init__(self, text: str) -> None:
        super().__init__(text)
        # Characters so far, and those of each finished node, with aliases written out.
        self._size = 0
        self._sizes: dict[yaml.Node, int] = {}

    def compose_node(self, parent: Json, index: Json) -> yaml.Node:
        event, before = self.peek_event(), self._size  # type: ignore[no-untyped-call]
        mark = event.start_mark
        if getattr(event, "tag", None) not in (None, f"{_TAG}str"):
            raise yaml.MarkedYAMLError(problem="text starts with '!'", problem_mark=mark)
        node = super().compose_node(parent, index)
        assert node is not None
        if not isinstance(event, yaml.AliasEvent):
            self._size += 1 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0)
            self._sizes[node] = self._size - before
            _check_keys(node)
        elif node not in self._sizes:
            raise yaml.MarkedYAMLError(problem="an alias is inside what it names", problem_mark=mark)
        else:
            self._size += self._sizes[node]
            if self._size > limits.YAML_CHARACTERS:
                cause = f"with its aliases written out, this has over {limits.YAML_CHARACTERS:,} characters, the limit."
                raise InputError(cause, line=mark.line + 1)
        return node


def _check_keys(node: yaml.Node) -> None:
    """Each key is text, and is given once."""
    seen = set()
    for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
        if not isinstance(key, yaml.ScalarNode):
            raise yaml.MarkedYAMLError(problem="text starts with a bracket", problem_mark=key.start_mark)
        if key.value in seen:
            raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
        seen.add(key.value)
        if key.value != "<<":
            key.tag = f"{_TAG}str"


class _Dumper(yaml.SafeDumper):
    """Quotes any text that either version of YAML would take for something else."""

    def ignore_aliases(self, data: object) -> bool:
        return True

    def choose_scalar_style(self) -> str:
        # Only between double quotes are these escaped. Elsewhere they are read as line ends or indents.
        event: Json = self.event
        if re.search("[\x85\u2028\u2029]|\n *[\xa0\u3000]|^[\xa0\u3000]|:\xa0|\n\\Z", event.value):
            return '"'
        if "\n" in event.value:
            event.style = "|"
            return "|" if super().choose_scalar_style() == "|" else '"'
        is_outcome = self.simple_key_context and event.value in ("yes", "no")
        return "" if is_outcome else str(super().choose_scalar_style())

    def process_tag(self) -> None:
        """Only JSON's values are written, and none of them needs a tag."""


for _name, _pattern in {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(?:0|[1-9][0-9]*)",
    "float": r"[-+]?(?:(?:[0-9]+\.[0-9]+|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}.items():
    for _kind in (_Loader, _Dumper):
        _kind.add_implicit_resolver(_TAG + _name, re.compile(f"(?:{_pattern})\\Z"), None)
