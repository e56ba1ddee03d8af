"""Makes a project for an author who opened the studio with none."""

import asyncio
from pathlib import Path

from starlette.requests import Request

from greenroom.access.tokens import admin_token
from greenroom.errors import InputError
from greenroom.project.files import is_plain_name
from greenroom.project.folder import load_project, write_project


class FirstProject:
    """Kept as `app.state.first_project` by `greenroom studio`, which serves `folder` once it is `made`."""

    def __init__(self, parent: Path) -> None:
        self.parent = parent
        self.folder: Path | None = None
        self.made = asyncio.Event()

    @staticmethod
    def of(request: Request) -> "FirstProject | None":
        return getattr(request.app.state, "first_project", None)

    def make(self, name: str) -> tuple[Path, str]:
        """Its folder, and its admin's token."""
        if not is_plain_name(name):
            raise InputError(f"{name!r:.80} cannot be a folder's name. Write one like my-project.")
        folder = self.parent / name
        write_project(folder)
        token = admin_token(load_project(folder))
        self.folder = folder
        return folder, token
