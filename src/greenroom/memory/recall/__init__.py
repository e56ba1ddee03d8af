"""Finds what a character may know that bears on a message."""

from greenroom.memory.recall.service import Recall
from greenroom.memory.recall.store import Memory, within_budget

__all__ = ["Memory", "Recall", "within_budget"]
