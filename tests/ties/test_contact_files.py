"""Reading contacts, and dividing them into windows."""

import gzip
import tracemalloc
from datetime import timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hopinion as hp
from hopinion.errors import InputError
from hopinion.ties.layers import in_order
from hopinion.ties.report import describe

PUBLISHED = Path(__file__).parent / "published"
MET = [[(1, 2, 2)], [], [(1, 3, 1), (2, 3, 1)]]  # in windows of a minute


@pytest.fixture
def contacts(tmp_path):
    def call(text, window="1min", **options):
        (tmp_path / "met.txt").write_text(text)
        return hp.ties.contacts(tmp_path / "met.txt", window, **options)

    return call


def by_step(met):
    graphs = (met.at(step + 1).to_networkx() for step in range(met.steps))
    return [sorted(graph.edges(data="weight", default=1)) for graph in graphs]


def test_the_files_of_sociopatterns_and_snap():
    ward = hp.ties.contacts(PUBLISHED / "contacts_tij.dat", 40)
    assert by_step(ward) == [[(11, 12, 1), (12, 13, 1)], [(11, 12, 1), (13, 14, 1)]]
    assert by_step(ward.replace(window="1h")) == [[(11, 12, 2), (12, 13, 1), (13, 14, 1)]]
    school = hp.ties.contacts(PUBLISHED / "contacts_tij_classes.csv", 20)
    assert describe(school.report()).endswith(
        "4 people, 4 ties, 0 hearing nobody; 4 contacts in 4 windows of 20; dropped columns: 2"
    )
    messages = hp.ties.contacts(PUBLISHED / "temporal_uvt.txt", "4 weeks", directed=True)
    assert by_step(messages) == [[(1, 2, 1), (2, 3, 1)], [], [], [(4, 3, 1)]]


def lines(form, times=(1300000000, 1300000059, 1300000120, 1300000121)):
    rows = zip(times, [1, 2, 3, 3], [2, 1, 1, 2], strict=True)
    return "".join(form.format(t=t, i=i, j=j, n=n) + "\n" for n, (t, i, j) in enumerate(rows))


DATES = ["2024-01-31 23:59:30", "2024-02-01 00:00:29", "2024-02-01 00:01:30", "2024-02-01 00:01:31"]
ZONES = [
    "2024-01-31T23:59:30Z",
    "2024-02-01T01:00:29+01:00",
    "2024-02-01T00:01:30Z",
    "2024-02-01T00:01:31.5Z",
]
OFFSETS = [f"{DATES[0]} +0000", "2024-02-01 01:00:29 +0100", "2024-01-31 20:31:30 -0330", f"{DATES[3]} +0000"]
SMALL = (20, 79, 140, 141)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (lines("{t} {i} {j}"), {}),
        ("".join(reversed(lines("{i}\t{j}\t{t}").splitlines(True))), {}),
        (lines("{t} {i} {j}", SMALL), {"time": 1}),
        (lines("{i},{j},{t}", SMALL), {"source": 1, "target": 2}),
        (lines("{t};{i};{j}", ("0,1", "60,0", "120,1", "121,75")), {"time": 1}),
        ("t i j\n" + lines("{t} {i} {j}", SMALL), {}),
        ("# SRC DST UNIXTS\n" + lines("{i} {j} {t}", SMALL), {}),
        ("% sym unweighted\n" + lines("{i} {j} 1 {t}", SMALL), {}),
        ("Ward 3, first wave\n\nFrom;To;At\n" + lines("{i};{j};{t}", SMALL) + ";;\n", {}),
        (",contact_time,day,id1,id2\n" + lines("{n},{t},1,{i},{j}", SMALL), {"time": "Contact_Time"}),
        ("t i j\n" + lines("{n} {t} {i} {j}", SMALL), {}),
        ("0,1,2\n" + lines("{t},{i},{j}"), {"header": True}),
        (lines("{t},{i},{j}", DATES), {}),
        (lines("{t} {i} {j}", DATES), {"window": 60}),
        ("date,time,a,b\n" + lines("{t},{i},{j}", DATES).replace(" ", ","), {}),
        (lines("{i} {j} {t}", OFFSETS), {}),
        (lines("{t} {i} {j}", [f"{time[:-2]}:{time[-2:]}" for time in OFFSETS]), {}),
        (lines("{i} {j} {t}", pd.to_datetime(DATES).strftime("%Y%m%d%H%M%S")), {"window": 60}),
        (lines("{i} {j} {t}", (202401312359, 202401312359, 202402010001, 202402010001)), {}),
        (lines("{i},{j},{t}", ZONES), {"window": timedelta(minutes=1)}),
        (lines("{i} {j} {t}", [17 * 10**17 + t for t in (1, 60, 121, 122)]), {"window": 60}),
        (lines("{i} {j} {t}", (0.1, 0.19, 0.3, 0.39)), {"window": 0.1, "time": 3}),
        (lines("{i} {j} {t}", (20240131, 20240131, 20240202, 20240202)), {"window": "1d"}),
    ],
)
def test_forms_of_one_file(text, options, contacts):
    assert by_step(contacts(text, **options)) == MET


def test_names_workbooks_and_compression(tmp_path, contacts):
    table = pd.DataFrame({"who": ["Ann", "Bo"], "whom": ["Bo", "Cy Day"], "at": pd.to_datetime(DATES[::2])})
    table.to_excel(tmp_path / "met.xlsx", index=False)
    (tmp_path / "met.csv.gz").write_bytes(gzip.compress(table.to_csv().encode()))
    wanted = hp.ties.contacts(table, "1min")
    assert by_step(wanted) == [[("Ann", "Bo", 1)], [], [("Bo", "Cy Day", 1)]]
    for given in (
        tmp_path / "met.xlsx",
        tmp_path / "met.csv.gz",
        table.set_index("at"),
        table.astype(str)[::-1],
    ):
        assert hp.ties.contacts(given, "1min") == wanted
    assert by_step(contacts("Ann,Bo,0\nBo,Cy Day,120\n")) == by_step(wanted)


def test_numbers_for_the_columns_of_a_nameless_table():
    table = pd.DataFrame([(20, 1, 2), (79, 2, 1), (140, 3, 1), (141, 3, 2)])
    for options in ({"time": 0}, {"time": "0"}, {"time": 1, "source": 2, "target": 3}):
        assert by_step(hp.ties.contacts(table, 60, **options)) == MET
    with pytest.raises(InputError, match="time=1 may be the column named 1, or the one named 0"):
        hp.ties.contacts(table, 60, time=1)


def test_people_who_have_the_numbers_of_their_columns_are_no_repeated_header(contacts):
    assert by_step(contacts("2024-01-31 09:00,2,3\n2024-01-31 09:01,1,3\n")) == [[(2, 3, 1)], [(1, 3, 1)]]
    assert len(contacts("1 2 1300000000\n2 nurse 1300000060\n").times) == 2


def test_times_may_be_durations_since_the_start():
    table = pd.DataFrame({"time": pd.to_timedelta(SMALL, unit="s"), "i": [1, 2, 3, 3], "j": [2, 1, 1, 2]})
    assert by_step(hp.ties.contacts(table, "1min")) == MET


def test_someone_who_meets_only_themselves_is_a_person(contacts):
    met = contacts("t,i,j\n0,9,9\n70,1,2\n")
    assert (met.people, by_step(met), met.report()["dropped"]) == (3, [[], [(1, 2, 1)]], {"self-loops": 1})


def test_a_file_may_declare_directions(contacts):
    assert contacts("% asym unweighted\n" + lines("{i} {j} 1 {t}")).directed
    assert not contacts("% asym unweighted\n" + lines("{i} {j} 1 {t}"), directed=False).directed


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (lines("{t} {i} {j}", SMALL), {}, "not plain which column holds the times; give time=1 if 20 is one"),
        ("start,end,i,j\n" + lines("{t},{t},{i},{j}"), {}, "time='start' if .* or time='end'"),
        ("source,target,weight\n1,2,3\n", {}, "not plain which column holds the times"),
        (lines("{n} {t} {i} {j}"), {}, "not plain which columns hold the people"),
        ("0,1,2\n" + lines("{t},{i},{j}"), {}, "line 1 may be a header or a contact"),
        ("Ward contacts 2010\n" + lines("{i} {j} {t}"), {}, "line 1 may be a header or a contact"),
        ("1,2\n2,3\n", {}, "a time and two people"),
        ("t,i,j\n", {}, "holds no contacts"),
        ("t,i,j\n1,1,2\n,2,3\n", {}, "line 3 has no time"),
        ("t,i,j\n1,1,2\ninf,2,3\n", {}, "line 3 has the time 'inf'"),
        ("t,i,j\n1,1,2\n2,3,\n", {}, "line 3 does not name two people"),
        ("t,i,j\n01/02/2024,1,2\n", {}, "line 2 has the time '01/02/2024'.*like 2024-01-31"),
        ("t,i,j\n2024-01-31,1,2\n2024-02-31,1,2\n", {}, "line 3 has the time '2024-02-31'"),
        ("t,i,j\n2024-01-31,1,2\nnow,1,2\n", {}, "line 3 has the time 'now'"),
        ("t,i,j\n2024-01-31T10:00Z,1,2\n2024-01-31T11:00,1,2\n", {}, "has a time zone, but"),
        ("t,i,j\n2024-01-31,1,2\n", {"window": 1}, "as in '1d'"),
        ("time,date,source,target\n14:30,2024-01-31,1,2\n", {}, "write it after the date"),
        ("source,target,date,duration\n1,2,2024-01-31,00:05:00\n", {}, "the times are days"),
        ("1 2 2024-01-31 01:00:00 PM\n2 1 2024-01-31 02:00:00 PM\n", {}, "has the time '2024-01-31 0.*PM'"),
        ("t,i,j\n1300000000000,1,2\n", {}, "needs times in seconds"),
        ("t,i,j\n45322.41,1,2\n45722.5,1,2\n", {}, "needs times in seconds"),
        ("day,i,j\n1,1,2\n30,1,2\n", {"window": "1d"}, "needs times in seconds"),
        ("\t1\t2\n" + lines("{t}\t{i}\t{j}"), {}, "line 1 has no time"),
        (lines("{t} {i} {j}"), {"window": None}, "contacts need a window"),
        (lines("{t} {i} {j}"), {"window": 0}, "window must be above 0"),
        (lines("{t} {i} {j}"), {"window": "5m"}, "window must be a number, or a duration"),
        (lines("{t} {i} {j}"), {"window": 1e-20}, "more than 10\\^15 windows"),
        (lines("{t} {i} {j}"), {"time": 1, "source": 1}, "time and source are both column 1"),
    ],
)
def test_a_doubt_or_a_fault_is_named(text, options, message, contacts):
    with pytest.raises(InputError, match=message):
        contacts(text, **options)


def test_a_table_with_a_gap_is_refused():
    with pytest.raises(InputError, match="row 2 lacks a person"):
        hp.ties.contacts(pd.DataFrame({"t": [1, 2], "i": [1, 2], "j": [2, None]}), 1)
    with pytest.raises(InputError, match="row 2 has no time"):
        hp.ties.contacts(
            pd.DataFrame({"t": pd.to_datetime([DATES[0], None]), "i": [1, 2], "j": [2, 3]}), "1h"
        )


@pytest.mark.parametrize("name", ["contacts_tij.dat", "contacts_tij_classes.csv", "temporal_uvt.txt"])
def test_read_points_to_contacts(name):
    with pytest.raises(InputError, match=r"hp\.ties\.contacts"):
        hp.ties.read(PUBLISHED / name)


def test_read_points_to_contacts_whose_times_are_small(read):
    with pytest.raises(InputError, match=r"hp\.ties\.contacts"):
        read("12 11 12 MED\n13 12 13 MED\n")


def test_memory_grows_neither_with_empty_windows_nor_with_windows_times_people():
    count = 20_000
    table = pd.DataFrame({"t": np.arange(count) * 10**5, "i": np.arange(count), "j": np.arange(count) + 1})
    tracemalloc.start()
    met = hp.ties.contacts(table, 1)
    met.layers()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert met.steps > 10**9
    assert peak < 500 * count


def test_keys_that_would_overflow_are_sorted_alike():
    columns = np.random.default_rng(0).integers(9, size=(3, 200))
    np.testing.assert_array_equal(in_order(*columns, 9), in_order(*columns, 2**31 - 1))
