"""The refusal of columns that cannot be read: it shows their values, and the options to paste."""

import re
from collections.abc import Callable
from itertools import chain
from typing import Any

from hopinion.errors import InputError
from hopinion.surveys.coding import BeliefCoding
from hopinion.surveys.meanings import unread
from hopinion.surveys.options import OTHERS, SurveyOptions, listed
from hopinion.surveys.proposals import Proposal, propose, rank_of
from hopinion.surveys.questions import Question
from hopinion.surveys.values import in_order, is_word, shown
from hopinion.tables.advice import Advice, OptionNeeded

_WEIGHT = re.compile(r"(?i)wei?ght|wgt|(\b|_)wt|wt(\b|_)|gewicht")
_MOST_NAMED = 12  # columns
_HOW_TO_READ = "To read a column, give it a scale and a cut, or name its values in yes, no and missing"

Further = dict[Any, dict[str, Any]]  # options to add, by column


class Refusal:
    """Works out advice for the columns that are `unclear`, and tries it before giving it."""

    def __init__(
        self,
        questions: list[Question],
        options: SurveyOptions,
        code: Callable[[Question, SurveyOptions], BeliefCoding],
    ) -> None:
        self.questions, self.options, self.code = questions, options, code
        self.unclear = [question for question in questions if unread(question, code(question, options))]

    def error(self, header_rows: int | None, may_ignore: bool) -> OptionNeeded:
        """For the first unclear column, and for those that are like it."""
        first = self.unclear[0]
        if header_rows and self._begins_with_headings():
            cause = f"column {first.name!r} begins with {shown([first.values[first.places[0]]], {})}"
            longer = Advice({"header_rows": header_rows + 1}, "if that is part of the header")
            return OptionNeeded(cause, longer)
        proposals = {question.name: self._proposal(question) for question in self.unclear}
        kinds = {name: proposal and proposal.condition for name, proposal in proposals.items()}
        alike = [name for name, kind in kinds.items() if kind == kinds[first.name]]
        advice, remarks = [], []
        if proposal := proposals[first.name]:
            advice.append(Advice(self._options_for(alike, proposals), proposal.condition))
        else:
            remarks.append(_HOW_TO_READ)
        most = len(self.questions) / (2 if proposal else 1)  # the bulk of a survey is not what is in the way
        if may_ignore and len(alike) < most:
            ignored = [*self.options.ignore, *alike]
            advice.append(Advice({"ignore": ignored}, f"to leave {'them' if alike[1:] else 'it'} out"))
        if others := [name for name in proposals if name not in alike]:
            remarks.append(f"Also unclear: {_names(others)}")
        if may_ignore and len(proposals) > _MOST_NAMED:
            remarks.append("The option columns takes only those that you name")
        return OptionNeeded(self._cause(first, alike[1:]), *advice, remark=". ".join(remarks))

    def _cause(self, question: Question, alike: list[Any]) -> str:
        values = sorted((value for value in question.values if value != ""), key=in_order)
        strays = sorted(unread(question, self.code(question, self.options)), key=in_order)
        if len(strays) < len(values):
            fault = f"but no meaning is given for {shown(strays, question.labels)}"
        elif self.options.of(question.name).cut is None:
            fault = "not just yes and no"
        else:
            fault = "which the cut does not settle"
        also = f" (likewise {_names(alike)})" if alike else ""
        return f"column {question.name!r} holds {shown(values, question.labels)}, {fault}{also}"

    def _begins_with_headings(self) -> bool:
        """Whether the first row has, in most columns, a word that stands nowhere below it."""
        worded = [question for question in self.unclear if is_word(question.values[question.places[0]])]
        alone = sum(question.places[0] not in question.places[1:] for question in worded)
        repeats = any(3 * len(question.values) < len(question.places) for question in worded)
        return repeats and 2 * alone > len(self.questions)

    def _proposal(self, question: Question) -> Proposal | None:
        has_fractions = any(isinstance(value, float) for value in question.values)
        if has_fractions and self.options.weights is None and _WEIGHT.search(str(question.name)):
            return Proposal({"weights": question.name}, f"if {question.name!r} holds survey weights")

        def reads(further: dict[str, Any]) -> bool:
            return None not in self._meanings(question, {question.name: further})

        return propose(question, self.options.of(question.name), self.code(question, self.options), reads)

    def _meanings(self, question: Question, further: Further) -> list[int | None]:
        try:
            return [
                *map(
                    self.code(question, self.options.replace(**self._added(further))).meaning, question.values
                )
            ]
        except InputError:
            return [None]

    def _options_for(self, alike: list[Any], proposals: dict[Any, Any]) -> dict[str, Any]:
        """Options for the whole table if they read no column otherwise than its own would; else by column."""
        if "weights" in proposals[alike[0]].options:
            return proposals[alike[0]].options
        own = {
            name: each.options for name, each in proposals.items() if each and "weights" not in each.options
        }
        shared = {OTHERS: _covering([own[name] for name in alike])}
        for question in self.questions:
            name, got = question.name, self._meanings(question, shared)
            if None in got and name in proposals and name not in alike:
                continue
            if None in got or got != self._meanings(question, {name: own.get(name, {})}):
                return self._added({name: own[name] for name in alike[:_MOST_NAMED]})
        return self._added(shared)

    def _added(self, further: Further) -> dict[str, Any]:
        """The options that change if these are added to the given ones, as users write them."""
        changes: dict[str, dict[Any, Any]] = {}
        for name, options in further.items():
            for option, value in options.items():
                given = getattr(self.options.of(name), option)
                if option == "missing" or (option in ("yes", "no") and name == OTHERS):
                    value = tuple(dict.fromkeys((*given, *value)))
                if option != "cut" or value != given:
                    changes.setdefault(option, self.options.by_column(option))[name] = value
        return {option: _written(option, by_column) for option, by_column in changes.items()}


def _covering(proposed: list[dict[str, Any]]) -> dict[str, Any]:
    """One value of each option, which covers all the proposed ones."""
    covering: dict[str, Any] = {}
    for option in dict.fromkeys(chain(*proposed)):
        values = [*dict.fromkeys(chain(*(listed(each[option]) for each in proposed if option in each)))]
        if option == "cut":
            covering[option] = values[0]
        elif option != "scale":
            covering[option] = sorted(values, key=in_order) if option == "missing" else values
        elif any(map(is_word, values)):
            covering[option] = sorted(values, key=lambda word: rank_of(word) or 0)
        else:
            covering[option] = min(values), max(values)
    return covering


def _written(option: str, by_column: dict[Any, Any]) -> Any:
    """With lists for values, and no mapping if one value holds for all columns."""
    if option in ("yes", "no", "missing"):
        by_column = {name: list(values) for name, values in by_column.items()}
    return by_column[OTHERS] if [*by_column] == [OTHERS] else by_column


def _names(names: list[Any]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return ", ".join(f"{name!r:.40}" for name in names[:_MOST_NAMED]) + more
