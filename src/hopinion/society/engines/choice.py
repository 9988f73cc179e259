"""Which engine runs a society."""

from collections.abc import Sequence

from hopinion.errors import InputError, unknown
from hopinion.runs import memory
from hopinion.society.engines.base import Engine
from hopinion.society.engines.counts import CountsEngine
from hopinion.society.engines.packed.engine import PackedEngine
from hopinion.society.engines.plain import PlainEngine
from hopinion.society.model import Society

ENGINES: dict[str, type[Engine]] = {
    engine.name: engine for engine in (PackedEngine, CountsEngine, PlainEngine)
}
_EXACT: tuple[type[Engine], ...] = (PackedEngine, CountsEngine, PlainEngine)

# Where a user's code may ask for neurons, "auto" keeps them up to this N, and beyond it goes by speed.
MOST_NEURONS_ON_SPEC = 10**7


def choose(
    name: str, phases: Sequence[Society], *, states: bool = False, hands_on: bool = False
) -> type[Engine]:
    """The engine for a society and all that it changes into.

    `states` says that neurons will be read, and `hands_on` that they may be.
    """
    society = phases[0]
    if name == "auto":
        states |= hands_on and society.neurons <= MOST_NEURONS_ON_SPEC
        able = [engine for engine in _EXACT if not _obstacle(engine, phases, states)] or [PackedEngine]
        engine = min(able, key=lambda engine: engine.step_cost(society))
    elif name in ENGINES:
        engine = ENGINES[name]
    else:
        raise unknown("engine", name, ["auto", *ENGINES])
    check(engine, phases, states)
    advice = "no exact engine fits; engine='diffusion' approximates large societies" if name == "auto" else ""
    memory.require(working_bytes(engine, phases), f"one sample on the {engine.name} engine", advice)
    return engine


def check(engine: type[Engine], phases: Sequence[Society], states: bool = False) -> None:
    """Raise if the engine cannot run one of these societies."""
    if obstacle := _obstacle(engine, phases, states):
        raise InputError(f"the {engine.name} engine cannot run {obstacle}")


def _obstacle(engine: type[Engine], phases: Sequence[Society], states: bool) -> str | None:
    if states and not engine.keeps_neurons:
        return "with recorded states, as it keeps no single neurons"
    return next(filter(None, map(engine.obstacle, phases)), None)


def working_bytes(engine: type[Engine], phases: Sequence[Society]) -> int:
    """The memory of one sample: the engine's, and the driver's own arrays."""
    society = phases[0]
    return max(map(engine.working_bytes, phases)) + society.people * (120 + 16 * society.pattern_count)
