"""What Greenroom's own front ends use beyond the public API. None of it is an attribute of the engine.

Settings can be reloaded at any moment, so ask for one of these each time and keep none.
"""

from greenroom.access import grants
from greenroom.access.grants import Grant
from greenroom.cast.catalog import Catalog
from greenroom.cast.roster import Roster
from greenroom.engine.core import Engine
from greenroom.frontends.discord.rules import BotRules
from greenroom.frontends.openai.relay import Relay
from greenroom.frontends.studio.authoring import Authoring
from greenroom.models.dispatcher import Load
from greenroom.models.registry import Models
from greenroom.storage.database import Database
from greenroom.telemetry.monitor import Monitor
from greenroom.types import JobCounts


def authoring(engine: Engine) -> Authoring:
    return Authoring(engine._parts)


def guilds(engine: Engine, world: str) -> BotRules:
    return BotRules(engine._parts, world)


def relay(engine: Engine) -> Relay:
    return Relay(engine._parts)


def database(engine: Engine) -> Database:
    return engine._parts.database


def monitor(engine: Engine) -> Monitor:
    return engine._parts.monitor


def queues(engine: Engine) -> dict[str, Load]:
    """How busy this process is keeping each provider."""
    return engine._parts.models.pool.loads()


async def jobs_in_reach(engine: Engine, grant: Grant) -> JobCounts:
    """Like `engine.jobs`, for the grant's worlds alone, and without the errors."""
    return await engine._parts.database.read(grants.count, grant)


def catalog(engine: Engine) -> Catalog:
    return engine._parts.catalog


def models(engine: Engine) -> Models:
    return engine._parts.models


def roster(engine: Engine) -> Roster:
    return engine._parts.roster
