"""Dense associative memories, which hold far more patterns than they have neurons."""

import dataclasses
from typing import Any

import numpy as np

from hopinion.display import html_table
from hopinion.errors import InputError, counted
from hopinion.hopfield.associative_memory import AssociativeMemory
from hopinion.hopfield.binary import BinaryNetwork
from hopinion.hopfield.continuous import ContinuousNetwork
from hopinion.hopfield.cues import AnyNetwork
from hopinion.hopfield.inputs import PATTERN_BYTES, as_array, as_patterns, is_real
from hopinion.hopfield.learning.dense import DenseRule
from hopinion.hopfield.names import as_names, column_names, named_patterns


class DenseMemory(AssociativeMemory[AnyNetwork]):
    """A memory with the energy E = −Σ_μ F(ξ[μ]·S). A neuron takes the value of lower energy, +1 on a tie.

    Where E could pass 1e304, `energy` is ln(1 + |E|) with the sign of E, and `energy_name` says so.
    Real patterns X make a continuous memory, whose step is s ← Xᵀ softmax(β X s). Give them equal
    lengths, as a longer pattern otherwise draws the cues of shorter ones to itself.

    Args:
        patterns: Of shape (P, N) or (P, height, width): ±1, 0/1 or booleans, or real numbers. Or a
            mapping from names to patterns.
        degree: n in F(x) = xⁿ; 3 if neither this nor beta is given. At 2 this is Hebb's network.
        beta: β in F(x) = exp(βx), or of a continuous memory.
        continuous: Whether the neurons are real numbers; by default, if the patterns are not binary.
        names: One for each neuron; by default, a DataFrame's columns.

    >>> patterns = np.random.default_rng(1).choice([-1, 1], (2000, 100))
    >>> memory = hp.DenseMemory(patterns, degree=5)
    >>> print(memory.recall(memory.damage(patterns[7], 0.1, seed=1), seed=1).caption)
    pattern 7, 0 neurons wrong
    """

    _dense = True

    def __init__(
        self,
        patterns: Any,
        *,
        degree: int | None = None,
        beta: float | None = None,
        continuous: bool | None = None,
        names: Any = None,
    ) -> None:
        values, pattern_names = named_patterns(patterns, names)
        rule, values = DenseRule(degree=degree, beta=beta), as_array(values, "patterns", PATTERN_BYTES)
        if not isinstance(continuous, bool | np.bool_ | None):
            raise InputError(f"continuous must be True or False, not {continuous!r}")
        net: Any
        if is_real(values) if continuous is None else continuous:
            if not rule.beta:
                raise InputError("real patterns make a continuous memory, which needs beta and has no degree")
            net = ContinuousNetwork.of(values, rule.beta)
        else:
            rows, shape = as_patterns(values)
            net = BinaryNetwork(shape, rows, rule)
        names = as_names(column_names(patterns, names), net.neurons)
        self._hold(dataclasses.replace(net, names=names, pattern_names=pattern_names))

    @property
    def continuous(self) -> bool:
        """Whether the neurons are real numbers."""
        return isinstance(self._net, ContinuousNetwork)

    @property
    def degree(self) -> int | None:
        """n, if the memory is polynomial."""
        return self._rule.power or None

    @property
    def beta(self) -> float | None:
        """β, if the memory is exponential or continuous."""
        return self._rule.beta

    @property
    def learning(self) -> str:
        """What memory this is, in words."""
        strength = f"degree {self.degree}" if self.degree else f"beta {self.beta:g}"
        return f"{'continuous' if self.continuous else 'dense'}, {strength}"

    @property
    def _rule(self) -> DenseRule:
        net: Any = self._net
        return DenseRule(beta=net.beta) if self.continuous else net.rule

    def __repr__(self) -> str:
        patterns = counted(self.pattern_count, "pattern")
        return f"<DenseMemory: {self.neurons:,} neurons, {patterns}, {self.learning}>"

    def _repr_html_(self) -> str:
        facts = {"neurons": f"{self.neurons:,}", "shape": self.shape, "patterns": f"{len(self._net.rows):,}"}
        return html_table("Dense memory", (facts | {"kind": self.learning}).items())
