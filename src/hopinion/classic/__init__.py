"""The classic models, in which a person holds one opinion or culture, and has no mind.

Each is one file of this folder (but for `custom/`), and one line of `runs.model.MODELS`.
`base/` holds what they share.
"""

from typing import TYPE_CHECKING, Any

from hopinion.runs.model import MODELS, model_class

if TYPE_CHECKING:  # for editors; a model works without a line here
    from hopinion.classic.axelrod import Axelrod as Axelrod
    from hopinion.classic.custom.model import Custom as Custom
    from hopinion.classic.deffuant import Deffuant as Deffuant
    from hopinion.classic.hegselmann_krause import HegselmannKrause as HegselmannKrause
    from hopinion.classic.majority_vote import MajorityVote as MajorityVote
    from hopinion.classic.multi_voter import MultiVoter as MultiVoter
    from hopinion.classic.sznajd import Sznajd as Sznajd
    from hopinion.classic.voter import Voter as Voter

_KINDS = {home.split(":")[1]: kind for kind, home in MODELS.items() if home.startswith(f"{__name__}.")}

__all__ = sorted(_KINDS)
__dir__ = __all__.copy  # what tab completion offers


def __getattr__(name: str) -> Any:
    if name in _KINDS:
        return model_class(_KINDS[name])
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
