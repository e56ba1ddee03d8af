import pytest

from support.fake_hub import FakeHub, Reports


@pytest.fixture
def reports():
    return Reports()


@pytest.fixture
def hub(monkeypatch):
    from huggingface_hub import constants

    with FakeHub() as hub:
        # The library reads its variables once; the variables are for the processes that a test starts.
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("HF_HUB_OFFLINE", "0")
        monkeypatch.setenv("HF_TOKEN", "test-token")
        yield hub
