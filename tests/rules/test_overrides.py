"""Paths and overrides, judged by where the file lands."""

import pytest


@pytest.fixture
def write_to(lakegate):
    (lakegate.folder / "in.csv").write_text("a\n1\n")

    def write(path, status=0, **override):
        return lakegate.run_spec({"source": "./in.csv", "target": {"path": path, "override": override}}, status=status)

    return write


def files_in(root):
    return [str(file.relative_to(root)) for file in root.rglob("*.csv")]


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ({}, "raw/in/a.csv"),
        ({"filesystem": "gold"}, "gold/in/a.csv"),
        ({"directory": "x/y"}, "raw/x/y/a.csv"),
        ({"directory": "/x/y"}, "raw/in/x/y/a.csv"),
        ({"directory": "/x//y/"}, "raw/in/x/y/a.csv"),
        ({"file": "b.csv"}, "raw/in/b.csv"),
        ({"filesystem": "gold", "directory": "x", "file": "b.csv"}, "gold/x/b.csv"),
    ],
)
def test_each_override_replaces_only_its_own_part(lakegate, lakesim, write_to, override, expected):
    for filesystem in ("raw", "gold"):
        (lakesim.root / filesystem).mkdir()
    lakegate.configure(lake=lakesim.connection())
    write_to("lake/raw/in/a.csv", **override)
    assert files_in(lakesim.root) == [expected]


def test_an_absolute_directory_starts_at_the_filesystem_whatever_the_root(lakegate, lakesim, write_to):
    (lakesim.root / "raw/landing").mkdir(parents=True)
    lakegate.configure(lake=lakesim.connection() | {"root": "raw/landing"})
    write_to("lake/in/a.csv", directory="landing/x")
    assert "outside raw/landing" in write_to("lake/in/a.csv", status=2, directory="x").stderr
    assert "outside raw/landing" in write_to("lake/in/a.csv", status=2, filesystem="gold").stderr
    assert files_in(lakesim.root) == ["raw/landing/x/a.csv"]


@pytest.mark.parametrize(
    ("path", "override", "expected"),
    [
        ("Sales/Main/Files/a.csv", {}, "Sales/Main.Lakehouse/Files/a.csv"),
        ("Sales/Main.Lakehouse/Files/a.csv", {"workspace": "HR", "lakehouse": "Gold"}, "HR/Gold.Lakehouse/Files/a.csv"),
        ("Sales/Main/Files/in/a.csv", {"directory": "Files/x"}, "Sales/Main.Lakehouse/Files/x/a.csv"),
    ],
)
def test_onelake_overrides_and_a_lakehouse_without_its_suffix(lakegate, onelake, write_to, path, override, expected):
    for item in ("Sales/Main.Lakehouse", "HR/Gold.Lakehouse"):
        (onelake.root / item / "Files").mkdir(parents=True)
    lakegate.configure(fabric=onelake.connection())
    write_to(f"fabric/{path}", **override)
    assert files_in(onelake.root) == [expected]


def test_on_a_local_connection_an_absolute_directory_starts_at_the_root(lakegate, tmp_path, write_to):
    (tmp_path / "root").mkdir()
    lakegate.configure(files={"type": "local", "root": str(tmp_path / "root")})
    write_to("files/in/a.csv", directory="x/y")
    assert files_in(tmp_path / "root") == ["x/y/a.csv"]


@pytest.mark.parametrize(
    ("path", "override", "message"),
    [
        ("fabric/Sales/Main/Files/a.csv", {"directory": "/../x"}, 'holds ".."'),
        ("fabric/Sales/Main/Files/../a.csv", {}, 'holds ".."'),
        ("fabric/Sales/Main/Files/a.csv", {"file": "x/b.csv"}, "put folders in the directory override"),
        ("fabric/Sales/Main/Files/a.csv", {"file": ".."}, "is not a name"),
        ("fabric/Sales/Main/Files/a.csv", {"directory": "x/y"}, "did you mean Files/x/y/a.csv?"),
        ("fabric/Sales/Main/files/a.csv", {}, "did you mean Files/a.csv?"),
        ("fabric/Sales/Main/Files/a.csv", {"filesystem": "gold"}, "no filesystem to override"),
        ("fabrik/Sales/Main/Files/a.csv", {}, "did you mean fabric?"),
        ("a.csv", {}, "write ./a.csv"),
    ],
)
def test_a_wrong_path_is_refused_before_any_request(lakegate, onelake, write_to, path, override, message):
    lakegate.configure(fabric=onelake.connection())
    assert message in write_to(path, status=2, **override).stderr
    assert onelake.stats()["requests"] == 0
