"""A GEO file's samples get the labels that its header gives them, or none."""

import pytest
from reading import read_text

from widemargin.io import DataError

SAMPLES = ["GSM1", "GSM2", "GSM3", "GSM4"]
STATES = ["ill", "well", "well", "ill"]
STATE = [f"state: {state}" for state in STATES]
DIET = ["state: fed", "state: fed", "state: fasted", "state: fasted"]


def series(*lines, table="p1\t1\t2\t3\t4\np2\t5\t6\t7\t8\n"):
    """Each line is a channel's number and a cell for each sample."""

    def line(name, cells):
        return name + "".join(f'\t"{cell}"' for cell in cells) + "\n"

    text = '!Series_summary\t"Two\nlines"\n' + line("!Sample_geo_accession", SAMPLES)
    text += "".join(line(f"!Sample_characteristics_ch{n}", cells) for n, cells in lines)
    names = line('"ID_REF"', SAMPLES)
    return f"{text}!series_matrix_table_begin\n{names}{table}!series_matrix_table_end\n"


@pytest.mark.parametrize(
    "lines",
    [
        [(1, STATE), (2, ["state: pool"] * 4)],
        [(1, ["state: pool"] * 4), (2, STATE)],
        [(1, ["state: well"] * 4), (2, STATE)],
        [(1, [*STATE[:2], *["state: pool"] * 2]), (2, [*["state: pool"] * 2, *STATE[2:]])],
        [(1, STATE), (1, STATE)],
        [(1, [*STATE[:3], "sex: f"]), (1, ["sex: f", "", "sex: f", STATE[3]])],
        [(1, [f"sex: f; {state}, site (1: arm, 2: leg): 1" for state in STATE])],
        [(1, ["state: ill", "State: well", "state:well", " state : ill "])],
    ],
    ids=["reference", "ch1", "as a class", "dye swap", "twice", "shifted", "one cell", "typed"],
)
def test_a_label_is_found_wherever_the_header_has_it(tmp_path, lines):
    for options in {}, {"target": "state"}:
        data = read_text(tmp_path, series(*lines), **options)
        assert (list(data.y), data.X.tolist()) == (STATES, [[1, 5], [2, 6], [3, 7], [4, 8]])


def test_an_empty_value_is_no_label_even_beside_a_reference(tmp_path):
    text = series((1, ["state: ill", "state: ", "state:", "state: well"]), (2, ["state: pool"] * 4))
    assert list(read_text(tmp_path, text).y) == ["ill", None, None, "well"]


@pytest.mark.parametrize(("channel", "name"), [(1, "state 1"), (2, "state ch1")])
def test_a_tag_with_two_meanings_has_to_be_told_apart(tmp_path, channel, name):
    text = series((1, STATE), (channel, DIET))
    with pytest.raises(DataError, match=f"several 'state'.*'{name}' has 'ill', 'well'"):
        read_text(tmp_path, text, target="state")
    assert read_text(tmp_path, text).y is None
    assert list(read_text(tmp_path, text, target=name).y) == STATES


def test_a_tag_that_only_some_samples_repeat_keeps_all_its_values(tmp_path):
    text = series((1, STATE), (1, ["state: old", "", "", ""]))
    assert list(read_text(tmp_path, text).y) == ["ill; old", *STATES[1:]]


def test_a_tag_may_be_named_sample(tmp_path):
    text = series((1, STATE), (1, [f"sample: {donor}" for donor in "aabb"]))
    data = read_text(tmp_path, text, groups="sample")
    assert (list(data.y), list(data.groups)) == (STATES, list("aabb"))
    assert list(data.origins["sample"]) == SAMPLES


def test_a_later_series_is_labelled_by_the_same_tag_or_not_at_all(tmp_path):
    like = read_text(tmp_path, series((1, STATE))).layout
    ages = (1, [f"age: {age}" for age in range(4)])
    assert list(read_text(tmp_path, series((2, STATE), ages), like=like).y) == STATES
    assert read_text(tmp_path, series(ages), like=like).y is None


def test_a_data_set_is_labelled_by_its_subsets(tmp_path):
    text = "^DATABASE = Geo\n^DATASET = GDS1\n!dataset_title = A = B\n"
    for state, samples in ("ill", "GSM4,GSM1"), ("well", "GSM2,GSM3"):
        text += f"^SUBSET = GDS1_{state}\n!subset_description = {state}\n"
        text += f"!subset_sample_id = {samples}\n!subset_type = disease state\n"
    text += "^DATASET = GDS1\n#ID_REF = Probe\n!dataset_table_begin\n"
    text += "\t".join(["ID_REF", "IDENTIFIER", *SAMPLES, "Gene title", "Gene ID", "GI"]) + "\n"
    text += (
        "p1\tTP53\t1\t2\t3\t4\t5' end\t7157\t\np2\tMYC\t5\t6\t7\t8\t\t4609\t\n!dataset_table_end\n"
    )
    data = read_text(tmp_path, text)
    assert (list(data.y), data.feature_names, data.X.shape) == (STATES, ["p1", "p2"], (4, 2))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("^DATABASE = GeoMiame\n^SERIES = GSE1\n", "SOFT.*series_matrix"),
        ('<?xml version="1.0"?>\n<MINiML\n xmlns="x">', "MINiML.*series_matrix"),
        (series((1, STATE), table=""), "table is empty.*supplementary"),
        (series((1, STATE))[:99], "cut short"),
    ],
)
def test_other_files_are_refused_by_name(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read_text(tmp_path, text)
