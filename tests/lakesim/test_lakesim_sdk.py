"""Microsoft's SDKs against lakesim, in both modes, judged from the backing folder."""

import hashlib
import random
from types import SimpleNamespace

import pytest
from azure.core import MatchConditions
from azure.core.exceptions import HttpResponseError
from azure.storage.blob import BlobBlock, BlobPrefix, ContentSettings

ODD_NAMES = ["r&d #1/sales 100%.csv", "a+b=c;d?e/%zz 'q' \"<x>\".txt", "größe/数据 🙂.csv"]
DATA = random.Random(1).randbytes(300_000)


@pytest.fixture(params=["lakesim", "onelake"])
def place(request):
    """A writable folder: `base` in the filesystem, `folder` on disk."""
    sim = request.getfixturevalue(request.param)
    filesystem, base = ("Sales & co", "Main.Lakehouse/Files/") if sim.mode == "onelake" else ("raw", "in/")
    folder = sim.root / filesystem / base
    folder.mkdir(parents=True)
    dfs = sim.datalake_client().get_file_system_client(filesystem)
    blobs = sim.blob_client(max_single_put_size=100_000, max_block_size=16_384).get_container_client(filesystem)
    return SimpleNamespace(
        sim=sim,
        base=base,
        folder=folder,
        dfs=dfs,
        blobs=blobs,
        file=lambda name: dfs.get_file_client(base + name),
        directory=lambda name: dfs.get_directory_client(base + name),
        blob=lambda name: blobs.get_blob_client(base + name),
        target=lambda name: f"{filesystem}/{base}{name}",
    )


def refusal(call, *arguments, **options):
    with pytest.raises(HttpResponseError) as caught:
        call(*arguments, **options)
    return caught.value.status_code, caught.value.response.headers["x-ms-error-code"]


def seed(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


@pytest.mark.parametrize("name", ODD_NAMES)
def test_an_odd_name_is_uploaded_listed_renamed_and_deleted(place, name):
    place.file(name).upload_data(DATA, overwrite=True, chunk_size=16_384, max_concurrency=4)
    assert (place.folder / name).read_bytes() == DATA
    assert place.file(name).download_file().readall() == DATA
    assert [path.name for path in place.dfs.get_paths(place.base) if not path.is_directory] == [place.base + name]
    assert [blob.name for blob in place.blobs.list_blobs(place.base) if blob.size] == [place.base + name]

    place.file(name).rename_file(place.target("moved 100% #2"))
    assert not (place.folder / name).exists()
    assert (place.folder / "moved 100% #2").read_bytes() == DATA
    place.file("moved 100% #2").delete_file()
    assert not (place.folder / "moved 100% #2").exists()


@pytest.mark.parametrize("size", [0, 1000, len(DATA)])
def test_a_blob_goes_up_whole_or_in_blocks(place, size):
    blob = place.blob(ODD_NAMES[0])
    blob.upload_blob(DATA[:size], metadata={"i0": "a", "i_": "b"}, max_concurrency=4, validate_content=True)
    assert (place.folder / ODD_NAMES[0]).read_bytes() == DATA[:size]
    assert blob.download_blob(validate_content=True).readall() == DATA[:size]
    assert blob.get_blob_properties().metadata == {"i0": "a", "i_": "b"}
    assert refusal(blob.upload_blob, DATA[:size]) == (409, "BlobAlreadyExists")
    blob.delete_blob()
    assert refusal(blob.get_blob_properties) == (404, "BlobNotFound")


def test_appends_are_invisible_until_flushed_and_must_leave_no_gap(place):
    file = place.file("log")
    created = file.create_file()["etag"]
    file.append_data(b"def", 3)
    assert refusal(file.flush_data, 6) == (400, "InvalidFlushPosition")
    file.append_data(b"xxx", 0)
    file.append_data(b"abc", 0)
    assert ((place.folder / "log").read_bytes(), file.get_file_properties().etag) == (b"", created)
    assert file.flush_data(6)["etag"] == file.get_file_properties().etag != created

    file.append_data(b"g", 6)
    file.append_data(b"h", 7)
    file.flush_data(7, retain_uncommitted_data=True)
    file.append_data(b"lost", 9)
    file.append_data(b"i", 8, flush=True)
    assert refusal(file.flush_data, 13) == (400, "InvalidFlushPosition")
    assert (place.folder / "log").read_bytes() == b"abcdefghi"


@pytest.mark.parametrize("order", ["01234567", "01243567", "76543210", "012345", "012345670", "01234576"])
def test_blocks_are_joined_in_the_order_of_the_list(place, order):
    blocks = {str(n): DATA[n * 9000 : n * 9000 + (5000 if n < 7 else 123)] for n in range(8)}
    for name, content in blocks.items():
        place.blob("b").stage_block(name, content)
    assert not (place.folder / "b").exists()
    place.blob("b").commit_block_list([BlobBlock(name) for name in order])
    assert (place.folder / "b").read_bytes() == b"".join(blocks[name] for name in order)


def test_random_block_lists_match_a_model(lakesim):
    blob = lakesim.blob_client().create_container("raw").get_blob_client("b")
    chance, committed = random.Random(2), {}
    for _ in range(40):
        known = dict(committed)
        for name in chance.choices("abcdefghijkl", k=10):
            known[name] = chance.randbytes(chance.choice([1, 100, 100, 5000]))
            blob.stage_block(name, known[name])
        order = chance.choices(sorted(known), k=chance.randrange(14))
        blob.commit_block_list(order)
        committed = {name: known[name] for name in order}
        assert (lakesim.root / "raw/b").read_bytes() == b"".join(known[name] for name in order)


def test_committed_blocks_can_be_used_again(place):
    blob = place.blob("b")
    for name in "ab":
        blob.stage_block(name, name * 3)
    blob.commit_block_list(["a", "b"])
    blob.stage_block("c", b"c")
    assert [[(b.id, b.size) for b in kind] for kind in blob.get_block_list("all")] == [[("a", 3), ("b", 3)], [("c", 1)]]
    assert refusal(blob.stage_block, "longer", b"x") == (400, "InvalidBlobOrBlock")
    assert refusal(blob.commit_block_list, ["a", "z"]) == (400, "InvalidBlockList")
    blob.commit_block_list(["b", "c", "a"])
    assert (place.folder / "b").read_bytes() == b"bbbcaaa"


def test_one_version_is_written_by_one_api(place):
    place.blob("f").upload_blob(b"blob")
    assert refusal(place.file("f").append_data, b"x", 4) == (409, "InvalidAppendOperation")
    assert refusal(place.file("f").flush_data, 4) == (409, "InvalidFlushOperation")
    place.file("f").upload_data(b"dfs", overwrite=True)
    assert refusal(place.blob("f").stage_block, "a", b"x") == (409, "BlobOperationNotSupported")
    assert refusal(place.blob("f").commit_block_list, []) == (409, "BlobOperationNotSupported")
    place.blob("f").upload_blob(b"again", overwrite=True)
    assert (place.folder / "f").read_bytes() == b"again"


def test_conditions_guard_reads_writes_and_deletes(place):
    blob = place.blob("f")
    stale = {"etag": blob.upload_blob(b"one")["etag"], "match_condition": MatchConditions.IfNotModified}
    current = blob.upload_blob(b"two", overwrite=True, **stale)["etag"]
    failed = (412, "ConditionNotMet")
    assert refusal(blob.download_blob, **stale) == failed
    assert refusal(blob.upload_blob, b"x", overwrite=True, **stale) == failed
    assert refusal(blob.upload_blob, DATA, overwrite=True, **stale) == failed
    assert refusal(place.file("f").create_file, **stale) == failed
    assert refusal(place.file("f").delete_file, **stale) == failed
    assert refusal(blob.download_blob, etag=current, match_condition=MatchConditions.IfModified)[0] == 304
    assert refusal(place.file("f").create_file, match_condition=MatchConditions.IfMissing) == (409, "PathAlreadyExists")
    assert (place.folder / "f").read_bytes() == b"two"


def test_a_file_rewritten_in_the_folder_is_a_new_version(place):
    blob = place.blob("f")
    etags = {blob.upload_blob(b"one", metadata={"a": "b"})["etag"]}
    (place.folder / "f").write_bytes(b"two")
    properties = blob.get_blob_properties()
    assert properties.etag not in etags
    assert (properties.metadata, properties.content_settings.content_md5) == ({}, None)
    assert blob.download_blob(offset=1, length=99).readall() == b"wo"


def test_a_directory_keeps_its_etag_when_children_come(place):
    etag = place.directory("d").create_directory()["etag"]
    place.blob("d/f").upload_blob(b"x")
    properties = place.blob("d").get_blob_properties()
    assert (properties.etag, properties.metadata) == (etag, {"hdi_isfolder": "true"})


@pytest.mark.parametrize("page_size", [1, 2, 5000])
def test_listings_page_in_order(place, page_size):
    seed(place.folder, "B", "a/x/1", "a/y", "a.txt", "c")
    place.sim.set(page_size=page_size)

    def names(entries):
        return [entry.name.removeprefix(place.base) for entry in entries]

    everything = ["B", "a", "a/x", "a/x/1", "a/y", "a.txt", "c"]
    assert names(place.dfs.get_paths(place.base)) == everything
    assert names(place.blobs.list_blobs(place.base)) == everything
    assert names(place.dfs.get_paths(place.base, recursive=False)) == ["B", "a", "a.txt", "c"]
    level = place.blobs.walk_blobs(place.base + "a")
    assert [(e.name, isinstance(e, BlobPrefix)) for e in level] == [
        (place.base + "a/", True),
        (place.base + "a.txt", False),
    ]
    assert place.sim.stats()["operations"]["list_paths"] == -(-7 // page_size) - (-4 // page_size)
    assert names(place.blobs.list_blobs(place.base + "missing/")) == []
    assert refusal(list, place.dfs.get_paths(place.base + "missing")) == (404, "PathNotFound")


def test_a_large_folder_is_listed_afresh_after_a_change(place):
    seed(place.folder, *map(str, range(1100)))
    place.sim.set(page_size=400)
    assert len(list(place.blobs.list_blob_names(name_starts_with=place.base))) == 1100
    seed(place.folder, "new")
    assert len(set(place.blobs.list_blob_names(name_starts_with=place.base))) == 1101


def test_renames_replace_or_refuse(place):
    seed(place.folder, "d/f", "full/f", "one", "two")
    etag = place.file("one").get_file_properties().etag
    place.file("one").rename_file(place.target("two"))
    assert ((place.folder / "two").read_text(), place.file("two").get_file_properties().etag) == ("one", etag)

    rename = place.directory("d").rename_directory
    assert refusal(rename, place.target("full")) == (409, "DirectoryNotEmpty")
    assert refusal(rename, place.target("two")) == (409, "InvalidSourceOrDestinationResourceType")
    assert refusal(rename, place.target("d/inner")) == (409, "InvalidRenameSourcePath")
    assert refusal(rename, place.target("no/parent")) == (404, "RenameDestinationParentPathNotFound")
    stale = {"source_etag": etag, "source_match_condition": MatchConditions.IfNotModified}
    assert refusal(rename, place.target("e"), **stale) == (412, "SourceConditionNotMet")
    rename(place.target("e"))
    assert refusal(rename, place.target("e")) == (404, "SourcePathNotFound")
    assert (place.folder / "e/f").read_text() == "d/f"


def test_only_a_recursive_delete_removes_a_tree(place):
    seed(place.folder, "d/e/f")
    assert refusal(place.blob("d").delete_blob)[0] == 409
    assert refusal(place.file("d").delete_file) == (409, "DirectoryNotEmpty")
    assert refusal(place.file("d/e/f/g").create_file) == (409, "PathConflict")
    place.directory("d").delete_directory()
    assert list(place.folder.iterdir()) == []
    assert len(list(place.sim.root.iterdir())) == 1


def test_a_copy_has_the_content_and_properties_of_its_source(place):
    source, copy = place.blob(ODD_NAMES[0]), place.blob("copy")
    source.upload_blob(b"text", metadata={"k": "v"}, content_settings=ContentSettings("text/csv"))
    assert copy.start_copy_from_url(source.url)["copy_status"] == "success"
    [listed] = place.blobs.list_blobs(place.base + "copy", include=["metadata"])
    assert (listed.metadata, listed.content_settings.content_type) == ({"k": "v"}, "text/csv")
    assert listed.content_settings.content_md5 == hashlib.md5(b"text").digest()
    assert (place.folder / "copy").read_bytes() == b"text"
    assert refusal(copy.start_copy_from_url, source.url + "x") == (404, "CannotVerifyCopySource")


def test_metadata_is_shared_by_both_apis_and_survives_a_restart(place):
    created = place.file("f").create_file(metadata={"Owner": "a, b=c"})["etag"]
    place.sim.stop()
    place.sim.start()
    assert place.blob("f").get_blob_properties().metadata == {"Owner": "a, b=c"}
    assert place.blob("f").set_blob_metadata({"x": "y"})["etag"] != created
    assert refusal(place.blob("f").set_blob_metadata, {"1x": "y"}) == (400, "InvalidMetadata")
    assert refusal(place.blob("f").set_blob_metadata, {"x": "y" * 9000}) == (400, "MetadataTooLarge")
    assert place.file("f").get_file_properties().metadata == {"x": "y"}


def test_filesystems_are_created_listed_and_deleted(lakesim):
    service = lakesim.datalake_client()
    service.create_file_system("raw", metadata={"k": "v"})
    assert refusal(service.create_file_system, "raw") == (409, "ContainerAlreadyExists")
    assert refusal(service.create_file_system, "Not_valid") == (400, "InvalidResourceName")
    assert [(f.name, f.metadata) for f in service.list_file_systems(include_metadata=True)] == [("raw", {"k": "v"})]
    assert lakesim.blob_client().get_account_information()["is_hns_enabled"]
    service.delete_file_system("raw")
    assert refusal(service.get_file_system_client("raw").create_file, "f") == (404, "FilesystemNotFound")
    assert list(lakesim.root.iterdir()) == []


def test_acls_are_kept_inherited_and_reset_by_an_upload(lakesim):
    filesystem = lakesim.datalake_client().create_file_system("raw")
    directory = filesystem.create_directory("d", permissions="0777", umask="0077")
    etag = directory.get_directory_properties().etag
    assert directory.get_access_control()["permissions"] == "rwx------"
    entries = ["user::rwx", "user:ann:r--", "group::r-x", "mask::r-x", "other::---"]
    directory.set_access_control(owner="bob", acl=",".join(entries + ["default:" + entry for entry in entries]))
    access = directory.get_access_control()
    assert (access["owner"], access["permissions"], access["etag"]) == ("bob", "rwxr-x---+", etag)
    assert "user:ann:r--" in directory.create_file("f").get_access_control()["acl"]

    file = filesystem.create_file("top")
    file.set_access_control(permissions="rw-rw-rwT")
    assert file.get_access_control()["permissions"] == "rw-rw-rwT"
    assert refusal(file.set_access_control, acl="user::rwx") == (400, "InvalidHeaderValue")
    lakesim.blob_client().get_blob_client("raw", "top").upload_blob(b"x", overwrite=True)
    assert file.get_access_control()["permissions"] == "rw-r-----"


def test_a_wrong_key_is_refused(lakesim):
    service = lakesim.blob_client(credential={"account_name": "acct", "account_key": "d3Jvbmc="})
    assert refusal(service.create_container, "raw") == (403, "AuthenticationFailed")
    assert refusal(lakesim.blob_client(credential=None).create_container, "raw") == (401, "NoAuthenticationInformation")
    assert list(lakesim.root.iterdir()) == []
