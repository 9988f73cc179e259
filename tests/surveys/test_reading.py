"""How a survey's table becomes yes, no and gaps."""

import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopinion as hp
from hopinion.hopfield import read_answers
from hopinion.runs.provenance import decode, encode
from hopinion.surveys.for_mind import answers_for
from hopinion.surveys.reading import read_groups

SPINS = np.random.default_rng(0).choice([-1, 1], (40, 3))
TABLE = pd.DataFrame(SPINS, columns=["tax", "aid", "war"])
LIKERT = ["Disagree", "Neutral", "Agree"]


def counts(answers):
    """Each belief's numbers of yes, no and gaps."""
    return {name: tuple(row) for name, *row in answers.summary()[["yes", "no", "gaps"]].itertuples()}


CLEAN = counts(read_answers(TABLE))


@pytest.fixture
def read(tmp_path):
    def call(text, **options):
        (tmp_path / "a.csv").write_text(text)
        return read_answers(tmp_path / "a.csv", **options)

    return call


def test_the_summary_counts_what_the_table_holds():
    assert {name: ((column > 0).sum(), (column < 0).sum(), 0) for name, column in TABLE.items()} == CLEAN


@pytest.mark.parametrize(
    "words", [("no", "yes"), (" No", "YES "), ("N", "y"), (False, True), (0, 1), (0.0, 1.0), ("−1", "+1")]
)
def test_any_spelling_and_any_file_give_the_same_answers(words, tmp_path):
    table = TABLE.map(lambda spin: words[spin > 0])
    table.to_csv(tmp_path / "a.csv", sep=";", decimal=",")
    table.to_excel(tmp_path / "a.xlsx", index=False)
    for source in (table, table.convert_dtypes(), table.to_dict("list"), *tmp_path.iterdir()):
        answers = read_answers(source)
        assert answers.replace(coding=None, notes=()) == read_answers(TABLE).replace(coding=None)


@pytest.mark.parametrize(
    ("values", "options", "meanings"),
    [
        ([1, 3, 5], {"cut": 4}, "nny"),
        ([1, 3, 5], {"cut": {"TAX": 2.5}}, "nyy"),
        ([3, 4, 5, 6, 7], {"cut": 5}, "nnyyy"),
        ([1, 5, 8], {"cut": 4, "missing": 8}, "ny-"),
        ([0, 5, 5.5, 10, 99], {"scale": (0, 10), "cut": 5.5, "missing": {"tax": 99}}, "nnyy-"),
        ([0, 9, 10], {"scale": (0, 10), "cut": 6, "missing": 9}, "n-y"),
        ([1, 2, 3, 4], {"scale": (4, 1), "cut": 2}, "yynn"),
        ([1, 2, 3], {"scale": [1, 3, 2], "cut": 2}, "nyn"),
        ([10, 20, 30], {"scale": [10, 20, 30], "cut": 15}, "nyy"),
        (["agree.", "NEUTRAL", "Disagree", None], {"scale": LIKERT, "cut": "Agree"}, "ynn-"),
        (["Don’t know", "Agree"], {"scale": LIKERT, "cut": "agree", "missing": "Don't know"}, "-y"),
        (["No", "Maybe", "Yes"], {"scale": ["No", "Maybe", "Yes"], "cut": "Maybe"}, "nyy"),
        ([0, 1], {"cut": 4}, "ny"),
        ([0, 1], {"scale": (0, 10), "cut": 4}, "ny"),
        ([0, 1], {"scale": {"tax": (0, 10)}, "cut": 4}, "nn"),
        ([0, 1], {"yes": "agree", "no": "disagree"}, "ny"),
        ([1, 2], {"yes": 1, "no": 2, "cut": 4}, "yn"),
        ([1, 2], {"no": 2}, "yn"),
        ([1, 2, 5], {"yes": 1, "no": 2, "cut": {"tax": 4}}, "nny"),
        ([1, 5, 9], {"cut": {"*": 4}, "no": 9}, "nyn"),
        ([1, None, np.nan, "NA"], {"no": ""}, "ynn-"),
        (["yes", "sure", "no", "."], {"yes": "sure"}, "yyn-"),
    ],
)
def test_what_values_mean(values, options, meanings):
    table = pd.DataFrame({"tax": pd.Series(values, dtype=object), "other": "yes"})
    answers = read_answers(table, **options)
    assert counts(answers)["tax"] == tuple(map(meanings.count, "yn-"))
    each = [answers_for(table[row : row + 1], answers.names, 2, answers.coding) for row in range(len(table))]
    assert "".join("-yn"[one.rows[0, 0]] for one in each) == meanings


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([1, 2, 3], {}, "holds 1, 2, 3, not just yes and no; give scale=.1, 3., cut=3"),
        ([1, 0, -1], {}, "give missing=.-1."),
        (["yes", "no", -1], {}, "no meaning is given for -1"),
        (["yes", "no", "maybe"], {}, "give missing=.'maybe'."),
        ([1, 2, 5, 7], {"cut": 4}, "give missing=.7."),
        ([0, 190, 7300], {"cut": 4}, "does not settle. To read a column"),
        ([1, 5, "-"], {"cut": 4}, "no meaning is given for '-'; give missing=.'-'."),
        (["tax", None], {"no": ""}, "give yes=.'tax'., no=.''. if a blank"),
        ([0, 1, 2, 3, 4], {"cut": 3}, "give scale=.0, 4."),
        ([1, 2.5, 4], {"cut": 3}, "give scale=.1, 4."),
        ([-2, -1, 0, 1, 2], {}, "give scale=.-2, 2., cut=1 "),
        ([1, 2], {"cut": 4}, "give yes=.1., no=.2."),
        ([1, 2], {"yes": 2}, "give yes"),
        ([0, 1], {"no": 1}, "no meaning is given for 0"),
        ([-1, 1], {"yes": 1, "no": 2}, "no meaning is given for -1"),
        ([1, 2, 3], {"yes": 1, "no": 2, "cut": 2}, "no meaning is given for 3"),
        ([1, 5, 6], {"scale": (1, 5), "cut": 4}, "no meaning is given for 6"),
        ([1, 5, "#REF!"], {"scale": (1, 5), "cut": 4}, "no meaning is given for '#REF!'"),
        (["Agree", "Oppose"], {}, "give yes=.'Agree'., no=.'Oppose'."),
        (["Agree", "Neutral"], {"scale": LIKERT}, "holds 'Agree', 'Neutral'"),
        (["Agree", "Neutral"], {"scale": LIKERT, "cut": 3}, "the cut 3 does not divide the scale"),
        ([1, 5], {"scale": (1, 5), "cut": 6}, "the cut 6 does not divide the scale"),
        ([1, 5], {"scale": (1, 5), "cut": 1}, "the cut 1 does not divide the scale"),
        ([1, 3, 5], {"cut": "high"}, "give scale=.1, 5., cut=4"),
        ([1, 5], {"scale": 5}, "scale must be the lowest and the highest"),
        ([1, 5], {"scale": range(10**12), "cut": 4}, "at most 100,000 values"),
        ([1, 5], {"cut": [4]}, "cut must be a number"),
        ([1, 2], {"yes": 1, "no": [1, 2]}, "1 stands twice"),
        ([1, 0], {"ignore": "taks"}, "unknown column 'taks'"),
        ([1, 0], {"missing": {"taks": 9}}, "unknown column 'taks'"),
        ([1, 0], {"header_rows": 2}, "does not apply"),
        ([1, 0], {"weights": [1, 2]}, "weights must name a column"),
        ([[1], [0]], {}, "must hold words or numbers"),
        ([None, None], {}, "'tax' has no answers"),
    ],
)
def test_no_number_becomes_an_answer_by_a_guess(values, options, message):
    with pytest.raises(hp.InputError, match=message):
        read_answers({"tax": pd.Series(values, dtype=object)}, **options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE[:0], "no rows"),
        (TABLE.set_axis(list("aab"), axis=1), "two columns named 'a'"),
        ([1, 0, 1], "a row for each respondent"),
        ({"a": [1], "b": [1, 0]}, "lists of one length"),
        ("nowhere.csv", "cannot read"),
        ("nowhere.sav", "cannot read"),
    ],
)
def test_what_is_no_table(table, message):
    with pytest.raises(hp.InputError, match=message):
        read_answers(table)


def test_ids_are_left_out_and_named_but_a_question_is_none():
    table = TABLE.assign(code=np.arange(40) * 7, household_id=np.arange(40) // 2, party_id=[1, 2, 4, 5] * 10)
    for options in ({"cut": 4}, {"scale": (1, 30), "cut": 4}):
        answers = read_answers(table.assign(household_id=table.household_id + 1), **options)
        assert counts(answers) == CLEAN | {"party_id": (20, 20, 0)}
        assert [note.split("'")[1] for note in answers.notes] == ["code", "household_id"]


@pytest.mark.parametrize(
    "text",
    [
        "Our survey,,\n\ntax,aid,note\nyes,no,a\n,,\ntax,aid,note\nno,yes,b\nTotal,1,\n",
        'note,tax,aid\n"two\n# lines, or\n\nmore",yes,no\n#1 issue,no,yes\n',
        "# made today\nnote,tax,aid\nflat 3 # rear,yes,no\n# a remark\n%age,no,yes\n",
        "'tax'\t'aid'\t'note'\n1\t0\ta\n0\t1\tb\n",
        "#,tax,aid,note\nk3f,yes,no,\nq9z,no,yes,\n",
        "tax,aid,note\nyes,no,work;family\nno,yes,work;sport\n",
        '"tax" "aid" "note"\n"1" "yes" "no" "a b"\n"2" "no" "yes" "c"\n',
    ],
)
def test_what_stands_around_the_answers_loses_nobody(read, text):
    assert counts(read(text, ignore="note")) == {"tax": (1, 1, 0), "aid": (1, 1, 0)}


def test_rows_that_look_like_something_else(read):
    scale = {"scale": ["Very poor", "Average", "Very good"], "cut": "Average"}
    assert counts(read("mood\nVery poor\nVery good\nAverage\n", **scale)) == {"mood": (2, 1, 0)}
    assert counts(read("1,NA,\n0,1,1\n1,0,0\n")) == {0: (2, 1, 0), 1: (1, 1, 1), 2: (1, 1, 1)}
    assert counts(read("yes,no\nno,no\n")) == {0: (1, 1, 0), 1: (0, 2, 0)}
    assert read("1,2\n1,2\n5,4\n", header_rows=1, cut=4).total == 2
    with pytest.raises(hp.InputError, match="first row holds answers; give header_rows=0"):
        read("Very poor,Average\nVery good,Average\n", **scale)
    ticks = {"yes": ["tax", "aid"], "no": ""}
    assert read("tax,aid\n,\ntax,aid\n\n,\n", **ticks).counts.tolist() == [2, 1]
    assert read("id,tax,aid\n1,,\n,,\n2,tax,aid\n", **ticks).counts.tolist() == [1, 1]


QUALTRICS = (
    "StartDate,Progress,Finished,ResponseId,Q1,Q2_1\n"
    'Start Date,Progress,Finished,Response ID,"Do you, today,\nfavour it?",Grid - aid\n'
    + ",".join(['"{""ImportId"":""x""}"'] * 6)
    + "\n2026-03-01,100,True,R_1,Yes,No\n2026-03-01,50,False,R_2,No,\n"
)
MONKEY = (
    "Respondent ID,Collector ID,Start Date,End Date,Which do you favour?,,And your friends?,,Sure?\n"
    ",,,,tax,aid,tax,parks,Response\n11,7,a,b,tax,,,parks,Yes\n12,7,a,b,,aid,tax,,No\n"
)


def test_the_exports_of_survey_programs(read):
    assert counts(read(QUALTRICS)) == {"Q1": (1, 1, 0), "Q2_1": (0, 1, 1)}
    assert read(QUALTRICS, columns=["Finished"]).names == ("Finished",)
    answers = read(MONKEY, yes=["tax", "aid", "parks"], no="")
    assert answers.names == ("Which do you favour?: tax", "aid", "And your friends?: tax", "parks", "Sure?")
    assert answers.total == 2
    assert counts(read("Which?,\ntax,aid\nyes,no\n", header_rows=2)) == {"tax": (1, 0, 0), "aid": (0, 1, 0)}
    older = "Q1,Q2\nYour view of tax,Your view of aid\n" + "1,0\n0,1\n" * 5
    with pytest.raises(hp.InputError, match="begins with 'Your view of tax'; give header_rows=2"):
        read(older)
    assert counts(read("Wave 1\n" + older, header_rows=2)) == {"Q1": (5, 5, 0), "Q2": (5, 5, 0)}


AGREE = {1: "1. Agree", 2: "2. Neutral", 3: "3. Disagree", 4: "4. Don't know", -9: "-9. Refused"}


@pytest.fixture
def labelled(tmp_path):
    def write(name, codes, labels, **more):
        writer = pyreadstat.write_dta if name.endswith("dta") else pyreadstat.write_sav
        writer(pd.DataFrame({"tax": codes}), tmp_path / name, variable_value_labels={"tax": labels}, **more)
        return tmp_path / name

    return write


def test_what_spss_and_stata_declare_is_believed(labelled, tmp_path):
    path = labelled("a.sav", [1, 1, 2, 3, 4, -9], AGREE, missing_ranges={"tax": [{"lo": -9, "hi": -1}]})
    with pytest.raises(hp.InputError, match=r"no meaning is given for 4 \(Don't know\); give missing=.4."):
        read_answers(path, cut=3)
    with pytest.raises(hp.InputError, match=r"give scale=\['Disagree', 'Neutral', 'Agree'\], cut='Agree'"):
        read_answers(path)
    for options in (
        {"scale": LIKERT, "cut": "Agree"},
        {"scale": (3, 1), "cut": 1},
        {"yes": 1, "no": LIKERT[:2]},
    ):
        assert counts(read_answers(path, missing="don't know", **options)) == {"tax": (2, 2, 0)}
    assert counts(read_answers(path, yes="Agree", no=[2, 3, 4, "Refused"])) == {"tax": (2, 4, 0)}
    assert counts(read_answers(labelled("a.dta", [0, 0, 1], {0: "Yes", 1: "No"}))) == {"tax": (2, 1, 0)}
    tagged = labelled("b.dta", [1, 0, "a"], {"a": "Refused"}, missing_user_values={"tax": ["a"]})
    assert read_answers(tagged).notes == ("rows without any answer were left out: 1",)
    (tmp_path / "c.sav").write_bytes(path.read_bytes()[:200])
    with pytest.raises(hp.InputError, match="not valid SPSS"):
        read_answers(tmp_path / "c.sav")


def test_weights_count_in_proportion():
    table = pd.DataFrame({"tax": [1, 1, 1, 0, 0], "w": ["0,5", "0,5", "2", "3", "0"]})
    answers = read_answers(table, weights="W")
    assert answers.summary().loc["tax"].tolist()[:4] == [3, 1, 0, 0.5]
    assert (answers.counts.tolist(), answers.weights.tolist()) == ([1, 2, 1], [3, 0.5, 2])
    assert answers.totals == pytest.approx([2, 2 / 3, 4 / 3])
    assert answers.merged().totals == pytest.approx([2, 2]) and answers.merged().counts.tolist() == [1, 3]
    table.loc[0, "w"] = None
    with pytest.raises(hp.InputError, match=r"from 0 on, not ''; give missing={'w': .''.}"):
        read_answers(table, weights="w")
    answers = read_answers(table, weights="w", missing={"w": ""})
    again = answers_for(table.rename(columns=str.upper), ("tax",), 1, answers.coding)
    assert answers.total == 3 and again.totals == pytest.approx([18 / 11, 15 / 11])


def test_groups_share_one_coding():
    table = pd.DataFrame({"tax": [1, 2, 6, 7, 3, 4, 5], "sex": ["m", "M", "f", "f", "f", None, "9"]})
    groups = read_groups(table, "SEX", cut=5, missing=9)
    assert {name: counts(one) for name, one in groups.items()} == {
        "f": {"tax": (2, 1, 0)},
        "m": {"tax": (0, 2, 0)},
    }
    assert groups["f"].notes == ("rows without 'sex' were left out: 2",)


def test_a_coding_is_plain_data_that_holds_no_answers():
    table = {"income": [31_007, 52_001, 48_003], "tax": ["Agree", "Neutral", "?"]}
    options = {"scale": {"income": (0, 10**5), "tax": LIKERT}, "cut": {"income": 40_000, "tax": "Agree"}}
    coding = read_answers(table, missing="?", **options).coding
    text = json.dumps(encode(coding, arrays := {}))
    assert not arrays and "31007" not in text and decode(json.loads(text), {}) == coding
    assert str(coding).splitlines() == [
        "income: scale from 0 to 100000, yes from 40000 to 100000; missing: '?'",
        "tax: yes: 'Agree'; no: 'Disagree', 'Neutral'; missing: '?'",
    ]


def test_a_coding_reads_another_table_and_refuses_to_be_contradicted(tmp_path):
    coding = read_answers({"tax": [1, 4, 9], "aid": ["yes", "no", "no"]}, cut=4, missing=9).coding
    later = pd.DataFrame({"age": [30, 40], "AID": [0, 1], "tax": [3, 5]})

    def rows(table, **options):
        return answers_for(
            {"path": table, **options} if options else table, ("tax", "aid"), 2, coding
        ).rows.tolist()

    for given_table, options in (
        (later, {}),
        (later, {"cut": 4}),
        (later.assign(tax=[0, 1]), {}),
        (later[["tax", "AID"]].to_numpy(), {}),
        (later.assign(tax=["Neutral", "Agree"]), {"scale": LIKERT, "cut": "Agree"}),
        (read_answers(later, cut=4, ignore="age"), {}),
    ):
        assert rows(given_table, **options) == [[-1, -1], [1, 1]]
    for given_table, options in ((later, {"cut": 3}), (read_answers(later, cut=3, ignore="age"), {})):
        with pytest.raises(hp.InputError, match="fitted with another coding of 'tax'"):
            rows(given_table, **options)
    later.assign(tax=[8, 5]).to_csv(path := tmp_path / "b.csv", index=False)
    with pytest.raises(hp.InputError, match=r"give the answers as \S+b.csv\(missing=\[8\]\)"):
        rows(str(path))
    assert rows(f"{path}(missing=[8])") == [[0, -1], [1, 1]]


def test_a_coding_goes_by_labels_where_codes_differ(labelled):
    coding = read_answers(labelled("a.sav", [1, 2], {1: "Agree", 2: "Oppose"}), yes=1, no=2).coding
    for table in (
        {"tax": [1, 1, 2]},
        {"tax": ["agree", "agree", "oppose"]},
        labelled("b.sav", [2, 2, 1], {2: "Agree", 1: "Oppose"}),
    ):
        assert counts(answers_for(table, ("tax",), 1, coding)) == {"tax": (2, 1, 0)}


@given(
    st.lists(st.tuples(st.sampled_from([1, 2, 3, 4, 5, 9, None]), st.booleans()), min_size=1), st.randoms()
)
def test_every_respondent_is_counted_in_any_order(rows, random):
    def answers():
        table = pd.DataFrame(rows, columns=["tax", "aid"])
        return read_answers(table, columns=["tax", "aid"], scale=(1, 5), cut=4, missing=9).replace(
            coding=None
        )

    first, taxes = answers(), [tax for tax, _ in rows]
    assert counts(first)["tax"] == tuple(
        sum(tax in side for tax in taxes) for side in ((4, 5), (1, 2, 3), (9, None))
    )
    random.shuffle(rows)
    assert answers() == first
