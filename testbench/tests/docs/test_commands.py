"""Runs the commands of each page in one shell. CONTRIBUTING.md says how a page marks them."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from conftest import BUILD, ROOT, SBATCH, unsanitized
from manual import PAGES, blocks_of, for_each

HERE = Path(__file__).parent
NOT_RUN = re.compile(r"# Not run by the tests: \w")
NEEDS_TOOLKIT = re.compile(r"\bnvcc\b|a\.out|script\.py|program\.cu")
GDB_PORT = "3333"
PEER = '#!/bin/sh\nexec heddle run --mode fast -- "build/workloads/$2"\n'


def can_run(block):
    needs = [block.marks["needs"]] if "needs" in block.marks else []
    needs += ["nvcc"] * bool(NEEDS_TOOLKIT.search(block.text))
    found = all(
        shutil.which(each) or (BUILD / each.removeprefix("build/")).exists() for each in needs
    )
    return found and "ci" not in block.marks and not NOT_RUN.match(block.text)


def as_shell(block):
    """The block with its fences, in as many lines, so that bash counts the page's lines."""
    if "file" in block.marks:
        return f"cat >{block.marks['file']} <<'```'\n{block.text}```"
    text = re.sub(r" +# status (\d+).*", r" && status=0 || status=$?; [ $status = \1 ]", block.text)
    if "quick" in block.marks:
        text = re.sub(r"( +#.*)?\n\Z", f" {block.marks['quick']}\n", text)
    # A command that fails before && would go unnoticed, were the status not passed on.
    text = re.sub(r"^([^#\n]* && (?!status=)[^#\n]*)", r"\1 || false ", text, flags=re.MULTILINE)
    return f'exec >"$LOGS/{block.line}" 2>&1\n{text}'


def script_of(blocks):
    script = """set -e; trap 'echo "failed at line $LINENO"' ERR; """
    for block in blocks:
        script += "\n" * (block.line - 1 - script.count("\n")) + as_shell(block)
    with socket.create_server(("127.0.0.1", 0)) as free:
        return script.replace(GDB_PORT, str(free.getsockname()[1])) + "\nwait\n"


def missing_line(shown, printed):
    """The first line that the manual shows, and that was not printed in its turn."""
    lines = (" ".join(line.split()) for line in printed.splitlines())
    for line in shown.splitlines():
        pattern = re.escape(" ".join(line.split())).replace(r"\.\.\.", ".*")
        pattern = re.sub(r"\b\d{5,}\b", r"\\d+", pattern)
        if not any(re.fullmatch(pattern, each) for each in lines):
            return line
    return None


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture(scope="session")
def belongings(tmp_path_factory):
    """What the manual takes its reader to have: a checkout, and a program of their own."""
    folder = tmp_path_factory.mktemp("reader")
    for name in ("firmware", "rtl", "testbench"):
        (folder / name).symlink_to(ROOT / name)
    (folder / "build").symlink_to(BUILD)
    (folder / "docs").mkdir()
    shutil.copy(ROOT / "firmware/examples/program.cu", folder)
    shutil.copy(HERE / "script.py", folder)
    write_script(folder / "run-gpgpu-sim", PEER)
    if shutil.which("nvcc"):
        subprocess.run(["nvcc", "program.cu"], cwd=folder, check=True)
    return folder


def run(blocks, folder, home):
    """Returns what each block of commands printed, by its line."""
    (home / "script").write_text(script_of(blocks))
    # Nobody is there to close a window. The tests of waveforms run the real GTKWave.
    (home / "gtkwave").symlink_to(shutil.which("true"))
    write_script(home / "sbatch", SBATCH)
    environment = os.environ | {
        "PATH": f"{home}:{BUILD / 'bin'}:{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(BUILD / "tests/cache"),
        "HOME": str(home),
        "LOGS": str(home),
        "EDITOR": "cat",
        "DISPLAY": "unused",
    }
    with subprocess.Popen(
        ["bash", home / "script"],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        start_new_session=True,
    ) as shell:
        try:
            shell.wait(timeout=600)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    logs = {int(log.name): log.read_text(errors="replace") for log in home.glob("[0-9]*")}
    assert shell.returncode == 0, logs[max(logs)][-4000:]
    return logs


@unsanitized
@for_each([page for page in PAGES if any(block.language == "sh" for block in blocks_of(page))])
def test_the_commands_run_and_print_what_is_shown(page, request, tmp_path):
    blocks = list(blocks_of(page))
    chosen = [
        each for each in blocks if "file" in each.marks or each.language == "sh" and can_run(each)
    ]
    if not any(block.language == "sh" for block in chosen):
        pytest.skip("none of its commands can run here")
    folder = tmp_path / "work"
    if page.parent.name == "tutorials":
        folder.mkdir()
    else:
        shutil.copytree(request.getfixturevalue("belongings"), folder, symlinks=True)
    printed = run(chosen, folder, tmp_path)
    for before, block in zip(blocks, blocks[1:], strict=False):
        if block.language == "output" and before.line in printed:
            assert missing_line(block.text, printed[before.line]) is None, printed[before.line]


@for_each(PAGES)
def test_no_command_escapes_these_tests(page):
    ci_commands = (ROOT / ".ci/run").read_text().splitlines()
    language_before = None
    for block in blocks_of(page):
        where = f"{page}:{block.line}"
        assert block.language not in ("", "bash", "console", "shell"), (
            f"{where}: mark it sh or text"
        )
        assert block.marks.keys() <= {"file", "quick", "needs", "ci"}, where
        assert block.language != "output" or language_before == "sh", where
        if block.language == "text":
            assert not re.search(r"^(\$ |heddle [a-z])", block.text, re.MULTILINE), where
        if "ci" in block.marks:
            assert set(re.sub(r" +#.*", "", block.text).splitlines()) <= set(ci_commands), where
        language_before = block.language


@pytest.mark.parametrize(
    ("commands", "line"),
    [
        ("true\nfalse", 3),
        ("false && true\ntrue", 2),
        ("true  # status 4", 2),
        ("false  # status 4", 2),
    ],
)
def test_a_command_with_the_wrong_status_fails_at_its_line(tmp_path, commands, line):
    (tmp_path / "page.md").write_text(f"```sh\n{commands}\n```\n")
    with pytest.raises(AssertionError, match=f"failed at line {line}"):
        run(blocks_of(tmp_path / "page.md"), tmp_path, tmp_path)


def test_output_must_be_whole_and_in_order():
    assert missing_line("at 32535: ...\nend", "at  40000: 0x5\nmore\nend") is None
    assert missing_line("end\nstart", "start\nend") == "start"
    assert missing_line("is 0x33000000", "is 0x33000001") == "is 0x33000000"
    assert missing_line("1", "is 1") == "1"
