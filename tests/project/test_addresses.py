"""The address that `greenroom mod-ollama-chat` writes is the one that the server listens on."""

import pytest

from support.importing import invoke
from support.projects import write_project


@pytest.mark.parametrize(("host", "address"), [("0.0.0.0", "127.0.0.1"), ("192.0.2.7", "192.0.2.7")])
def test_the_conf_lines_follow_the_servers_host(host, address, tmp_path):
    project = write_project(tmp_path, f'[server]\nhost = "{host}"\nport = 8123\n')
    assert f"Url = http://{address}:8123/ollama/" in invoke("mod-ollama-chat", "--project", project).stdout


def test_a_port_that_changes_is_refused_before_a_token_is_made(tmp_path):
    project = write_project(tmp_path, "[server]\nport = 0\n")
    assert "give --url" in str(invoke("mod-ollama-chat", "--project", project).exception)
    assert invoke("token", "list", "--json", "--project", project).stdout == ""
