"""`[replies]` and `[actions.NAME]`."""

from greenroom.project.settings.section import Section


class ReplySettings(Section):
    """How a model's output becomes speech."""


class ActionSettings(Section):
    """A command that a character may give."""

    description: str = ""
