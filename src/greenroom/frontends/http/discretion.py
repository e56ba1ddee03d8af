"""Errors and warnings are worded for the admin. Anyone else is not told of this machine's folders and addresses."""

import os
import re
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from starlette.requests import HTTPConnection

from greenroom.models.builtin import models_folder
from greenroom.project.folder import Project

T = TypeVar("T", bound=Any)

# Where a request's scope keeps its token and grant, once they are checked.
GRANT = "greenroom.grant"

_ADDRESS = re.compile(r"\b[a-z][a-z0-9+]{1,30}://\S*[^\s.,:;)]")


@dataclass(frozen=True)
class Discretion:
    """For the admin there is no `project`, and nothing is hidden."""

    project: Project | None

    @staticmethod
    def of(connection: HTTPConnection) -> "Discretion":
        _, grant = connection.scope.get(GRANT, (None, None))
        return Discretion(None if grant and grant.admin else connection.app.state.service.engine.project)

    def text(self, text: str) -> str:
        """A project's file keeps its name within the project, so that the mistake can still be reported."""
        if self.project is None:
            return text
        for folder in (self.project.root, self.project.data, models_folder(self.project.environment)):
            if folder.is_absolute() and folder.name:
                text = text.replace(f"{folder}{os.sep}", "").replace(str(folder), "[folder]")
        return _ADDRESS.sub("[address]", text)

    def warned(self, value: T) -> T:
        """For a dataclass with `warnings`. A Turn's `others` have their own."""
        changes: dict[str, object] = {"warnings": type(value.warnings)(map(self.text, value.warnings))}
        if others := getattr(value, "others", None):
            changes["others"] = type(others)(map(self.warned, others))
        return replace(value, **changes)
