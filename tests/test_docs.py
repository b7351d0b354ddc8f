"""The manual's examples work."""

import re
import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tccast.cli.arguments import build_parser
from tccast.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def commands(text):
    return [shlex.split(line, comments=True) for line in re.findall(r"^(?: {4})?tccast ([a-z].*)", text, re.M)]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from headings. A repeated one gets a number."""
    headings = re.findall(r"^#+ +(.*)", re.sub(r"\]\([^)]*\)", "]", prose(page)), re.M)
    counts = Counter(re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{repeat}" if repeat else name for name, count in counts.items() for repeat in range(count)}


def broken_links(page):
    def leads_somewhere(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    return [link for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)) if not leads_somewhere(link)]


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_a_pages_python_runs(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    done = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("command", commands("".join(blocks(ROOT / "docs/usage.md", "sh"))), ids=" ".join)
def test_the_usage_pages_commands_run(command):
    assert main(command) == 0


def test_every_other_command_is_one_that_tccast_takes():
    """These take minutes, or name a file of the reader's own."""
    found = [
        line for page in PAGES for line in blocks(page, "sh") + re.findall(r"^ {4}.*", page.read_text("utf-8"), re.M)
    ]
    parsed = [build_parser().parse_args(command).command for command in commands("\n".join(found))]
    assert {"compare", "study", "example", "prepare"} <= set(parsed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    assert broken_links(page) == []


def test_a_link_to_a_missing_file_or_heading_is_found(tmp_path):
    (tmp_path / "other.md").write_text("# The paper's `recipe`\n## Limits\n## Limits\n```sh\n# comment\n```\n")
    good = ["other.md", "other.md#the-papers-recipe", "other.md#limits-1", "#here"]
    bad = ["gone.md", "other.md#here", "other.md#comment", "other.md#limits-2", "#limits"]
    (page := tmp_path / "page.md").write_text("# Here\n" + " ".join(f"[text]({link})" for link in good + bad))
    assert broken_links(page) == bad


def test_an_entry_point_puts_the_documented_model_in_the_catalogue(tmp_path):
    usage = ROOT / "docs/usage.md"
    (tmp_path / "my_package.py").write_text(blocks(usage, "python")[-1].split("\nrun = ")[0])
    (metadata := tmp_path / "my_package-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: my_package\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(
        "[tccast.models]\n" + blocks(usage, "toml")[0].split("\n")[1].replace('"', "")
    )
    command = ["-m", "tccast", "compare", "pharmacy", "--models=seasonal_median", "--set=seasonal_median.seasons=4"]
    done = subprocess.run([sys.executable, *command], cwd=tmp_path, capture_output=True, text=True)
    assert re.search(r"seasonal_median +\d", done.stdout), done.stderr
