"""The refusal of columns that cannot be read: it shows their values, and the options to paste."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from hopinion.errors import InputError
from hopinion.surveys.coding import BeliefCoding
from hopinion.surveys.meanings import unread
from hopinion.surveys.options import OTHERS, SurveyOptions
from hopinion.surveys.proposals import Proposal, propose, rank_of
from hopinion.surveys.questions import Question
from hopinion.surveys.values import in_order, is_word, shown
from hopinion.tables.advice import Advice, OptionNeeded

_WEIGHT = re.compile(r"(?i)wei?ght|wgt|(\b|_)wt|wt(\b|_)|gewicht")
_MOST_NAMED = 12  # columns
_HOW_TO_READ = "To read a column, give it a scale and a cut, or name its values in yes, no and missing"

Meanings = list[int | None]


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
            return None not in self._meanings(question, self._by_column({question.name: further}))

        return propose(question, self.options.of(question.name), self.code(question, self.options), reads)

    def _meanings(self, question: Question, changes: dict[str, Any]) -> Meanings:
        try:
            return [*map(self.code(question, self.options.replace(**changes)).meaning, question.values)]
        except InputError:
            return [None]

    def _options_for(self, alike: list[Any], proposals: dict[Any, Any]) -> dict[str, Any]:
        """Options for the whole table if they read no column otherwise than its own would; else by column."""
        own = {name: proposal.options for name, proposal in proposals.items() if proposal}
        if "weights" in own[alike[0]]:
            return own[alike[0]]
        shared = self._shared([own[name] for name in alike])
        for question in self.questions:
            got = self._meanings(question, shared)
            if None in got and question.name in proposals and question.name not in alike:
                continue
            further = {name: value for name, value in own.get(question.name, {}).items() if name != "weights"}
            if None in got or got != self._meanings(question, self._by_column({question.name: further})):
                return self._by_column({name: own[name] for name in alike[:_MOST_NAMED]})
        return {option: value for option, value in shared.items() if value != getattr(self.options, option)}

    def _shared(self, proposed: list[dict[str, Any]]) -> dict[str, Any]:
        changes = {}
        for option in dict.fromkeys(option for options in proposed for option in options):
            given = getattr(self.options, option)
            usual = given.get(OTHERS) if isinstance(given, Mapping) else given
            value = _joined(option, usual, [options[option] for options in proposed if option in options])
            changes[option] = {**given, OTHERS: value} if isinstance(given, Mapping) else value
        return _as_lists(changes)

    def _by_column(self, proposed: dict[Any, dict[str, Any]]) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        for name, options in proposed.items():
            for option, value in options.items():
                if option == "cut" and value == self.options.of(name).cut:
                    continue
                kept = self.options.of(name).missing if option == "missing" else None
                changes.setdefault(option, self.options.by_column(option))[name] = _joined(
                    option, kept, [value]
                )
        return _as_lists(changes)


def _joined(option: str, given: Any, proposed: list[Any]) -> Any:
    """One value of an option that covers the proposed ones. A list also keeps the values that were given."""
    if option == "cut":
        return proposed[0]
    values = list(dict.fromkeys(value for some in proposed for value in some))
    if option == "scale" and any(map(is_word, values)):
        return sorted(values, key=lambda word: rank_of(word) or 0)
    if option == "scale":
        return min(values), max(values)
    if option == "missing":
        values.sort(key=in_order)
    return list(dict.fromkeys([*(given or ()), *values]))


def _as_lists(changes: dict[str, Any]) -> dict[str, Any]:
    """As users write them: only the two ends of a scale are a tuple."""

    def listed(option: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: listed(option, item) for name, item in value.items()}
        return list(value) if isinstance(value, tuple) and option != "scale" else value

    return {option: listed(option, value) for option, value in changes.items()}


def _names(names: list[Any]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return ", ".join(f"{name!r:.40}" for name in names[:_MOST_NAMED]) + more
