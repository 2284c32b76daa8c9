import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch
from safetensors.torch import save

from glass_perception.errors import GlassError
from glass_perception.models import hub
from glass_perception.storage import write_files

BACKBONE = "facebook/dinov2-small"
PINNED = hub.REVISIONS[BACKBONE]
WEIGHTS = save({"weight": torch.ones(1)})


class Gated(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(401)
        self.send_header("X-Error-Code", "GatedRepo")
        self.end_headers()

    do_GET = do_HEAD


class HangingUp(BaseHTTPRequestHandler):
    """Offers the file, and then never sends it."""

    def do_HEAD(self):
        self.send_response(200)
        for name, value in {"X-Repo-Commit": "a" * 40, "ETag": "b", "Content-Length": 9}.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        pass


class Delivering(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append((self.path, self.headers["User-Agent"]))
        self.send_response(200)
        headers = {"X-Repo-Commit": PINNED, "ETag": "b", "Content-Length": len(WEIGHTS)}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(WEIGHTS)


@contextmanager
def serving(handler):
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def loading(home, server=None, repository=BACKBONE):
    """The hub's client reads its environment on import, so this takes a process of its own.

    It imports the client first, as a user's program may. Without a server it is offline.
    """
    theirs = ("HF_", "HUGGINGFACE_", "TRANSFORMERS_", "DO_NOT_TRACK", "DISABLE_TELEMETRY")
    environment = {key: value for key, value in os.environ.items() if not key.startswith(theirs)}
    environment["HF_HOME"] = str(home)
    environment["HF_HUB_ETAG_TIMEOUT"] = "1500000000"  # as a proxy's set-up may have it
    if server:
        environment["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
    else:
        environment["HF_HUB_OFFLINE"] = "1"
    code = (
        f"import huggingface_hub.constants; from {hub.__name__} import pretrained_state; "
        f"print(*pretrained_state({repository!r}))"
    )
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("handler", "advice"),
    [(Gated, "some/model is gated: accept its licence"), (HangingUp, "cannot download some/model")],
)
def test_a_hub_that_does_not_deliver_gives_advice(tmp_path, handler, advice):
    with serving(handler) as server:
        failed = loading(tmp_path, server, "some/model")
    assert advice in failed.stderr.splitlines()[-1]


def test_an_unreachable_model_says_how_to_bring_it_by_hand(tmp_path):
    advice = loading(tmp_path).stderr.splitlines()[-1]
    assert PINNED in advice
    assert "give FOLDER as `backbone`" in advice


def test_only_the_pinned_file_is_asked_for_and_no_statistics_are_sent(tmp_path):
    with serving(Delivering) as server:
        assert loading(tmp_path, server).stdout == "weight\n"
    paths, agents = zip(*server.asked, strict=True)
    assert set(paths) == {f"/{BACKBONE}/resolve/{PINNED}/model.safetensors"}
    assert not any("torch" in agent for agent in agents)


def test_the_models_switch_off_their_libraries_statistics_before_any_is_loaded():
    code = (
        "import os, sys, glass_perception.inference.export; print('onnxruntime' in sys.modules, "
        "os.environ['ORT_DISABLE_TELEMETRY'], os.environ['HF_HUB_DISABLE_TELEMETRY'])"
    )
    environment = {key: value for key, value in os.environ.items() if "TELEMETRY" not in key}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.split() == ["False", "1", "1"]


@pytest.mark.parametrize("revision", [PINNED, "a" * 40])
def test_a_cache_of_the_main_branch_keeps_working_offline(tmp_path, revision):
    cached = tmp_path / "hub" / "models--facebook--dinov2-small"
    weights = cached / "snapshots" / revision / "model.safetensors"
    write_files({cached / "refs" / "main": revision.encode(), weights: WEIGHTS})
    loaded = loading(tmp_path)
    assert loaded.stdout == "weight\n"
    assert ("not the pinned revision" in loaded.stderr) == (revision != PINNED)


def test_a_home_that_cannot_be_written_is_not_called_offline(tmp_path):
    (tmp_path / "home").touch()  # root may write in any folder, but not in a file
    with serving(Delivering) as server:
        advice = loading(tmp_path / "home" / "cache", server).stderr.splitlines()[-1]
    assert f"cannot store {BACKBONE} in {tmp_path}" in advice
    assert "set HF_HOME" in advice


def test_a_cached_model_needs_no_network(monkeypatch):
    downloaded = hub.pretrained_state(BACKBONE)
    monkeypatch.delattr(hub, "hf_hub_download")
    assert hub.pretrained_state(BACKBONE).keys() == downloaded.keys()


def test_a_folder_without_weights_says_what_belongs_there(tmp_path):
    with pytest.raises(GlassError, match=r"copy of model\.safetensors"):
        hub.pretrained_state("some/model", str(tmp_path))
