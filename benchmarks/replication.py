"""How long the paper's listing would need for the grids of Figures 1 to 3 in a finished replication.

python benchmarks/replication.py FOLDER RATE_FOR_FEW_PEOPLE RATE_FOR_MANY

The rates are the listing's neuron updates a second on one core, for k = 2 and k = 100. It stops a sample one
step after it freezes. It has no committee, so it is charged for the core alone.
"""

import json
import sys
from pathlib import Path

import hopinion as hp


def updates(result):
    parameters = json.loads(result.attrs["parameters"])
    talkers, steps = parameters["core"] or parameters["people"], result.attrs["steps"]
    # The diffusion engine has no frozen_step, and the time to consensus is less.
    ends = result["frozen_step" if "frozen_step" in result else "consensus_step"]
    return talkers, talkers * parameters["neurons"] * float((ends + 1).fillna(steps).clip(max=steps).sum())


if __name__ == "__main__":
    folder, few, many = Path(sys.argv[1]), float(sys.argv[2]), float(sys.argv[3])
    total = 0
    for path in sorted(folder.glob("data/fig*.nc")):
        result = hp.load(path)
        if "p" in result.dims:
            talkers, count = updates(result)
            total += (hours := count / (few if talkers < 10 else many) / 3600)
            print(f"{path.stem:<22} {count:.2e} updates {hours:8.2f} h")
    print(f"{total:.0f} h on one core")
