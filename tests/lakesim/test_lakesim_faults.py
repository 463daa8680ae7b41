"""lakesim's faults, refusals and open points, seen through the Azure SDK over TLS."""

import random

import pytest
from azure.core import MatchConditions
from azure.core.exceptions import AzureError, HttpResponseError
from azure.storage.blob import LinearRetry

from harness.lakesim import OPEN_POINTS, Lakesim


@pytest.fixture
def sim(tmp_path):
    with Lakesim(tmp_path, tls=True) as server:
        for name in ("f", "d/x", "e/x"):
            (tmp_path / "raw" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "raw" / name).write_text("0123456789")
        yield server


def blob(sim, name="f", **options):
    return sim.blob_client(**options).get_blob_client("raw", name)


def file(sim, name="f"):
    return sim.datalake_client().get_file_client("raw", name)


def refusal(action, *arguments, **options):
    try:
        action(*arguments, **options)
    except HttpResponseError as error:
        return error.status_code, error.response.headers["x-ms-error-code"]
    return None


def test_the_sdk_moves_the_right_bytes_through_faults(sim):
    data = random.Random(1).randbytes(600_000)
    retry = LinearRetry(backoff=0, random_jitter_range=0, retry_total=20, retry_read=20, retry_status=20)
    sizes = dict.fromkeys(["max_block_size", "max_single_put_size", "max_single_get_size", "max_chunk_get_size"], 20000)
    client = blob(sim, "big", retry_policy=retry, **sizes)
    sim.set(fault_rate=0.2, fault_seed=1)
    client.upload_blob(data, overwrite=True)
    assert client.download_blob().readall() == data == (sim.root / "raw/big").read_bytes()
    assert set(sim.stats()["faults"]) == {"throttle", "error", "cut", "void"}


def test_a_seed_repeats_its_faults(sim):
    client = blob(sim)

    def outcomes(seed):
        sim.set(fault_rate=0.5, faults=["throttle", "error"], fault_seed=seed)
        return [refusal(client.get_blob_properties) for _ in range(12)]

    assert outcomes(1) == outcomes(1) != outcomes(2)


@pytest.mark.parametrize("fault", ["throttle", "error", "cut", "void", "stall", "corrupt"])
def test_only_a_lost_reply_leaves_the_work_done(sim, fault):
    sim.set(stall_time="10ms")
    sim.fail_next(fault, "put_blob", after=1)
    client = blob(sim)
    client.upload_blob(b"spared", overwrite=True)
    with pytest.raises(AzureError):
        client.upload_blob(b"hit", overwrite=True, validate_content=True)
    assert client.download_blob().readall() == (b"hit" if fault == "void" else b"spared")
    assert sim.stats()["faults"] == {fault: 1}


def test_a_spurious_missing_parent_passes(sim):
    sim.fail_next("parent_not_found", "rename")
    assert refusal(file(sim).rename_file, "raw/g") == (404, "RenameDestinationParentPathNotFound")
    assert refusal(file(sim).rename_file, "raw/g") is None


@pytest.mark.parametrize("how", ["refuse", "hang"])
def test_a_server_that_is_down_comes_back(sim, how):
    sim.set(down=how)
    with pytest.raises(AzureError):
        blob(sim, read_timeout=0.2).get_blob_properties()
    sim.set(down=None)
    assert blob(sim).get_blob_properties().size == 10


@pytest.mark.parametrize(
    ("switch", "expected"),
    [
        ({"refuse": "role"}, (403, "AuthorizationPermissionMismatch")),
        ({"refuse": "firewall"}, (403, "AuthorizationFailure")),
        ({"refuse": "paused"}, (403, "AccountIsDisabled")),
        ({"refuse": "wrong_tenant"}, (401, "InvalidAuthenticationInfo")),
        ({"clock_skew": "-20m"}, (403, "AuthenticationFailed")),
    ],
)
def test_refusals(sim, switch, expected):
    sim.set(**switch)
    assert refusal(blob(sim).download_blob) == expected


def paths(sim, **options):
    return sim.datalake_client().get_file_system_client("raw").get_paths(**options)


def etag_survives_rename(sim):
    return file(sim).get_file_properties().etag == file(sim).rename_file("raw/g").get_file_properties().etag


def listing_holds_strings(sim):
    bodies = []
    client = sim.datalake_client(raw_response_hook=lambda reply: bodies.append(reply.http_response.text()))
    list(client.get_file_system_client("raw").get_paths())
    return '"contentLength":"10"' in bodies[0]


def staged_name_is_listed(sim):
    blob(sim, "new").stage_block("a", b"x")
    return "new" in [path.name for path in paths(sim)]


PROBES = {
    "rename_changes_etag": (etag_survives_rename, True, False),
    "rename_exists_412": (
        lambda sim: refusal(file(sim).rename_file, "raw/d/x", match_condition=MatchConditions.IfMissing)[0],
        409,
        412,
    ),
    "nonempty_already_exists": (
        lambda sim: refusal(sim.datalake_client().get_directory_client("raw", "d").rename_directory, "raw/e")[1],
        "DirectoryNotEmpty",
        "PathAlreadyExists",
    ),
    "head_blob_not_found": (lambda sim: refusal(file(sim, "no").get_access_control)[1], "PathNotFound", "BlobNotFound"),
    "blocks_refused_over_any_file": (
        lambda sim: refusal(blob(sim).stage_block, "a", b"x"),
        None,
        (409, "BlobOperationNotSupported"),
    ),
    "empty_pages": (
        lambda sim: [len(list(page)) for page in paths(sim, max_results=3).by_page()],
        [3, 2],
        [0, 3, 0, 2],
    ),
    "native_json_types": (listing_holds_strings, True, False),
    "append_flush_refused": (
        lambda sim: refusal(file(sim).append_data, b"x", 10, flush=True),
        None,
        (400, "InvalidQueryParameterValue"),
    ),
    "staged_names_listed": (staged_name_is_listed, False, True),
}


@pytest.mark.parametrize("on", [False, True])
@pytest.mark.parametrize("point", OPEN_POINTS)
def test_an_open_point_goes_both_ways(sim, point, on):
    probe, *expected = PROBES[point]
    sim.set(**{point: on})
    assert probe(sim) == expected[on]


def test_a_flat_account_has_only_prefixes_and_markers(tmp_path):
    with Lakesim(tmp_path, "flat") as sim:
        container = sim.blob_client().create_container("raw")
        container.upload_blob("a/b/c", b"x")
        container.upload_blob("m", b"", metadata={"hdi_isfolder": "true"})
        assert not container.get_account_information()["is_hns_enabled"]
        assert [entry.name for entry in container.list_blobs()] == ["a/b/c", "m"]
        assert [entry.name for entry in container.walk_blobs()] == ["a/", "m"]
        assert not blob(sim, "a").exists()
        assert refusal(file(sim).create_file) == (400, "HierarchicalNamespaceNotEnabled")
        container.delete_blob("a/b/c")
        assert [path.name for path in (tmp_path / "raw").iterdir()] == ["m"]
