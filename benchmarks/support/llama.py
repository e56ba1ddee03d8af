"""A real llama.cpp server with a hollow model: SmolLM2's tokenizer and chat template, and one tiny layer of zeros.

Which prompt tokens the server evaluates depends on the tokenizer, the template and its cache, and not on weights.
"""

import asyncio
import json
import math
import os
import shutil
import socket
import subprocess
from contextlib import asynccontextmanager, suppress

import aiohttp

from benchmarks.support.processes import ROOT, running
from greenroom.memory.embedding import Unwatched
from greenroom.models.builtin import convert_llama, models_folder
from greenroom.models.builtin.hub import Repository
from greenroom.models.builtin.work import Preparation

_WIDTH = 32
_LAYER = {
    **dict.fromkeys(("input_layernorm", "post_attention_layernorm"), (_WIDTH,)),
    **{f"self_attn.{part}_proj": (_WIDTH, _WIDTH) for part in "qkvo"},
    **{f"mlp.{part}_proj": (_WIDTH, _WIDTH) for part in ("gate", "up", "down")},
}
_START_SECONDS = 120


def write_hollow_model(folder):
    source, work = (
        Repository("HuggingFaceTB/SmolLM2-135M-Instruct", models_folder(os.environ)),
        Preparation(Unwatched()),
    )
    config, tokenizer, chat = (
        json.loads(source.download(f"{name}.json", work).read_bytes())
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    config |= dict.fromkeys(("hidden_size", "intermediate_size", "head_dim"), _WIDTH)
    config |= dict.fromkeys(("num_hidden_layers", "num_attention_heads", "num_key_value_heads"), 1)
    shapes = {"embed_tokens": (config["vocab_size"], _WIDTH), "norm": (_WIDTH,)}
    shapes |= {f"layers.0.{name}": shape for name, shape in _LAYER.items()}
    # Every tensor is read from the same zeros.
    tensors = {
        f"model.{name}.weight": {"dtype": "F32", "shape": shape, "data_offsets": [0, 4 * math.prod(shape)]}
        for name, shape in shapes.items()
    }
    header, weights, model = json.dumps(tensors).encode(), folder / "hollow.safetensors", folder / "hollow.gguf"
    weights.write_bytes(len(header).to_bytes(8, "little") + header + bytes(4 * config["vocab_size"] * _WIDTH))
    convert_llama.convert(config, tokenizer, chat["chat_template"], [weights], model, lambda done, total: None)
    return model


@asynccontextmanager
async def llama_server(model, context):
    """A session with a new server, whose slots and cache are as it comes."""
    name = "llama-server"
    program = shutil.which(name, path=ROOT / ".services" / name / "bin") or shutil.which(name)
    if not program:
        raise SystemExit(f"{name} is missing. Put it on PATH, or run .ci/install-servers.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size {context} --threads 1".split()
    log = model.with_suffix(".log")
    with (
        log.open("wb") as output,
        running(program, "--model", model, *options, stdout=output, stderr=subprocess.STDOUT) as process,
    ):
        # The server closes a connection after a few idle seconds, which may be just as it is used again.
        connector = aiohttp.TCPConnector(force_close=True)
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}", connector=connector) as session:
            async with asyncio.timeout(_START_SECONDS):
                while not await _is_ready(session):
                    if process.poll() is not None:
                        raise RuntimeError(f"{name} did not start:\n{log.read_text('utf-8', 'replace')}")
                    await asyncio.sleep(0.1)
            yield session


async def _is_ready(session):
    with suppress(aiohttp.ClientConnectionError):
        async with session.get("/health") as response:
            return response.ok
    return False
