import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopinion import InputError
from hopinion.grammar import expand_range, expand_ranges, files_named, parse, read_call

MEANINGS = {
    "1e4": 1e4,
    "Ann, O'Brien, D'Arcy": ["Ann", "O'Brien", "D'Arcy"],
    "Ann=1,Bo=-2": {"Ann": 1, "Bo": -2},
    "\"Day, Cy\" = 1,'(0, 1)'=2": {"Day, Cy": 1, "(0, 1)": 2},
    '"a=b"': "a=b",
    r'"C:\data\a.csv"': r"C:\data\a.csv",
    "[[1,2],[true,False],]": [[1, 2], [True, False]],
    "[10:20:30]": ["10:20:30"],
    "{}": {},
    "5={ties.degree=4}": {"5": {"ties.degree": 4}},
    '2={rule=sznajd,p=.5,core=[Ann,Bo],zealots={"Cy Day"=+1}}': {
        "2": {"rule": "sznajd", "p": 0.5, "core": ["Ann", "Bo"], "zealots": {"Cy Day": 1}}
    },
    "voter,q_voter(3),ring(9, degree=4)": ["voter", "q_voter(3)", "ring(9, degree=4)"],
} | {text: text for text in ("conviction >= 0.5", "share[2]<=1", "discord == 0", "a != 1", "log(1, 1e6, 50)")}


@pytest.mark.parametrize("text", MEANINGS)
def test_what_a_typed_value_means(text):
    assert repr(parse(text)) == repr(MEANINGS[text])


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("q_voter(3)", ("q_voter", [3], {})),
        (" log (1, 1e6, 50) ", ("log", [1, 1e6, 50], {})),
        ("ring()", ("ring", [], {})),
        ("communities((5, 7), inside=.5)", ("communities", [[5, 7]], {"inside": 0.5})),
        ("a.csv(people='b, (c).csv', weight=None)", ("a.csv", [], {"people": "b, (c).csv", "weight": None})),
        ("a.csv(people=b.csv, label='7')", ("a.csv", [], {"people": "b.csv", "label": "7"})),
        ("a (1).csv", None),
        ("a (1).csv(directed=true)", ("a (1).csv", [], {"directed": True})),
        ("voter", None),
    ],
)
def test_calls(text, call):
    assert read_call(text) == call


@pytest.mark.parametrize("text", ["f(a=1, 2)", "f(a=1, a=2)", "f([1)", "f({1})", f"f({'[' * 9999})"])
def test_what_cannot_be_read_is_named(text):
    with pytest.raises(InputError, match="cannot read"):
        read_call(text)


@given(st.integers(-500, 500), st.integers(0, 60), st.integers(1, 99))
def test_a_range_holds_the_numbers_that_one_would_type(first, count, step):
    typed = [f"{(first + place * step) / 100:.2f}" for place in range(count + 1)]
    assert expand_range(f"{typed[0]}:{typed[-1]}:{step / 100}") == [float(text) for text in typed]


def test_ranges_stand_alone_or_among_other_values():
    assert [expand_ranges(value) for value in ("1:3", ["0:4:2", 7], "auto")] == [
        [1, 2, 3],
        [0, 2, 4, 7],
        "auto",
    ]


def test_files_are_found_in_calls_and_tables():
    typed = {"ties": ["a.csv(people='b.csv')"], "p": {"column": "x", "table": "c.csv"}}
    assert {"a.csv", "b.csv", "c.csv"} <= set(files_named(typed))


@pytest.mark.parametrize("text", ["0:1:11", "0.1:0.5"])
def test_a_range_that_would_be_only_its_first_number_is_refused(text):
    with pytest.raises(InputError, match="write first:last:step"):
        expand_range(text)


def test_thousands_are_no_list():
    assert parse("1,100") == [1, 100]
    with pytest.raises(InputError, match="write 10000"):
        parse("10,000")
