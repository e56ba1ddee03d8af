"""What the other trees of a quest may write. Characters with `state = "world"` share one state."""

from contextlib import suppress
from pathlib import Path

from greenroom.authoring.tree_check import state_written
from greenroom.cast.catalog import Catalog
from greenroom.errors import InputError
from greenroom.project.folder import load_project
from greenroom.replies.actions import declared_actions


def written_by_others(root: Path, file: Path) -> set[str]:
    """Nothing, unless `file` holds the tree of such a character. A broken file is a report of its own."""
    written: dict[Path, set[str]] = {}
    with suppress(InputError):
        project = load_project(root)
        catalog = Catalog(project, declared_actions(project.settings.actions))
        for id, card in catalog.files().items():
            with suppress(InputError):
                if (actor := catalog.get(id)).tree and actor.settings.state == "world":
                    written[(actor.tree_file or card).resolve()] = state_written(actor.tree)
    return set().union(*written.values()) if written.pop(file.resolve(), None) is not None else set()
