"""Imports behavior trees with their subtrees, and gives each to its character."""

import re
from collections.abc import Sequence
from pathlib import Path

from greenroom.errors import InputError, counted
from greenroom.importers.importing import Importing, Source
from greenroom.project.files import file_name, fold, is_plain_name, read_bytes, stamp, stem_of
from greenroom.scenario.loader import load_tree
from greenroom.scenario.tree import Tree

# The Behavior Tree extension saves a tree under the character's place in the list, and its name.
_SAVED = re.compile(r"bt_(\d+|undefined)_(.+)", re.IGNORECASE)


def import_trees(importing: Importing, sources: Sequence[Source]) -> None:
    trees: dict[Source, Tree] = {}
    for source in sources:
        with importing.reading(source):
            trees[source] = load_tree(source.path)
    included = {file for tree in trees.values() for file in tree.files[1:]}
    newest = {_owner(source): source for source in sorted(trees, key=_recency)}
    for source, tree in trees.items():
        if _owner(source) and newest[_owner(source)] != source:
            cause = f"an older copy: {newest[_owner(source)].path.name} was saved later for the same character."
            importing.tell(source, "skipped", cause)
        elif source.path.resolve() not in included:
            with importing.reading(source):
                _import_tree(importing, source, tree)


def _owner(source: Source) -> str:
    saved = _SAVED.fullmatch(stem_of(source.path))
    return fold(saved[2]) if saved else ""


def _recency(source: Source) -> tuple[int, int]:
    """A character's place shifts as cards are added, mostly upward. That decides where copying lost the times."""
    saved = _SAVED.fullmatch(stem_of(source.path))
    seconds = (stamp(source.path) or (0, 0))[0] // 10**9
    return seconds, int(saved[1]) if saved and saved[1].isdigit() else -1


def _import_tree(importing: Importing, source: Source, tree: Tree) -> None:
    saved = _SAVED.fullmatch(stem_of(source.path))
    name = saved[2] if saved else stem_of(source.path)
    chosen = None if source.tavern else importing.chosen()
    id = chosen or importing.match(name)
    suffix = ".json" if tree.root.place.document.is_json else ".yaml"
    target = _copy(importing, source, tree, f"scenarios/{file_name(name)}{suffix}")
    if target is None:
        return
    card = importing.cards[id] if id else None
    if id is None:
        whose = f"the name {saved[2]} fits no character, or several" if saved else "it names no character"
        importing.tell(source, "note", f"{whose}. Import it with --character ID to give it to one.", target)
    elif card and card.scenario_location is not None and not chosen:
        importing.tell(source, "skipped", f"{id} keeps the scenario in its card.", target, id)
    else:
        importing.carry(source, {(*importing.table_of(id), "scenario"): target})


def _copy(importing: Importing, source: Source, tree: Tree, target: str) -> str | None:
    """Returns where the tree now is, or None if a file of the user's is in the way."""
    destination, folder = importing.destination, source.path.parent.resolve()
    subtrees = {_beside(file, folder): read_bytes(file) for file in tree.files[1:]}
    detail = counted(len(tree.nodes), "node") + (f", with {counted(len(subtrees), 'subtree')}" if subtrees else "")
    data = read_bytes(source.path)
    if not subtrees:
        target = destination.holding("scenarios", data) or target
    missing = {}
    for name, content in {**subtrees, target: data}.items():
        ours = destination.find(name)
        if ours is None:
            missing[name] = content
        elif destination.read(ours) != content:
            cause = f"the project's own {ours} differs, and is kept. To have both, rename one."
            importing.tell(source, "skipped", cause, ours)
            return None
    for name, content in missing.items():
        destination.add(name, content)
    importing.tell(source, "added" if missing else "present", detail, target)
    for mistake in tree.mistakes if missing else ():
        importing.tell(source, "note", str(mistake), target)
    return destination.find(target)


def _beside(subtree: Path, folder: Path) -> str:
    relative = subtree.relative_to(folder)
    if not all(map(is_plain_name, relative.parts)):
        raise InputError("not every system can hold a file of this name. Rename it, in the tree too.", subtree)
    return f"scenarios/{relative.as_posix()}"
