"""The knowledge base: the files in `knowledge/`, searched for what a message is about."""

from greenroom.memory.knowledge.formats import Article, looks_like_knowledge, read_knowledge
from greenroom.memory.knowledge.library import Knowledge
from greenroom.memory.knowledge.passages import Excerpt

__all__ = ["Article", "Excerpt", "Knowledge", "looks_like_knowledge", "read_knowledge"]
