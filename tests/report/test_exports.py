import io
import re
import shlex
import zipfile

import pandas as pd
import pytest

import tccast
from tccast.cli.main import main
from tccast.report.exports import table_bytes
from tccast.report.repeating import command_line, python_snippet
from tests.builders import seasonal_values

HOSTILE = "=1+1 <script>alert(1)</script> | $5 & 10%"


@pytest.fixture
def run(tmp_path):
    first, second = seasonal_values(2, 120)
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=120), HOSTILE: first, "plain": second})
    frame.to_csv(tmp_path / "my shop.csv", index=False)
    options = {"target": [HOSTILE, "plain"], "horizon": 5, "origins": 4, "name": HOSTILE}
    return tccast.compare(tmp_path / "my shop.csv", "linear@a_b", settings={"linear@a_b": {"penalty": 0.5}}, **options)


def exported(run, path, *flags):
    assert main(["export", run.id, "--out", str(path), *flags]) == 0
    return path


def test_parquet_holds_the_long_table_and_the_scores_follow_from_it(run, tmp_path):
    table = pd.read_parquet(exported(run, tmp_path / "forecasts.parquet"))
    scores = pd.read_parquet(exported(run, tmp_path / "scores.parquet", "--scores")).set_index("model")
    errors = (table["y"] - table["forecast"]).abs().groupby(table["model"]).mean()
    assert errors.to_dict() == pytest.approx(scores["mae"].to_dict())


def test_no_name_becomes_a_formula_in_csv_or_excel(run, tmp_path):
    assert set(pd.read_csv(exported(run, tmp_path / "f.csv"))["unique_id"]) == {f"'{HOSTILE}", "plain"}
    sheets = pd.read_excel(exported(run, tmp_path / "f.xlsx"), sheet_name=None, engine="calamine")
    assert set(sheets["forecasts"]["unique_id"]) == {HOSTILE, "plain"}
    assert sheets["about"].iloc[0, 0] == HOSTILE


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_text_of_any_dtype_is_written_as_text(dtype):
    names = ["=1+1", "{=1+1}", "+1", "@x", "http://example.org"]
    table = pd.DataFrame({"{=2+2}": pd.Series([*names, None], dtype=dtype), "y": -1.5})
    assert table_bytes(table, ".csv").decode().split() == [
        "'{=2+2},y",
        *(f"'{name},-1.5" for name in names[:4]),
        "http://example.org,-1.5",
        ",-1.5",
    ]
    book = table_bytes(table, ".xlsx")
    sheet = zipfile.ZipFile(io.BytesIO(book)).read("xl/worksheets/sheet1.xml").decode()
    assert re.findall(r'<c r="A(\d)"[^>]* t="s">', sheet) == list(
        "123456"
    )  # shared strings; a formula has no such type
    assert pd.read_excel(io.BytesIO(book), engine="calamine")["{=2+2}"].dropna().tolist() == names


def test_markdown_and_latex_escape_their_own_marks(run, tmp_path):
    assert "| Linear (a\\_b) |" in exported(run, tmp_path / "t.md").read_text(encoding="utf-8")
    latex = exported(run, tmp_path / "t.tex").read_text(encoding="utf-8")
    assert "Linear (a\\_b) &" in latex
    assert latex.count("%") == latex.count("\\%") > 0


def test_the_report_keeps_names_as_text(run, tmp_path):
    page = exported(run, tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<script>alert(1)" not in page
    assert "<h1>=1+1 &lt;script&gt;" in page


def test_a_zip_opens_whole_in_another_workspace_and_feeds_no_cache(run, tmp_path, monkeypatch):
    bundle, table, forecasts = exported(run, tmp_path / "run.zip"), run.table(), run.backtests()
    monkeypatch.setenv("TCCAST_HOME", str(tmp_path / "elsewhere"))
    opened = tccast.Run.from_zip(bundle)
    assert opened.table().equals(table)
    assert opened.backtests().equals(forecasts)
    assert tccast.compare(opened.results().dataset, "seasonal_naive", horizon=5, origins=4).job.runner.log.exists()


def test_a_zip_entry_cannot_leave_the_workspace(run, tmp_path):
    with zipfile.ZipFile(bundle := exported(run, tmp_path / "run.zip"), "a") as archive:
        archive.writestr("../../../escaped.txt", "out")
        archive.writestr("results/../../../../escaped.txt", "out")
    assert tccast.Run.from_zip(bundle).status == "done"
    assert not list(tmp_path.rglob("escaped.txt"))


def test_another_kind_of_file_is_refused_as_a_zip():
    with pytest.raises(tccast.InputError, match="not a whole tccast run"):
        tccast.Run.from_zip(io.BytesIO(b"date,y"))
    assert tccast.Run.all() == []


def test_a_zip_that_is_damaged_anywhere_is_refused_or_opens_whole(run, tmp_path):
    whole, table, refused = exported(run, tmp_path / "run.zip").read_bytes(), run.table(), 0
    for position in range(0, len(whole), len(whole) // 150):
        damaged = bytearray(whole)
        damaged[position] ^= 0x10
        try:
            assert tccast.Run.from_zip(io.BytesIO(damaged)).table().equals(table)
        except tccast.InputError as error:
            refused += "damaged" in str(error)
    assert refused > 140
    assert all(one.status == "done" for one in tccast.Run.all())


def test_the_command_line_and_the_snippet_repeat_the_run(run):
    assert main(shlex.split(command_line(run.results().spec.recipe))[1:]) == 0
    exec(python_snippet(run.results().spec.recipe), {})
    runs = tccast.Run.all()
    assert len(runs) == 3
    assert all(one.table().equals(run.table()) and one.results().spec.title == HOSTILE for one in runs)


@pytest.mark.parametrize(("name", "message"), [("run.pdf", "must end in"), ("absent/run.csv", "does not exist")])
def test_a_file_that_cannot_be_written_gets_a_clear_error(run, tmp_path, name, message):
    with pytest.raises(tccast.InputError, match=message):
        run.export(tmp_path / name)
