import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _apart_from_the_user(request, tmp_path, monkeypatch):
    """No test sees the developer's keys, settings or data, and only the marked ones reach the model hub."""
    for name in list(os.environ):
        if name.endswith("_API_KEY") or (name.startswith("GREENROOM_") and "__" in name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GREENROOM_DATA", str(tmp_path / "user-data"))
    if not any(request.node.get_closest_marker(mark) for mark in ("builtin", "servers", "install")):
        monkeypatch.setenv("HF_HUB_OFFLINE", "1")
