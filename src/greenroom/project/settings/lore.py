"""`[lore]` and `[knowledge]`."""

from greenroom.project.settings.section import Section


class LoreSettings(Section):
    """How lorebooks are activated."""


class KnowledgeSettings(Section):
    """How the files in `knowledge/` are searched."""
