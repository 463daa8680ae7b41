"""Mistakes that other clients of these services have made. Tests in other files that are named "trap" have the rest."""

import threading
from urllib.parse import parse_qs, urlsplit

import pytest

from harness.driver import drive
from harness.stranger import Scripted, relay

SIMULATED = pytest.mark.parametrize("lake", ["adls", "onelake"], indirect=True)
ONELAKE = pytest.mark.parametrize("lake", ["onelake"], indirect=True)
LARGE = "0123456789" * 1500  # Several of the driver's blocks.


def through(server, lake):
    return server.url + urlsplit(lake.server.endpoint).path


@SIMULATED
def test_trap_1_a_folder_is_never_moved_into_the_one_it_should_replace(lakegate, lake):
    lake.put("a/f", "a")
    lake.put("full/g", "g")
    (lake.folder / "empty").mkdir()
    with drive(lakegate, lake) as store:
        assert "not empty" in store.attempt("rename", "a", "full")[1]
        store.do("rename", "a", "empty")
    assert lake.list() == ["empty/f", "full/g"]


@SIMULATED
@pytest.mark.parametrize("request_name", ["put_blob", "put_block", "put_block_list"])
def test_trap_4_a_failed_upload_leaves_the_old_file(lakegate, lake, request_name):
    lake.put("f", "old")
    lake.server.fail_next("error", request_name, count=1000)
    with drive(lakegate, lake, deadline="300ms") as store:
        assert store.attempt("write", "f", "new" if request_name == "put_blob" else LARGE)[0] == "failed"
    assert lake.list() == ["f"] and lake.get("f") == b"old"


@ONELAKE
@pytest.mark.parametrize("parameter", ["marker", "continuation"])
def test_trap_5_a_page_token_comes_back_as_it_was_given(lakegate, lake, parameter):
    token, returned = "a+b/c==&d%41", []

    def script(request):
        given = parse_qs(urlsplit(request.path).query).get(parameter, [])
        returned.extend(given)
        following = "" if given else token
        if "comp=list" not in request.path:
            return 200, {"x-ms-continuation": following * (parameter == "continuation")}, b'{"paths": []}'
        marker = following.replace("&", "&amp;") * (parameter == "marker")
        return 200, {}, f"<EnumerationResults><NextMarker>{marker}</NextMarker></EnumerationResults>".encode()

    with Scripted(script) as server, drive(lakegate, lake, endpoint=server.url) as store:
        store.do("entries", "d")
    assert returned == [token]


@SIMULATED
def test_trap_6_an_empty_page_is_not_the_end(lakegate, lake):
    names = [f"d/{number}" for number in range(5)]
    for name in names:
        lake.put(name, "x")
    lake.server.set(empty_pages=True, page_size=2)
    with drive(lakegate, lake) as store:
        assert sorted(store.do("list", "d").split()) == names


@SIMULATED
def test_trap_8_a_parent_that_is_wrongly_missed_is_asked_for_again(lakegate, lake):
    lake.put("a", "x")
    lake.server.fail_next("parent_not_found", "rename")
    with drive(lakegate, lake) as store:
        store.do("rename", "a", "b")
    assert lake.list() == ["b"] and lake.server.stats()["faults"] == {"parent_not_found": 1}


@ONELAKE
def test_trap_9_a_rename_works_in_a_workspace_with_an_odd_name(lakegate, lake):
    files = lake.server.add_item("My é%41 Sales", "Main.Lakehouse") / "Files"
    (files / "a").write_text("x")
    with drive(lakegate, lake, root="My é%41 Sales/Main/Files") as store:
        store.do("rename", "a", "b")
    assert [file.name for file in files.iterdir()] == ["b"]


@pytest.mark.parametrize("lake", ["adls", "azurite"], indirect=True)
def test_trap_10_metadata_that_sorts_oddly_is_signed_right(lakegate, lake):
    service = lake.server.service if lake.kind == "azurite" else lake.server.blob_client()
    blob, metadata = service.get_blob_client(lake.base, "f"), {"i0": "a", "i_": "b c", "i": "d"}
    blob.upload_blob(b"x", metadata=metadata)
    with drive(lakegate, lake) as store:
        store.do("chmod", "f", "600")
    assert blob.get_blob_properties().metadata.items() > metadata.items()


@SIMULATED
def test_trap_11_two_uploads_to_one_name_never_mix(lakegate, lake):
    both_staged = threading.Barrier(2, timeout=30)

    def script(request):
        if "comp=blocklist" in request.path and request.command == "PUT":
            both_staged.wait()
        return relay(request, lake.server)

    with Scripted(script) as server:
        endpoint = through(server, lake)
        with drive(lakegate, lake, endpoint=endpoint) as first:
            first.do("mkdir", "d")  # It has now read the configuration, which the next line writes again.
            with drive(lakegate, lake, endpoint=endpoint) as second:
                first.send("write", "f", "a" * 15000)
                second.send("write", "f", "b" * 15000)
                outcomes = {first.receive()[0]: b"a", second.receive()[0]: b"b"}
    assert set(outcomes) == {"ok", "failed"} and lake.get("f") == outcomes["ok"] * 15000


@pytest.mark.parametrize("lake", ["adls"], indirect=True)
def test_trap_12_small_writes_share_blocks(lakegate, lake):
    with lakegate.mount() as point, (point / lake.path("f")).open("wb", buffering=0) as file:
        for _ in range(2000):
            file.write(bytes(10_000))
    assert lake.get("f") == bytes(20_000_000) and lake.server.stats()["operations"]["put_block"] <= 20


@SIMULATED
@pytest.mark.parametrize("existed", [False, True])
def test_trap_13_a_large_file_does_not_overwrite_a_change_made_meanwhile(lakegate, lake, existed):
    if existed:
        lake.put("f", "old")

    def script(request):
        if "comp=blocklist" in request.path:
            lake.put("f", "theirs")
        return relay(request, lake.server)

    with Scripted(script) as server, drive(lakegate, lake, endpoint=through(server, lake)) as store:
        assert store.attempt("write", "f", LARGE)[0] == "failed"
    assert lake.get("f") == b"theirs"


@ONELAKE
def test_trap_15_no_path_is_sent_with_a_slash_at_its_end(lakegate, lake):
    with (
        Scripted(lambda request: relay(request, lake.server)) as server,
        drive(lakegate, lake, endpoint=through(server, lake), root=f"{lake.base}/") as store,
    ):
        for line in ("mkdir d", "stat d", "list d", "chmod d 700", "rename d e", "remove e"):
            store.do(line)
    assert not [line for line in server.requests if urlsplit(line.split()[1]).path.endswith("/")]


@ONELAKE
def test_trap_16_an_empty_blob_listing_is_checked_through_dfs(lakegate, lake):
    lake.put("d/sub/f", "x")

    def script(request):
        return (200, {}, b"<EnumerationResults/>") if "comp=list" in request.path else relay(request, lake.server)

    with Scripted(script) as server, drive(lakegate, lake, endpoint=through(server, lake)) as store:
        assert sorted(store.do("list", "d").split()) == ["d/sub", "d/sub/f"]
