import ast
import json
import pickle
import re
import shlex
from pathlib import Path

import pytest

import tccast
from tccast.cli.arguments import build_parser
from tccast.cli.main import main
from tccast.core.errors import InputError
from tccast.core.options import RunOptions, TaskOptions
from tccast.core.remedies import label, mention, mentioned, worded
from tccast.data.options import ReadOptions
from tccast.workflows.forecasting import Questioned


@pytest.mark.parametrize(
    ("python", "shell", "screen"),
    [
        ("Check `header_row`.", "Check --header-row.", "Check “Header row”."),
        ("with `missing='n a'`", "with --missing 'n a'", "with “Marks for missing” set to 'n a'"),
        ("with `day_first=False`", "with --no-day-first", "with “Day first” set to no"),
        ("`lstm@wide.width` is odd", "lstm@wide.width is odd", "“Width” is odd"),
        ("Try `lstm.width=8`.", "Try --set lstm.width=8.", "Try “Width” set to 8."),
        ("Use TFT (`model='tft'`).", "Use TFT (tft).", "Use TFT."),
        ("Or go on with `force=True`.", "Or go on with --force.", "Or confirm that they are meant."),
    ],
)
def test_each_interface_has_its_own_wording(python, shell, screen):
    error = InputError(python)
    assert (str(error), error.worded("python")) == (python, python)
    assert (error.worded("shell"), error.worded("screen")) == (shell, screen)
    assert InputError(f"It failed. {error}").worded("screen") == f"It failed. {screen}"


def test_notes_of_older_runs_are_reworded():
    note = "Left 3 steps as gaps (--absent zero makes them zeros)."
    assert worded(note, "shell") == note
    assert worded(note, "python") == "Left 3 steps as gaps (`absent='zero'` makes them zeros)."
    assert worded("Left out columns that --past does not name", "screen").endswith("“Past only” does not name")


@pytest.mark.parametrize("name", ["--id", "(--id)", "`id`", "it's `time`"])
def test_the_users_own_text_stays(name):
    assert worded(f"The run's key is '{name}' (`id`).", "screen") == f"The run's key is '{name}' (“Series key”)."


@pytest.mark.parametrize("cell", ["", "yes", "-x", "it's", "a`b", '"\'"', "$5", "a\\b"])
def test_a_suggested_flag_gives_the_suggested_value(cell):
    flag = worded(mention("missing", cell), "shell")
    assert build_parser().parse_args(["inspect", "data.csv", *shlex.split(flag)]).missing == [cell]


def test_every_option_can_be_mentioned_and_has_a_label_of_its_own():
    names = [name for kind in (ReadOptions, TaskOptions, RunOptions) for name in kind.model_fields]
    assert mentioned(" ".join(map(mention, names))) == tuple(names)
    assert len(set(map(label, names))) == len(names)


@pytest.mark.parametrize("error", [InputError("Check `time`.", "id"), Questioned("It is far out.")])
def test_an_error_survives_pickling(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))


def test_no_text_below_the_interfaces_cites_a_flag():
    package = Path(tccast.__file__).parent
    for folder in ("data", "evaluation", "models", "workflows"):
        for path in (package / folder).rglob("*.py"):
            nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
            docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
            texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
            assert not [text for text in texts if re.search(r"(^|[ (])--[a-z]", text) and "pip " not in text], path


def test_the_shell_gets_flags_in_errors_and_in_json(tmp_path, capsys):
    path = tmp_path / "values.csv"
    path.write_text("y\n" + "\n".join(map(str, [3, 1, 4, 1, 5, 9, 2, 6])))
    assert main(["inspect", str(path), "--json"]) == 0
    assert any(note.endswith("(--time).") for note in json.loads(capsys.readouterr().out)["notes"])
    assert main(["inspect", str(path), "--header-row=-1"]) == 2
    assert "--header-row cannot be" in capsys.readouterr().err
