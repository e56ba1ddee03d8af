"""The Hugging Face hub on loopback, and a tiny Llama model to put on it."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

# A real model that is quick enough for tests of the protocol, and too small to play a part.
TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


class Reports:
    def __init__(self):
        self.updates, self.notices = [], []

    def update(self, task, done, total):
        self.updates.append((task, done, total))

    def notice(self, text):
        self.notices.append(text)


class FakeHub:
    """`files` maps "owner/name/file" to bytes. A download stops after `cut` bytes, or waits for `go` after `stall`."""

    def __init__(self):
        self.files, self.requests = {}, []
        self.cut = self.stall = None
        self.garble = False
        self.stalled, self.go = threading.Event(), threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self._server.handle_error = lambda *_: None
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.go.set()
        self._server.shutdown()
        self._server.server_close()

    def downloads(self):
        """The first byte asked for, in each download."""
        return [start for method, path, start in self.requests if method == "GET" and path.startswith("/storage/")]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server.hub
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        hub.requests.append((self.command, self.path, start))
        if self.path.startswith("/api/models/"):
            prefix = self.path.removeprefix("/api/models/") + "/"
            found = [{"rfilename": name.removeprefix(prefix)} for name in hub.files if name.startswith(prefix)]
            self._send(200 if found else 404, json.dumps({"siblings": found}).encode())
        elif self.path.startswith("/storage/"):
            body = hub.files[self.path.removeprefix("/storage/")][start:]
            self._send(206 if start else 200, body[::-1] if hub.garble else body)
        elif (name := self.path[1:].replace("/resolve/main/", "/")) in hub.files:
            checksum = hashlib.sha256(hub.files[name]).hexdigest()
            self._send(302, b"", {"Location": f"/storage/{name}", "X-Linked-ETag": f'"{checksum}"'})
        else:
            self._send(403, b"")

    do_HEAD = do_GET

    def _send(self, status, body, headers=None):
        hub = self.server.hub
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        stored = self.path.startswith("/storage/")
        if stored and hub.stall:
            self.wfile.write(body[: hub.stall])
            body = body[hub.stall :]
            hub.stalled.set()
            hub.go.wait(60)
        self.wfile.write(body[: hub.cut] if stored else body)

    def log_message(self, *_):
        pass


def tiny_llama(name, **changes):
    """The files of a one-layer model with random weights, which llama.cpp can run."""
    from tokenizers.pre_tokenizers import ByteLevel

    vocabulary = {text: number for number, text in enumerate([*sorted(ByteLevel.alphabet()), "ab", "<end>"])}
    config = {
        "model_type": "llama",
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "hidden_size": 64,
        "intermediate_size": 64,
        "max_position_embeddings": 512,
        "rms_norm_eps": 1e-5,
        "vocab_size": len(vocabulary),
        "bos_token_id": 257,
        "eos_token_id": 257,
    }
    tokenizer = {
        "pre_tokenizer": {"type": "ByteLevel"},
        "model": {"vocab": vocabulary, "merges": [["a", "b"]]},
        "added_tokens": [{"id": 257, "content": "<end>", "special": True}],
    }
    matrices = [f"self_attn.{part}_proj" for part in "qkvo"] + [f"mlp.{part}_proj" for part in ("gate", "up", "down")]
    shapes = {"embed_tokens": (len(vocabulary), 64), "norm": (64,)}
    shapes |= {f"layers.0.{norm}_layernorm": (64,) for norm in ("input", "post_attention")}
    shapes |= {f"layers.0.{matrix}": (64, 64) for matrix in matrices}
    header, data, random = {}, b"", np.random.default_rng(0)
    for tensor, shape in shapes.items():
        values = random.normal(0, 0.1, shape).astype("<f2").tobytes()
        place = [len(data), len(data) + len(values)]
        header[f"model.{tensor}.weight"] = {"dtype": "F16", "shape": shape, "data_offsets": place}
        data += values
    described = json.dumps(header).encode()
    return {
        f"{name}/config.json": json.dumps(config | changes).encode(),
        f"{name}/tokenizer.json": json.dumps(tokenizer).encode(),
        f"{name}/tokenizer_config.json": b"{}",
        f"{name}/model.safetensors": len(described).to_bytes(8, "little") + described + data,
    }
