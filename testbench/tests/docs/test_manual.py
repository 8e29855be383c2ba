"""What the manual names must exist."""

import re

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def links_in(page):
    prose = re.sub(r"`[^`]*`", "", page.read_text().replace("```", "`"))
    return [link.partition("#")[::2] for link in re.findall(r"\]\((?!https?:)(\S+?)\)", prose)]


def anchors_in(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in links_in(page):
        target = page.parent / (file or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors_in(target)


def test_the_readme_links_every_page():
    assert set(PAGES[1:]) <= {ROOT / file for file, _ in links_in(PAGES[0])}


@each_page
def test_paths_in_the_tree_exist(page):
    folders = "rtl|tlm|firmware|waveforms|testbench|docs"
    paths = re.findall(rf"(?<![\w/.-])(?:{folders})/[\w/.*-]*[\w*]", page.read_text())
    assert [path for path in paths if not any(ROOT.glob(path))] == []


@each_page
def test_commands_use_options_that_exist(heddle, page):
    text = page.read_text().replace("\\\n", " ")
    for command, rest in re.findall(r"\bheddle (verify alu|[a-z]+)( [^`|#\n]*)", text):
        if options := re.findall(r"(?<= )--[a-z-]+", rest.partition(" -- ")[0]):
            known = re.findall(r"--[a-z-]+", heddle(*command.split(), "--help").stdout)
            assert set(options) <= set(known), command + rest
