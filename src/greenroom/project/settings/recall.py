"""`[recall]`."""

from pydantic import Field

from greenroom.project.settings.section import Section


class RecallSettings(Section):
    enabled: bool = True
    """Whether a character is reminded of what lies beyond the history in its prompt."""
    tokens: int = Field(default=400, ge=0)
    """The most that memories may take of a prompt."""
    embedder: str = Field(default="builtin", min_length=1)
    """`builtin`, an ONNX sentence model as `owner/name` on the hub or as a folder, or `none` to match words only."""
    rerank: bool = False
    """Whether a cross-encoder reads the best matches again: slightly better, much slower, English only."""
    cache_megabytes: int = Field(default=256, ge=0)
    """How much of the index is kept in memory between recalls."""
