"""`[recall]`."""

from greenroom.project.settings.section import Section


class RecallSettings(Section):
    enabled: bool = True
    """Whether a character is reminded of what lies beyond the history in its prompt."""
