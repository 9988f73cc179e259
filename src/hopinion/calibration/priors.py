"""Priors: ranges and SciPy's distributions.

The sampler works with a normal score for each parameter, the z at which a standard normal distribution has
the value's quantile. So every prior looks alike to it, and no proposal can fall outside one.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from hopinion.errors import InputError, unknown
from hopinion.grammar import read_call
from hopinion.parameters import real
from hopinion.sweeps.points import Template

_TAIL = 1e-9  # the share of a prior, at each end, that is never drawn


class Prior(NamedTuple):
    """The prior of one parameter."""

    text: str
    quantile: Callable[[np.ndarray], np.ndarray]

    def values(self, scores: np.ndarray) -> np.ndarray:
        """The values that have these normal scores."""
        return np.asarray(self.quantile(special.ndtr(scores).clip(_TAIL, 1 - _TAIL)), float)


def read_priors(given: Any, template: Template) -> dict[str, Prior]:
    """The priors by name, once the model has accepted both ends of each."""
    if not isinstance(given, Mapping) or not given:
        raise InputError(
            'priors must give a range or a distribution for each parameter, as {"p": (0.4, 0.95)}'
        )
    priors, model = {}, template.model
    for name, value in given.items():
        if (whole := str(name).split(".")[0]) not in (known := [*type(model).model_fields, "changes"]):
            raise unknown("parameter to calibrate", name, known)
        if whole in model.anchored_on:
            raise InputError(
                f"{name} cannot be calibrated in an anchored society, which matches its survey at every "
                f"{whole}; calibrate a change of it in changes, or pass anchor=False"
            )
        prior = priors[name] = _prior(name, value, template)
        for end in prior.values(np.array([-np.inf, np.inf])).tolist():
            try:
                _check(template, name, end)
            except InputError as error:
                raise InputError(f"the prior of {name} reaches {end:.3g}, but {error}") from None
    return priors


def _prior(name: str, value: Any, template: Template) -> Prior:
    if isinstance(value, str):
        value = _named_distribution(name, value)
    if quantile := getattr(value, "ppf", None) or getattr(value, "icdf", None):
        with suppress(TypeError):  # its shapes are missing
            if np.ndim(middle := quantile(0.5)) == 0 and np.isfinite(middle):
                return Prior(_described(value), quantile)
        raise InputError(f"the prior of {name} is no distribution of one number; check its arguments")
    try:
        low, high = map(real, value)
    except (TypeError, ValueError):
        forms = "a range such as (0.4, 0.95), or a distribution such as scipy.stats.beta(2, 5)"
        raise InputError(f"the prior of {name} must be {forms}, not {value!r:.40}") from None
    if low >= high:
        raise InputError(f"the range of {name} must rise, but it runs from {low:g} to {high:g}")
    if low % 1 == high % 1 == 0 and not _accepts(template, name, low + 0.5):
        return Prior(
            f"{low:.0f} to {high:.0f}, whole", lambda level: np.floor(low + (high + 1 - low) * level)
        )
    return Prior(f"{low:g} to {high:g}", lambda level: low + (high - low) * level)


def _check(template: Template, name: str, value: float) -> None:
    template.job(*template.at({name: value}, template.plan.seed))


def _accepts(template: Template, name: str, value: float) -> bool:
    with suppress(InputError):
        _check(template, name, value)
        return True
    return False


def _named_distribution(name: str, text: str) -> Any:
    """What text such as "beta(2, 5)" names in scipy.stats."""
    from scipy import stats

    call = read_call(text)
    family = getattr(stats, call.name, None) if call else None
    with suppress(TypeError, ValueError):
        if call and isinstance(family, stats.rv_continuous | stats.rv_discrete):
            return family(*call.leading, **call.named)
    raise InputError(f"cannot read the prior {text!r} of {name}; write it like [0.4, 0.95] or 'beta(2, 5)'")


def _described(distribution: Any) -> str:
    if not hasattr(distribution, "dist"):
        return getattr(distribution, "name", None) or str(distribution)
    arguments = [*map(str, distribution.args), *(f"{key}={item}" for key, item in distribution.kwds.items())]
    return f"{distribution.dist.name}({', '.join(arguments)})"
