"""Minimum probability flow: the symmetric w and θ that minimise Σ_μ Σ_i exp(−ξ[μ,i] h[i])."""

from typing import Any, ClassVar

import numpy as np

from hopinion.hopfield.learning.base import MatrixRule, StopCheck
from hopinion.hopfield.weights.given import GivenWeights
from hopinion.spins import unpack_spins

# Below a flow of 1 every pattern is stable. Larger weights then lower it without end, so there is no minimum.
_LOW_FLOW = 0.01
_MOST_ROUNDS = 5000


class MinimumFlow(MatrixRule):
    name: ClassVar[str] = "mpf"
    title: ClassVar[str] = "minimum probability flow"

    def fit(self, patterns: np.ndarray, neurons: int, check_stop: StopCheck) -> GivenWeights:
        from scipy import optimize

        spins, upper = unpack_spins(patterns, neurons).astype(float), ~np.tri(neurons, dtype=bool)

        def network(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            weights = np.zeros((neurons, neurons))
            weights[upper] = values[neurons:]
            return weights + weights.T, values[:neurons]

        def log_flow(values: np.ndarray) -> tuple[float, np.ndarray]:
            """The logarithm has the same minimum, and cannot overflow."""
            check_stop()
            weights, thresholds = network(values)
            exponents = spins * (thresholds - spins @ weights)
            flows = np.exp(exponents - exponents.max())
            shares = spins * flows / flows.sum()
            pulls = shares.T @ spins
            return exponents.max() + np.log(flows.sum()), np.r_[shares.sum(0), -(pulls + pulls.T)[upper]]

        def stop_when_low(intermediate_result: Any) -> None:
            if intermediate_result.fun < np.log(_LOW_FLOW):
                raise StopIteration

        options = {"maxiter": _MOST_ROUNDS, "ftol": 1e-10, "gtol": 1e-9}
        start = np.zeros(neurons * (neurons + 1) // 2)
        found = optimize.minimize(
            log_flow, start, jac=True, method="L-BFGS-B", callback=stop_when_low, options=options
        )
        weights, thresholds = network(found.x)
        return GivenWeights(weights, offsets=thresholds)

    def stable_load(self, neurons: int) -> float | None:
        """Gardner's limit: no weights can hold more."""
        return 2

    def working_bytes(self, count: int, neurons: int) -> int:
        return 8 * neurons * (24 * neurons + 5 * count)
