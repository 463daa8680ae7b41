"""OneLake's shortcuts, managed places and GUIDs, and mounts of one location."""

import errno
import subprocess
from urllib.parse import parse_qs, urlsplit

import pytest

from harness.driver import drive
from harness.stranger import Scripted, relay

ONELAKE = pytest.mark.parametrize("lake", ["onelake"], indirect=True)


def errno_of(change, *arguments):
    with pytest.raises(OSError) as raised:
        change(*arguments)
    return errno.errorcode[raised.value.errno]


def add_link(lake):
    lake.put("real/sub/f", "x")
    lake.server.add_shortcut(f"{lake.base}/top/link", f"{lake.base}/real")


@ONELAKE
def test_trap_2_nothing_is_deleted_through_a_shortcut(lakegate, lake):
    lake.put("real/sub/f", "x")
    lake.server.add_shortcut(f"{lake.base}/link", f"{lake.base}/real")
    with lakegate.mount() as point:
        link = point / lake.path("link")
        for change in ((link / "sub/f").unlink, link.rmdir, lambda: (link / "sub").rename(link.parent / "out")):
            with pytest.raises(PermissionError):
                change()
    assert lake.get("real/sub/f") == b"x"


@ONELAKE
def test_the_guard_holds_above_a_shortcut_and_for_a_root_inside_one(lakegate, lake):
    add_link(lake)
    lake.put("mine", "y")
    with lakegate.mount() as point:
        assert subprocess.run(["rm", "-rf", point / lake.path("top")], capture_output=True).returncode == 1
        assert errno_of((point / lake.path("mine")).rename, point / lake.path("top/link/mine")) == "EXDEV"
    with drive(lakegate, lake, root=f"{lake.base}/top/link/sub") as store:
        assert "is a shortcut" in store.attempt("remove", "f")[1]
    assert lake.get("real/sub/f") == b"x"


@ONELAKE
def test_delete_through_shortcuts_lifts_the_guard(lakegate, lake):
    add_link(lake)
    with drive(lakegate, lake, delete_through_shortcuts=True) as store:
        store.do("rename", "top/link/sub/f", "top/link/sub/g")
        assert lake.get("real/sub/g") == b"x"
        store.do("remove", "top/link/sub/g")
    assert not list((lake.folder / "real/sub").iterdir())


@ONELAKE
@pytest.mark.parametrize(
    ("status", "code"), [(403, "AuthorizationPermissionMismatch"), (500, "InternalError"), (404, "CapacityNotActive")]
)
def test_the_guard_refuses_when_it_gets_no_answer(lakegate, lake, status, code):
    add_link(lake)

    def script(request):
        is_question = request.command == "HEAD" and request.path.endswith("/link")
        return (status, {"x-ms-error-code": code}, b"") if is_question else relay(request, lake.server)

    with Scripted(script) as server, drive(lakegate, lake, endpoint=f"{server.url}/onelake", deadline="1s") as store:
        for words in (["remove", "top/link/sub/f"], ["rename", "top/link/sub/f", "out"]):
            outcome, said = store.attempt(*words)
            assert outcome == "failed" and code in said
    assert {line.split()[0] for line in server.requests} == {"HEAD"}


@ONELAKE
def test_listings_go_into_shortcuts(lakegate, lake):
    add_link(lake)
    with drive(lakegate, lake) as store:
        assert sorted(store.do("list", "top").split()) == ["top/link", "top/link/sub", "top/link/sub/f"]
        assert store.do("read", "top/link/sub/f") == "x"


@ONELAKE
def test_a_listing_through_a_shortcut_that_leads_back_to_itself_ends(lakegate, lake):
    def script(request):
        (prefix,) = parse_qs(urlsplit(request.path).query)["prefix"]
        entry = f"<BlobPrefix><Name>{prefix}back/</Name></BlobPrefix>"
        return 200, {}, f"<EnumerationResults><Blobs>{entry}</Blobs></EnumerationResults>".encode()

    with Scripted(script) as server, drive(lakegate, lake, endpoint=server.url) as store:
        assert "lead back to itself" in store.attempt("list", "loop")[1]


@ONELAKE
def test_managed_places_and_warehouses_are_refused_with_no_change_sent(lakegate, lake):
    (lake.server.add_item("Sales", "Dw.Warehouse") / "Files/f").write_text("x")
    with lakegate.mount() as point:
        item, warehouse = point / "lake/Sales/Main.Lakehouse", point / "lake/Sales/Dw.Warehouse/Files"
        for new in (point / "lake/New", point / "lake/Sales/New.Lakehouse", item / "New"):
            assert errno_of(new.mkdir) == errno_of(new.write_text, "x") == "EPERM"
        assert errno_of((item / "Files").rmdir) == errno_of((item / "Files").rename, item / "Other") == "EPERM"
        assert errno_of(item.rename, item.with_name("Other.Lakehouse")) == "EPERM"
        file = warehouse / "f"
        assert file.read_text() == "x"
        assert errno_of((warehouse / "d").mkdir) == errno_of((warehouse / "g").write_text, "x") == "EROFS"
        assert errno_of(file.unlink) == errno_of(file.write_text, "y") == errno_of(file.chmod, 0o600) == "EROFS"
        assert errno_of(file.rename, warehouse / "g") == "EROFS"
    assert not {"400", "201", "202"} & set(lake.server.stats()["statuses"])


@ONELAKE
def test_guids_work_in_pairs_and_a_mixed_pair_is_not_sent(lakegate, lake):
    workspace, item = lake.server.add_guids("Sales", "Main.Lakehouse")
    with drive(lakegate, lake, root="") as store:
        store.do("write", f"{workspace}/{item}/Files/a", "x")
        store.do("rename", f"{workspace}/{item}/Files/a", f"{workspace}/{item}/Files/b")
        lake.server.reset_stats()
        for pair in (f"{workspace}/Main.Lakehouse", f"Sales/{item}", f"{workspace}/{item}.Lakehouse"):
            assert "both by GUID" in store.attempt("write", f"{pair}/Files/c", "x")[1]
    assert lake.server.stats()["requests"] == 0 and lake.list() == ["b"]


@pytest.mark.parametrize(
    ("lake", "url"),
    [
        ("adls", "abfss://raw@acct.dfs.core.chinacloudapi.cn/a%20b"),
        ("adls", "https://acct.z12.blob.storage.azure.net/raw/a b/"),
        ("onelake", "abfss://Sales@onelake.dfs.fabric.microsoft.com/Main/Files/a%20b"),
        ("onelake", "https://westus-onelake.blob.fabric.microsoft.com/Sales/Main.Lakehouse/Files/a b/"),
    ],
    indirect=["lake"],
)
def test_a_location_is_mounted_with_no_config(lakegate, lake, url):
    lake.put("a b/f", "x")
    lakegate.config.unlink()
    sim = lake.server
    lakegate.env |= {
        "AZURE_TENANT_ID": sim.tenant,
        "AZURE_CLIENT_ID": sim.client_id,
        "AZURE_CLIENT_SECRET": sim.secret,
        "AZURE_AUTHORITY_HOST": sim.authority,
    }
    with lakegate.mount("--endpoint", sim.endpoint, url) as point:
        assert [entry.name for entry in point.iterdir()] == ["f"]
        (point / "g").write_text("y")
    assert lake.get("a b/g") == b"y"
