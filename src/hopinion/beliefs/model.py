"""The parameters of `Beliefs`."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import PlainValidator, PrivateAttr, StrictBool, ValidationInfo

from hopinion.beliefs.bias import as_bias, biases, is_personal
from hopinion.beliefs.mind import as_mind
from hopinion.errors import InputError
from hopinion.hopfield.names import by_names
from hopinion.parameters import frozen
from hopinion.people.opinions import SIDES, OpinionRange
from hopinion.people.orders import Order
from hopinion.people.shares import Shares, shares_of_whole_opinions
from hopinion.people.values import PerPerson, each
from hopinion.people.zealots import WithZealots
from hopinion.runs.model import Job, Plan
from hopinion.spins import as_spins
from hopinion.surveys.for_mind import answers_for
from hopinion.ties.columns import Column
from hopinion.ties.network import Ties

_TABLES = "to let each person draw a row of a table, give it as answers"


def _start(value: Any, info: ValidationInfo) -> Any:
    if shares := shares_of_whole_opinions(value):
        return shares
    by_belief = hasattr(value, "items") and all(np.isscalar(item) for _, item in value.items())
    if by_belief and "mind" in info.data:
        value = by_names(value, info.data["mind"].labels, "start")
    if isinstance(value, str) and value in ("auto", "random"):
        return value
    if np.isscalar(value) and not isinstance(value, bool) and value in (1, -1):
        return 1 if value == 1 else -1
    if isinstance(value, Mapping) and value:
        return {label: frozen(as_spins(row, "start").astype(np.int32)) for label, row in value.items()}
    if not hasattr(value, "columns") and np.iterable(value) and not isinstance(value, str | Mapping):
        return frozen(as_spins(value, "start").astype(np.int32))
    raise InputError(
        f"start must be 'auto', 'random', 1, -1, their shares, or states by person and belief; {_TABLES}"
    )


def _answers(value: Any, info: ValidationInfo) -> Any:
    mind = info.data.get("mind")  # absent if it was refused
    if value is None or mind is None:
        return None
    answers = answers_for(value, mind.names, mind.neurons, mind.coding)
    if not answers.rows.all() and not mind.symmetric:
        raise InputError("a mind needs symmetric weights to fill the gaps in answers; leave those rows out")
    return answers


class Beliefs(WithZealots):
    """People who all have one network of beliefs, and who press each other belief by belief.

    On a person's turn the beliefs are updated in order. Each copies a neighbour with probability `p`, and
    otherwise fires in the field of the person's other beliefs, the bias and the pressure of the neighbours.
    The society of a fitted mind is anchored: without an intervention, it keeps to the survey.
    docs/beliefs-model.md defines every parameter.

    >>> chance = np.random.default_rng(1).random((2, 1000))
    >>> table = pd.DataFrame({"tax": chance[0] < 0.6, "aid": chance[0] + chance[1] < 1})
    >>> society = hp.Beliefs(mind=hp.Hopfield.fit(table), ties="small_world", pressure=0.1)
    >>> hp.summarize(hp.simulate(society.replace(bias={"tax": 0.25}), steps=20, seed=1))
    """

    kind: ClassVar[str] = "beliefs"
    colouring: ClassVar[str] = "leanings"
    changeable: ClassVar[tuple[str, ...]] = (
        "mind",
        "pressure",
        "p",
        "temperature",
        "bias",
        *WithZealots.changeable,
    )
    opinion_range: ClassVar[OpinionRange] = SIDES  # a zealot holds every belief at 1, or at -1

    mind: Annotated[Any, PlainValidator(as_mind)]
    """The network of beliefs that everyone has: a Hopfield, or the file of one, as `hopinion fit` writes.
    'mind.npz(resample=3)' is one of its resampled minds; a sweep also takes 'mind.npz(resample=0:19)'."""
    pressure: Annotated[Any, PerPerson(-1e100, 1e100)] = 0.0
    """The field on a belief when all one's neighbours hold it; one value, or one for each person."""
    p: Annotated[Any, PerPerson(0, 1)] = 0.0
    """The probability that a belief copies a neighbour instead of firing; or one for each person."""
    temperature: Annotated[Any, PerPerson(0)] = 1.0
    """The noise in firing; one value, or one for each person. A mind is fitted at 1."""
    bias: Annotated[Any, PlainValidator(as_bias)] = 0.0
    """A field on each belief, in order or by name, such as tax=0.5; or by person and belief."""
    start: Annotated[Any, PlainValidator(_start)] = "auto"
    """auto (drawn from a fitted mind, and otherwise random); random; 1 or -1 for every belief, or shares of
    both such as 1=0.7,-1=0.3; or the states, by belief or by person and belief."""
    answers: Annotated[Any, PlainValidator(_answers)] = None
    """In place of start, a table from which each person draws a row, such as 'answers.csv(cut=3)'."""
    order: Order = "shuffled"
    anchor: StrictBool = True
    """Adjust a fitted mind so that the society keeps to the survey, whose answers already contain pressure.
    With false, the mind is taken as it is."""

    _known_anchorings: dict[str, np.ndarray] = PrivateAttr({})

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        if isinstance(self.bias, Mapping):
            vars(self)["bias"] = {
                key: item.bound(self.ties) if isinstance(item, Column) else item
                for key, item in self.bias.items()
            }
        if self.answers is not None and not isinstance(self.start, str):
            raise InputError("give start or answers, not both")
        plain = all(map(np.isscalar, (self.pressure, self.p, self.temperature, self.start)))
        if plain and not is_personal(self.bias):  # they need nothing of size k
            biases(self.bias, self.mind, None)
            return
        ties = self.sample_ties()
        self.personal_values(ties)
        biases(self.bias, self.mind, ties)
        self.starts(ties)

    def _implied_people(self) -> int | None:
        return len(self.start) if isinstance(self.start, np.ndarray) and self.start.ndim == 2 else None

    def _replace_inside(self, name: str, values: dict[str, Any], parts: dict[str, Any]) -> Any:
        """`bias.tax` can be swept or changed without a bias to begin with."""
        if name == "bias" and np.isscalar(bias := values.get(name, 0)) and bias == 0:
            return parts
        return super()._replace_inside(name, values, parts)

    def replace(self, **changes: Any) -> Self:
        after = super().replace(**changes)
        after._known_anchorings = self._known_anchorings
        return after

    @property
    def anchored_on(self) -> tuple[str, ...]:
        if not (self.anchor and self.mind.fitted):
            return ()
        return "mind", "people", "ties", "pressure", "p", "order"

    def anchorings(self) -> dict[str, np.ndarray]:
        from hopinion.beliefs.anchoring.society import anchorings_of

        return anchorings_of(self, self._known_anchorings) if self.anchored_on else {}

    def knowing(self, anchorings: Mapping[str, np.ndarray]) -> Self:
        copy = self.model_copy()
        copy._known_anchorings = {**self._known_anchorings, **anchorings}
        return copy

    def changed(self, changes: Mapping[str, Any]) -> Self:
        after = super().changed(changes)
        if (after.mind.labels, after.mind.symmetric) != (self.mind.labels, self.mind.symmetric):
            raise InputError("a mind that changes during a run must keep its beliefs, and its symmetry")
        return after

    def personal_values(self, ties: Ties) -> list[np.ndarray]:
        """Each person's pressure, temperature and p. Whom a mapping leaves out has the default."""
        names = "pressure", "temperature", "p"
        return [each(self, ties, name, type(self).model_fields[name].default) for name in names]

    def starts(self, ties: Ties) -> np.ndarray:
        """States as rows: one for all, one for each person, those to draw from, or none for fair bits."""
        count = self.mind.neurons
        if self.answers is not None:
            return self.answers.rows
        if isinstance(self.start, Shares):  # each person's row is dealt: 0 for -1, and 1 for 1
            SIDES.require(self.start.opinions, "start")
            return np.repeat([[-1], [1]], count, axis=1)
        if np.isscalar(self.start):
            return np.empty((0, count)) if isinstance(self.start, str) else np.full((1, count), self.start)
        shared = isinstance(self.start, np.ndarray) and self.start.ndim == 1
        if not shared and len(self.start) != ties.people:
            raise InputError(f"start has {len(self.start):,} rows for {ties.people:,} people; {_TABLES}")
        rows = self.start[None] if shared else ties.per_person(self.start, "start")
        if rows.shape[1:] != (count,):
            raise InputError(f"start needs a value for each of the {count:,} beliefs")
        return rows

    def prepare(self, plan: Plan) -> Job:
        from hopinion.beliefs.job import BeliefJob

        return BeliefJob(self, plan)
