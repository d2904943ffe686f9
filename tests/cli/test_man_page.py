"""halfulp.1 says what --help says."""

import re
import subprocess

import pytest
from support.help import COMMANDS, items_of
from support.program import PROGRAM

PAGE = PROGRAM.parent / "halfulp.1"


def groff(*flags):
    command = ["groff", "-man", "-ww", "-Tutf8", "-P-cbou", *flags, PAGE]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert done.stderr == ""
    return done.stdout


def words(text):
    return " ".join(text.replace("`", "").split())


@pytest.fixture(scope="module")
def sections():
    """Each section and subsection by its title, on lines too long to be broken."""
    parts = re.split(r"^(?: {3})?(\S.*)\n", groff("-rLL=1000n"), flags=re.MULTILINE)
    return {title: words(text) + " " for title, text in zip(parts[1::2], parts[2::2], strict=True)}


def test_groff_has_no_warning_at_a_terminals_width():
    assert groff("-rLL=78n").startswith("HALFULP(1)")


@pytest.mark.parametrize("command", COMMANDS)
def test_it_has_each_commands_help(halfulp, sections, command):
    text = halfulp(*command.split(), "--help").stdout
    usage, summary = text.splitlines()[:2]
    example = re.search(r"For example:\n(.*)", text)[1]
    assert words(usage) + " " in sections["SYNOPSIS"]
    assert words(f"{summary}: {example}") + " " in sections["EXAMPLES"]

    def listed(part):
        return "".join(f"{term} {meaning} " for term, meaning in items_of(text, part))

    takes_subject = "A SUBJECT is" in text
    shared = sections["Of every command that takes a SUBJECT"] if takes_subject else ""
    flags = sections[f"halfulp {command}"] + shared + sections["Of every command"]
    assert flags == f"{words(summary)} {listed('Flags')}"
    assert sections["EXIT STATUS"] == listed("Exit codes")
    if takes_subject:
        assert sections["SOURCES"] == words(re.search(r"A SUBJECT is(.+\n)+", text)[0]) + " "


def test_it_has_the_overview(halfulp, sections):
    text = halfulp("--help").stdout
    assert words(text).startswith(sections["NAME"].replace(" -", ":", 1))
    assert sections["ENVIRONMENT"].split() == re.search(r"Environment:\n((.+\n)+)", text)[1].split()
    listed = set(re.findall(r"^  halfulp (\w+)", text, re.MULTILINE))
    assert listed == {command.split()[0] for command in COMMANDS}


def test_it_has_each_operator(halfulp, sections):
    families = re.findall(r"^(\w.*):\n((?:.+\n)+)", halfulp("ops").stdout, re.MULTILINE)
    count = 0
    for title, lines in families:
        names = re.findall(r"^\w+", lines, re.MULTILINE)
        assert sections[title] == "".join(words(halfulp("ops", n).stdout) + " " for n in names)
        count += len(names)
    assert count == len(halfulp.json("ops")["operators"])
