"""llama.cpp's server."""

from typing import ClassVar

from greenroom.models.providers.base import Traits
from greenroom.models.providers.compatible import Compatible


class LlamaCpp(Compatible):
    judging = "parallel"
    _sampling_names: ClassVar[dict[str, str]] = {}

    async def traits(self) -> Traits:
        return await self._properties()


connect = LlamaCpp
