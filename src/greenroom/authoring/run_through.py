"""Plays all of a project's rehearsals."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field

from greenroom.authoring.check import whole_trees
from greenroom.authoring.drafts import kind_by_folder, node_ids
from greenroom.authoring.rehearsal_files import Rehearsal, read_rehearsals
from greenroom.authoring.rehearse import AskJudge, Mismatch, RehearsalResult, coverage, play
from greenroom.authoring.tree_source import open_tree
from greenroom.authoring.workspace import PROSE, Workspace
from greenroom.cast.catalog import character_files
from greenroom.errors import InputError


@dataclass(frozen=True)
class Played:
    """One rehearsal, or a file that could not be read. `turns` counts those that were played."""

    file: str
    id: str
    turns: int
    failures: list[Mismatch]
    warnings: list[str]


@dataclass(frozen=True)
class Covered:
    """`visited` holds the ids of the nodes that ran, as in an outline."""

    file: str
    name: str
    nodes: int
    visited: list[str]


@dataclass
class RunThrough:
    rehearsals: list[Played] = field(default_factory=list)
    coverage: list[Covered] = field(default_factory=list)


async def run_through(workspace: Workspace, judge: AskJudge) -> RunThrough:
    result, outcomes, shorten = RunThrough(), [], workspace.shorten
    for name in workspace.names():
        if kind_by_folder(name) != "rehearsal" or name.lower().endswith(PROSE):
            continue
        try:
            rehearsals = read_rehearsals(workspace.path(name))
            for rehearsal in rehearsals:
                _check_scenario(workspace, rehearsal)
        except InputError as error:
            result.rehearsals.append(Played(name, name, 0, [Mismatch(shorten(str(error)))], []))
            continue
        for rehearsal in rehearsals:
            outcomes.append(outcome := await play(rehearsal, workspace.project, judge))
            failures = [Mismatch(shorten(each.message), each.details, each.path) for each in outcome.failures]
            warnings = [*map(shorten, outcome.warnings)]
            result.rehearsals.append(Played(name, str(rehearsal.id), len(outcome.runs), failures, warnings))
    result.coverage = await asyncio.to_thread(_coverage, workspace, outcomes)
    return result


def _coverage(workspace: Workspace, outcomes: list[RehearsalResult]) -> list[Covered]:
    """Of every tree in the project. A node in a file that several include is covered for all of them."""
    played = coverage(outcomes)
    visited = set[str]()
    for each in played:
        visited.update(map(node_ids(each.tree, workspace), (each.tree.nodes[number] for number in each.visited)))
    trees = [each.tree for each in played]
    for file in (*whole_trees(workspace.project), *character_files(workspace.project).values()):
        with suppress(InputError):
            trees.append(open_tree(file, workspace.project).tree)
    found: dict[tuple[str, str], Covered] = {}
    for tree in trees:
        name, ids = workspace.name_of(tree.root.place.document.file), [*map(node_ids(tree, workspace), tree.nodes)]
        found.setdefault((name, tree.fingerprint), Covered(name, tree.name, len(ids), [i for i in ids if i in visited]))
    return [*found.values()]


def _check_scenario(workspace: Workspace, rehearsal: Rehearsal) -> None:
    """A mistake in a tree is quoted, so a rehearsal that could name any file could show any file."""
    try:
        if rehearsal.scenario and (name := workspace.name_of(rehearsal.scenario)) not in workspace.named_trees():
            workspace.path(name)
    except (InputError, OSError, RuntimeError):
        cause = "'scenario' must be one of this project's scenarios or cards. `greenroom rehearse` can play any other."
        raise rehearsal.place.at("scenario").error(cause) from None
