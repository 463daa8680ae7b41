"""Parameter files, as Informatica and Windows write them."""

import json
import subprocess

import pytest

from harness.jobs import status_of

SPEC = {"source": "./in.csv", "steps": [{"expression": {"x": "$$v"}}], "target": "./out.csv"}


def check(lakegate, content, status=0, **top):
    """The value that check shows for v, or its message."""
    (lakegate.folder / "in.csv").write_text("a\n1\n")
    (lakegate.folder / "p.txt").write_bytes(content.encode() if isinstance(content, str) else content)
    done = lakegate.run("check", lakegate.write_spec(SPEC | {"parameter_file": "p.txt"} | top), status=status)
    return done.stderr if status else done.stdout.lower().partition("parameter  v = ")[2].splitlines()[0]


@pytest.mark.parametrize(
    "content",
    [
        "v=x=1",
        "$v=x=1\n",
        "$V$=x=1\n",
        "\ufeff#USE_SECTIONS\r\n[GLOBAL]\r\n  $$v = x=1 \t\r\n\r\n",
        "[Global]\r$$v\u00a0=\u00a0x=1\r",
        "Settings for May\n#$$v=no\n====\nm.$$v=no\n$$v=x=1\n$$v=no\n",
    ],
)
def test_spellings_blanks_crlf_a_bom_and_comments_do_no_harm(lakegate, content):
    assert check(lakegate, content) == "x=1"


@pytest.mark.parametrize("heading", ["[P].[F].[spec]", "[P].[SPEC]", "[spec]", "[F.WF:w.ST:spec]"])
def test_the_section_whose_last_part_is_the_mappings_name_beats_global(lakegate, heading):
    content = f"#USE_SECTIONS\n[spec].[other]\nv=other\n[Global]\nv=global\n{heading}\nv=ours\n"
    assert check(lakegate, content) == "ours"
    assert check(lakegate, content, name="unlisted") == "global"


@pytest.mark.parametrize("blank", ["", "<null>"])
def test_a_blank_value_gives_way_to_the_default_and_is_otherwise_empty(lakegate, blank):
    assert check(lakegate, f"$$v={blank}\n", parameters={"v": "default"}) == "default"
    assert check(lakegate, f"$$v={blank}\n") == ""


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a=1\n$$v 1\n", "p.txt:2: this line has no ="),
        ("v: 1\n", "p.txt:1: no line of this parameter file has the form name=value"),
        ("[Global\nv=1\n", "p.txt:1: a heading must end with ]"),
        ("v=1\r\n[P].[spec]\r\nv=2\r\n", "p.txt:2: Informatica would ignore [P].[spec]"),
        ("#USE_SECTIONS\n[A].[spec]\nv=1\n[B].[spec]\nv=2\n", "p.txt:4: both [B].[spec] and, on line 2, [A].[spec]"),
        ("v=1\n".encode("utf-16"), "p.txt:1: this is not UTF-8"),
        ("a=1\nv=é\n".encode("cp1252"), "p.txt:2: this is not UTF-8"),
        pytest.param("v=1\n" + "#" * 2**24, "past the limit of 16 MiB", id="large"),
    ],
)
def test_a_file_that_could_be_misread_is_refused(lakegate, content, message):
    assert message in check(lakegate, content, status=2)


def test_one_semicolon_ending_a_path_is_dropped_and_no_other(lakegate):
    (lakegate.folder / "in.csv").write_text("a,b\n1,2\n")
    (lakegate.folder / "p.txt").write_text("$in=./in.csv;\n$$dir=/x;;\n$$sep=;\n")
    target = {"path": "./out.csv", "override": {"directory": "$$dir"}, "delimiter": "$$sep"}
    lakegate.run_spec({"source": "$in$", "target": target}, "--param-file", "p.txt")
    assert (lakegate.folder / "x;/out.csv").read_text() == "a;b\n1;2\n"


def test_a_parameter_file_may_be_in_a_lake_and_the_option_replaces_the_key(lakegate, lake):
    (lakegate.folder / "in.csv").write_text("a\n1\n")
    lake.put("conf/dev.txt", "v=dev\n")
    lake.put("conf/prod.txt", "v=prod\n")
    spec = lakegate.write_spec(SPEC | {"parameters": {"env": "dev"}, "parameter_file": lake.path("conf/$env$.txt")})
    assert "dev" in lakegate.run("preview", spec).stdout
    assert "prod" in lakegate.run("preview", spec, "--param-file", lake.path("conf/prod.txt")).stdout


def test_a_missing_parameter_file_is_named(lakegate):
    assert "gone.txt" in check(lakegate, "", status=1, parameter_file="gone.txt")
    assert "gone.txt" in lakegate.run("check", "spec.yaml", "--param-file", "gone.txt", status=2).stderr


def test_the_status_lists_only_the_files_parameters_that_the_spec_uses(lakegate):
    check(lakegate, "v=1\n$DBPassword=hush\n")
    assert json.loads(lakegate.run("run", "spec.yaml", "--json").stdout)["parameters"] == {"v": "1"}


@pytest.mark.parametrize("lake", ["local"], indirect=True)
def test_a_dropped_spec_finds_its_file_in_control_and_nowhere_else(lakegate, lake):
    lake.put("in.csv", "a\n1\n")
    outside = [lakegate.state_dir / "out.txt", lakegate.folder / "out.txt"]
    with lakegate.mount() as point:
        control = point / "control"
        for file in [control / "p.txt", *outside]:
            file.write_text(f"v={file.stem}\n")

        def drop(path):
            spec = {"parameter_file": path, "source": lake.path("in.csv"), "target": lake.path("$$v.csv")}
            (control / "job.json").write_text(json.dumps(spec))
            subprocess.run(["cat", control / "jobs/job/latest/wait"], capture_output=True)
            return status_of(control / "jobs/job/latest")["state"]

        assert drop("p.txt") == "succeeded"
        for path in ["out.txt", "../out.txt", "./../out.txt", "..", str(outside[1]), "lake/../out.txt"]:
            assert drop(path) == "failed", path
    assert lake.list() == ["in.csv", "p.csv"]
