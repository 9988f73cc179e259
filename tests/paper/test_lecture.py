import matplotlib.pyplot as plt

import hopinion as hp
from hopinion.paper import lecture


def test_the_lectures_claims_hold_on_coarser_grids():
    coarser = {
        "capacity": ({"neurons": [200, 3000], "load": [0.04, 0.14, 0.16, 0.18, 0.24]}, 20),
        "basins": ({"load": [0.02, 0.1], "noise": [0, 0.2, 0.5]}, 10),
        "phases": ({"load": [0.02, 0.1], "temperature": [0.2, 1.4]}, 1),
    }
    results = {}
    for name, study in lecture.studies(full=False).items():
        over, samples = coarser.get(name, (study.over, 4))
        assert over.keys() == study.over.keys()
        results[name] = hp.sweep(study.model, over, samples=samples, seed=1, **study.options)
    section = lecture.section(results)
    plt.close("all")
    assert len(section.pictures) == 10
    assert [claim.statement for claim in section.claims if claim.verdict != "holds"] == []
