from http.client import HTTPConnection

import pytest

from kindling_cli.errors import Failure
from kindling_cli.server import folder_route, serving
from kindling_cli.site import seal


@pytest.fixture
def server(tmp_path):
    (tmp_path / "site/folder").mkdir(parents=True)
    (tmp_path / "site/index.html").write_text("page")
    (tmp_path / "site/folder/한 글.wasm").write_text("wasm")
    (tmp_path / "secret").write_text("secret")
    (tmp_path / "site/link").symlink_to(tmp_path / "secret")
    with serving({"/": folder_route(tmp_path / "site")}) as server:
        yield server


def get(server, path, **headers):
    connection = HTTPConnection(*server.server_address)
    connection.request("GET", path, headers=headers)
    return connection.getresponse()


def test_it_serves_its_folder_on_loopback(server):
    assert server.server_address[0] == "127.0.0.1"
    assert get(server, "/?query").read() == b"page"
    assert get(server, "/folder/%ED%95%9C%20%EA%B8%80.wasm").headers["Content-Type"] == "application/wasm"


@pytest.mark.parametrize("path", ["/../secret", "/%2e%2e/secret", "/%2F{}/secret", "/link", "/folder/", "/a%00"])
def test_it_serves_nothing_else(server, tmp_path, path):
    assert get(server, path.format(tmp_path)).status == 404


def test_it_answers_to_no_other_name(server):
    assert get(server, "/", Host=f"other.example:{server.server_port}").status == 403


def test_a_port_in_use_is_named(server):
    with pytest.raises(Failure, match=f"port {server.server_port}"), serving({}, server.server_port):
        pass


def test_the_service_worker_changes_exactly_when_the_site_does(tmp_path):
    def sealed(page):
        (tmp_path / "index.html").write_text(page)
        seal(tmp_path)
        return (tmp_path / "sw.js").read_text()

    (tmp_path / "sw.js").write_text("work()")
    assert sealed("one") == sealed("one") != sealed("two")
    assert sealed("two").splitlines()[1:] == ["work()"]
