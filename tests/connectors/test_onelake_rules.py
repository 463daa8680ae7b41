"""Shortcuts, ACLs and mounts of one location."""

import pytest


@pytest.mark.parametrize("lake", ["onelake"], indirect=True)
def test_trap_2_nothing_is_deleted_through_a_shortcut(lakegate, lake):
    lake.put("real/sub/f", "x")
    lake.server.add_shortcut(f"{lake.base}/link", f"{lake.base}/real")
    with lakegate.mount() as point:
        link = point / lake.path("link")
        for change in ((link / "sub/f").unlink, link.rmdir, lambda: (link / "sub").rename(link.parent / "out")):
            with pytest.raises(PermissionError):
                change()
    assert lake.get("real/sub/f") == b"x"


@pytest.mark.parametrize("size", [10, 20 << 20])
@pytest.mark.parametrize("mode", ["wb", "ab"])
@pytest.mark.parametrize("lake", ["adls"], indirect=True)
def test_traps_3_and_19_a_dfs_file_takes_writes_and_keeps_its_acl(lakegate, lake, mode, size):
    acl = "user::rw-,user:alice:r--,group::---,mask::r--,other::---"
    file = lake.server.datalake_client().get_file_client("raw", "f")
    file.upload_data(b"old", overwrite=True)
    file.set_access_control(acl=acl)
    with lakegate.mount() as point, (point / lake.path("f")).open(mode) as opened:
        opened.write(b"n" * size)
    assert lake.get("f") == b"old" * (mode == "ab") + b"n" * size
    assert file.get_access_control()["acl"] == acl
    assert [entry.name for entry in lake.folder.iterdir()] == ["f"]


@pytest.mark.parametrize(
    "url", ["abfss://raw@acct.dfs.core.chinacloudapi.cn/a%20b", "https://acct.z12.blob.storage.azure.net/raw/a b/"]
)
@pytest.mark.parametrize("lake", ["adls"], indirect=True)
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
