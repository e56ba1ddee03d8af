import asyncio
import errno
import random
import subprocess
import sys
from types import SimpleNamespace

import pytest

from greenroom import ModelError
from greenroom.models.builtin import convert_llama, models_folder
from greenroom.models.builtin.chat import LocalServer
from greenroom.models.builtin.chat_files import DEFAULT, DEFAULT_FILE, DEFAULT_WEIGHTS, SMALLER

from support.fake_hub import tiny_llama

MODEL = random.Random(0).randbytes(300_000)
FETCH = """
import asyncio, pathlib, sys
from greenroom.models.builtin.chat import LocalServer
print(asyncio.run(LocalServer("ann/tale", pathlib.Path(sys.argv[1]), None).fetch()))
"""


@pytest.fixture
def fetch(tmp_path, reports):
    return lambda model="ann/tale": LocalServer(model, tmp_path, reports).fetch()


@pytest.fixture
def tale(hub):
    hub.files["ann/tale/tale-Q4_K_M.gguf"] = MODEL
    return hub


def kept(folder):
    return sorted(file.name for file in folder.rglob("*") if file.is_file() and file.suffix != ".lock")


def fetch_elsewhere(folder):
    return subprocess.Popen([sys.executable, "-c", FETCH, folder], stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_the_folder_can_be_chosen(tmp_path):
    assert models_folder({"GREENROOM_MODELS": str(tmp_path)}) == tmp_path
    assert "greenroom" in models_folder({}).parts


async def test_a_download_is_silent_reports_bytes_and_happens_once(hub, fetch, reports, capfd):
    hub.files["ann/tale/tale.gguf"] = whole = MODEL * 40
    assert (await fetch()).read_bytes() == whole
    assert len(reports.updates) > 1
    assert reports.updates[-1] == ("Downloading tale", len(whole), len(whole))
    hub.requests.clear()
    assert (await fetch()).read_bytes() == whole
    assert hub.requests == []
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("ann/tale", ["tale-Q4_K_M.gguf"]),
        ("hf.co/ann/tale:q2_k", ["tale-Q2_K.gguf"]),
        ("ann/tale/tale-Q2_K_L.gguf", ["tale-Q2_K_L.gguf"]),
        ("https://huggingface.co/ann/tale/blob/main/tale-Q2_K.gguf", ["tale-Q2_K.gguf"]),
        ("ann/tale:F16", ["tale-F16-00001-of-00002.gguf", "tale-F16-00002-of-00002.gguf"]),
    ],
)
async def test_a_name_picks_its_files(tale, fetch, tmp_path, name, files):
    others = ["mmproj-F16", "tale-BF16", "tale-Q2_K_L", "tale-Q2_K"]
    others += ["big/tale-F16-00001-of-00002", "big/tale-F16-00002-of-00002"]
    tale.files |= {f"ann/tale/{other}.gguf": b"GGUF" for other in others}
    assert (await fetch(name)).name == files[0]
    assert kept(tmp_path) == files


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("ann/tale:Q9", "Name one of these: tale-Q4_K_M.gguf"),
        ("ann/absent", "Check the name"),
        ("ann/tale/README.md", "not a GGUF file"),
        ("ann/tale/../../out.gguf", "not a file in it"),
        ("models/missing.gguf", "neither a file here"),
    ],
)
async def test_a_wrong_name_says_what_to_do(tale, fetch, name, advice):
    with pytest.raises(ModelError, match=advice):
        await fetch(name)


async def test_a_broken_connection_goes_on_where_it_stopped(tale, fetch):
    tale.cut = 100_000
    assert (await fetch()).read_bytes() == MODEL
    assert tale.downloads() == [0, 100_000, 200_000]


async def test_a_download_that_gets_nowhere_is_an_error_and_no_model(tale, fetch, tmp_path):
    tale.cut = 0
    with pytest.raises(ModelError, match="Check your network"):
        await fetch()
    assert tale.downloads() == [0]
    assert not list(tmp_path.rglob("*.gguf"))


async def test_damaged_bytes_are_not_kept(tale, fetch, tmp_path):
    tale.garble = True
    with pytest.raises(ModelError, match="damaged"):
        await fetch()
    assert kept(tmp_path) == []


async def test_cancelling_does_not_wait_for_a_stalled_download(tale, fetch, tmp_path):
    tale.stall = 100_000
    task = asyncio.create_task(fetch())
    assert await asyncio.to_thread(tale.stalled.wait, 120)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asyncio.wait_for(task, 120)
    assert not list(tmp_path.rglob("*.gguf"))
    tale.go.set()
    assert (await fetch()).read_bytes() == MODEL


async def test_a_killed_download_is_finished_by_the_next_run(tale, fetch, tmp_path):
    tale.stall = 100_000
    with fetch_elsewhere(tmp_path) as process:
        assert tale.stalled.wait(120)
        process.kill()
    assert not list(tmp_path.rglob("*.gguf"))
    tale.go.set()
    assert (await fetch()).read_bytes() == MODEL
    assert kept(tmp_path) == ["tale-Q4_K_M.gguf"]


async def test_two_processes_share_one_download(tale, fetch, tmp_path):
    tale.stall = 100_000
    with fetch_elsewhere(tmp_path) as process:
        assert tale.stalled.wait(120)
        before = len(tale.requests)
        second = asyncio.create_task(fetch())
        async with asyncio.timeout(120):
            while len(tale.requests) == before:
                await asyncio.sleep(0.01)
        tale.go.set()
        assert (await second).read_bytes() == MODEL
        assert process.communicate(timeout=120)[0].decode().strip() == str(second.result())
    assert tale.downloads() == [0]


async def test_the_default_says_what_it_needs_before_it_is_fetched_once(hub, fetch, reports):
    hub.files[f"{DEFAULT}/{DEFAULT_FILE}"] = MODEL
    assert (await fetch(None)).name == DEFAULT_FILE
    hub.requests.clear()
    await fetch(None)
    assert hub.requests == []
    (notice,) = reports.notices
    assert "1.9 GB" in notice and "3.5 GB of memory" in notice


async def test_where_the_ready_file_is_refused_the_same_model_is_converted(hub, fetch, reports, tmp_path):
    hub.files |= tiny_llama(DEFAULT_WEIGHTS, model_type="smollm3")
    await fetch(None)
    assert kept(tmp_path) == ["SmolLM3-3B-Q4_0.gguf"]
    assert "8.1 GB of disk" in reports.notices[0]
    hub.requests.clear()
    await fetch(None)
    assert hub.requests == []


async def test_nobody_is_moved_to_the_test_model(hub, fetch, tmp_path):
    hub.files |= tiny_llama("HuggingFaceTB/SmolLM2-135M-Instruct")
    with pytest.raises(ModelError, match="no chat model"):
        await fetch(None)
    assert kept(tmp_path) == []


@pytest.mark.parametrize(("measure", "lack"), [("shutil.disk_usage", "disk"), ("psutil.virtual_memory", "memory")])
async def test_a_small_computer_is_told_of_a_smaller_model(hub, fetch, monkeypatch, measure, lack):
    hub.files[f"{DEFAULT}/{DEFAULT_FILE}"] = MODEL
    monkeypatch.setattr(measure, lambda *_: SimpleNamespace(free=10**9, total=2 * 10**9))
    with pytest.raises(ModelError, match=f"GB of {lack}.*--model {SMALLER}"):
        await fetch(None)
    assert hub.downloads() == []


async def test_offline_with_no_model_names_the_ways_out(hub, fetch, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(ModelError, match=r"HF_HUB_OFFLINE.*--model"):
        await fetch(None)
    assert hub.requests == []


async def test_an_unsupported_model_is_refused_before_its_weights_are_fetched(hub, fetch):
    hub.files |= tiny_llama("ann/tale", model_type="mamba")
    with pytest.raises(ModelError, match=r"mamba.*-GGUF"):
        await fetch()
    assert not any("safetensors" in path for _, path, _ in hub.requests)


async def test_a_full_disk_leaves_no_half_converted_model(hub, fetch, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    hub.files |= tiny_llama("ann/tale")
    with monkeypatch.context() as patch:
        patch.setattr(convert_llama.gguf.GGUFWriter, "write_tensor_data", full)
        with pytest.raises(ModelError, match=r"Free some space.*GREENROOM_MODELS"):
            await fetch()
    assert not any("gguf" in name for name in kept(tmp_path))
    hub.requests.clear()
    await fetch()
    assert hub.downloads() == []
    assert kept(tmp_path) == ["tale-Q8_0.gguf"]
