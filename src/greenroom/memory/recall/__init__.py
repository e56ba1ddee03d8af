"""Finds what a character may know that bears on a message."""

from greenroom.memory.recall.memory import Memory, within_budget
from greenroom.memory.recall.service import Recall

__all__ = ["Memory", "Recall", "within_budget"]
