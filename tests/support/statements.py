"""Watches what the engine asks of its database."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest.mock import patch

from sqlalchemy.dialects import postgresql

from greenroom.storage.database import Transaction, Upsert


@dataclass
class Work:
    """`steps` are SQLite's own: a scan would show in them."""

    statements: list = field(default_factory=list)
    steps: int = 0

    def step(self):
        self.steps += 1

    @property
    def sql(self):
        built = (each.by_dialect["postgresql"] if isinstance(each, Upsert) else each for each in self.statements)
        return [str(each.compile(dialect=postgresql.dialect())) for each in built]


@contextmanager
def watched():
    work, execute = Work(), Transaction.execute

    def noted(transaction, statement, *parameters):
        # A timer writes the tally of model calls, so it lands in whichever turn is under way.
        if isinstance(statement, Upsert) and statement.by_dialect["sqlite"].table.name == "model_use":
            return execute(transaction, statement, *parameters)
        work.statements.append(statement)
        if transaction.on_postgresql:
            return execute(transaction, statement, *parameters)
        transaction._driver.set_progress_handler(work.step, 1)
        try:
            return execute(transaction, statement, *parameters)
        finally:
            transaction._driver.set_progress_handler(None, 0)

    with patch.object(Transaction, "execute", noted):
        yield work
