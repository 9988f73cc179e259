import pytest

import hopinion as hp


@pytest.mark.parametrize(
    ("model", "name"),
    [*((hp.Society, name) for name in ("start", "p", "core", "patterns")), (hp.classic.Voter, "start")],
)
@pytest.mark.parametrize("length", [10**12, 10**30])
def test_a_vast_range_is_refused_before_it_is_listed(model, name, length):
    with pytest.raises(hp.InputError, match=f"^{name} = range.* of memory"):
        model(**{name: range(length)})


def test_a_short_range_is_a_list():
    assert hp.Society(people=5, core=range(3)) == hp.Society(people=5, core=[0, 1, 2])
