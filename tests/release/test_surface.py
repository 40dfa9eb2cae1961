"""A program that follows the docs of release 15ef331 keeps working. Anything may be added."""

import json
import re
from pathlib import Path

import pytest
from release import surface

RELEASE = json.loads(Path(__file__).with_name("15ef331.json").read_text())


def plain(parameter):
    """None, False and () all stand for an option that is not given."""
    return re.sub(r"(None|False|\(\))$", "not given", parameter)


def assert_takes_the_same_calls(then, now):
    then, now = [*map(plain, then)], [*map(plain, now)]
    positional = [parameter for parameter in then if not parameter.startswith(("*", "..."))]
    for old, new in zip(positional, now, strict=False):
        assert new == old or new.startswith(f"{old}="), now  # it may have gained a default
    assert len(now) >= len(positional)
    rest = [parameter.removeprefix("*") for parameter in now[len(positional) :]]
    keywords = [parameter.removeprefix("*") for parameter in then[len(positional) :]]
    assert set(keywords) <= set(rest)
    assert all("=" in added or added.startswith(("*", "...")) for added in {*rest} - {*keywords})


@pytest.mark.parametrize("name", RELEASE["names"])
def test_a_name_keeps_its_place_members_and_parameters(name):
    assert name in surface.public_names()
    now = surface.described(name)
    shown = surface.documented(name, now)
    for member, then in RELEASE["names"][name].items():
        assert member in shown
        if then is not None:
            assert_takes_the_same_calls(then, now[member])


@pytest.mark.parametrize("command", RELEASE["flags"])
def test_a_command_keeps_its_flags_and_needs_no_more(command):
    then, now = RELEASE["flags"][command], surface.flags()[command]
    if "--target" in now:  # which may now be repeated
        now["--target"] = now["--target"].replace("values", "value")
    assert {flag: plain(now[flag]) for flag in then} == {flag: plain(then[flag]) for flag in then}
    assert "required" not in [now[flag] for flag in now.keys() - then.keys()]


def test_json_keeps_its_keys(tmp_path):
    for command, keys in RELEASE["json"].items():
        step = " --kernel rbf" if command.startswith("compare") else ""  # as in CHANGELOG.md
        assert set(keys) - set(surface.json_keys(command + step, tmp_path)) == set(), command
