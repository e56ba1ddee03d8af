"""The `{{macros}}` of cards, lore and scenarios: SillyTavern's, the core of RisuAI's, and our own."""

from greenroom.macros.chat import Chat
from greenroom.macros.copies import Copy
from greenroom.macros.expanding import Expander, Macros
from greenroom.macros.inspecting import left_out, tables_read, variables_written
from greenroom.macros.variables import stored

__all__ = ["Chat", "Copy", "Expander", "Macros", "left_out", "stored", "tables_read", "variables_written"]
