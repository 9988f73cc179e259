"""The result of a calibration, as an xarray Dataset."""

import json
from typing import Any

import numpy as np
import xarray as xr
from scipy import special

from hopinion.calibration.checks import is_like_prior, misfit_among
from hopinion.calibration.observations import Observations
from hopinion.calibration.priors import Prior
from hopinion.calibration.sampler import Posterior
from hopinion.calibration.simulator import Simulator
from hopinion.runs.given import given_variable
from hopinion.runs.model import Model, Plan
from hopinion.runs.results import provenance

_LEVELS = (np.arange(200) + 0.5) / 200


def before_the_draws(
    model: Model, plan: Plan, priors: dict[str, Prior], observations: Observations
) -> xr.Dataset:
    """All that was given: the model, the priors and the observations."""
    given: dict[str, np.ndarray] = {}
    attrs = provenance(model, plan, given)
    attrs["calibration"] = json.dumps({"priors": {name: prior.text for name, prior in priors.items()}})
    quantiles = [prior.values(special.ndtri(_LEVELS)) for prior in priors.values()]
    values, errors = observations
    variables = {
        "prior": (("parameter", "level"), quantiles, {"description": "the quantiles of each prior"}),
        "observed": (("wave", "outcome"), values.to_numpy(), {"description": "the observations"}),
        "error": (("wave", "outcome"), errors.to_numpy(), {"description": "their standard deviations"}),
    }
    coords: dict[str, Any] = {"parameter": list(priors), "level": _LEVELS}
    coords |= {"wave": values.index.to_numpy(), "outcome": list(values.columns)}
    return xr.Dataset(variables | given_variable(given), coords, attrs)


def with_draws(
    result: xr.Dataset, found: Posterior, simulator: Simulator, rng: np.random.Generator, key: str
) -> xr.Dataset:
    """The whole result. It runs a fresh sample for each draw, and holds the data against those."""
    steps, predicted = simulator.predictions(found.scores, rng)
    observations = simulator.observations
    residuals = observations.residuals(predicted[:, steps.searchsorted(observations.values.index)])
    notes = [misfit] if (misfit := misfit_among(residuals, observations.names)) else []
    for name, scores in zip(simulator.priors, found.scores.T, strict=True):
        if is_like_prior(scores):
            notes.append(
                f"the data have taught little or nothing about {name}: its posterior is like its prior"
            )
    about = json.loads(result.attrs["calibration"])
    about |= {"simulations": simulator.spent, "effective_draws": round(found.effective)}
    about |= {"warnings": notes, "key": key}

    variables: dict[str, Any] = {
        name: (
            "sample",
            values,
            {"description": f"a draw of {name} from the posterior", "summary": "posterior"},
        )
        for name, values in simulator.values(found.scores).items()
    }
    variables["predicted"] = (
        ("sample", "step", "outcome"),
        predicted,
        {"description": "a fresh sample of the model with each draw, without the errors of observation"},
    )
    draws = xr.Dataset(variables, {"sample": np.arange(len(predicted)), "step": steps})
    return draws.assign(result).assign_attrs(result.attrs, calibration=json.dumps(about, ensure_ascii=False))
