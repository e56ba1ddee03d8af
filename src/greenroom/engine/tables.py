"""Declares every feature's tables. Saves and backups copy what is declared, whichever features have been used."""
# ruff: noqa: F401

import greenroom.access.tables
import greenroom.challenge.tables
import greenroom.characters.tables
import greenroom.frontends.discord.tables
import greenroom.importers.tables
import greenroom.memory.recall.tables
import greenroom.memory.writings.tables
import greenroom.models.tables
import greenroom.relationships.tables
import greenroom.scenario.tables
import greenroom.scenes.tables
import greenroom.storage.jobs
import greenroom.timeline.tables
import greenroom.worlds.tables
