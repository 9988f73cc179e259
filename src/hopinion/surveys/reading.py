"""From a survey's table to its answers."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

import numpy as np

from hopinion.errors import InputError
from hopinion.surveys.answers import Answers
from hopinion.surveys.bookkeeping import recorded_by_program, why_no_belief
from hopinion.surveys.coding import BeliefCoding, Coding
from hopinion.surveys.meanings import code, code_as, unread
from hopinion.surveys.options import SurveyOptions, find_columns, listed
from hopinion.surveys.questions import Question, open_survey
from hopinion.surveys.refusals import Refusal
from hopinion.surveys.values import Value, as_value, in_order, is_word, key_of, shown
from hopinion.tables.advice import Advice, OptionNeeded
from hopinion.tables.cells import is_id_name

Values = Value | Iterable[Value] | Mapping[Any, Value | Iterable[Value]]


def read_answers(
    table: Any,
    *,
    scale: Iterable[Value] | Mapping[Any, Iterable[Value]] | None = None,
    cut: Value | Mapping[Any, Value] | None = None,
    yes: Values = (),
    no: Values = (),
    missing: Values = (),
    columns: Iterable[Any] | None = None,
    ignore: Iterable[Any] = (),
    weights: str | int | None = None,
    header_rows: int | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Answers:
    """A survey as yes, no and gaps, for `Hopfield.fit` and `Beliefs`. `summary()` shows how it was read.

    Columns of yes/no, true/false, 1/0 and 1/−1 need no option. A blank cell, NA and NaN are gaps. Any other
    value is refused until an option gives it a meaning. Each of `scale`, `cut`, `yes`, `no` and `missing` is
    one for all columns, or a mapping by column, in which "*" stands for the other columns.

    Args:
        table: A text, Excel, SPSS or Stata file, a DataFrame or an array, with a row for each respondent.
        scale: The lowest and the highest number, such as (0, 10), or all answers in their order.
        cut: The answer from which on a scale means yes. It needs no `scale` for whole numbers that all lie
            from 1 to 5, or are consecutive and lie from 1 to 7.
        yes: Words or numbers that mean yes, such as "agree".
        no: Those that mean no; "" is a blank cell, as for a box that was not ticked.
        missing: Those that mean a gap, such as [8, 9] or "Don't know".
        columns: The columns to take, in this order; by default all but ids and a survey program's own.
        ignore: Columns to leave out.
        weights: The column of survey weights.
        header_rows: How many rows the header of a file has, if that cannot be told; 0 for none.
        encoding: That of a file, such as "cp1252"; by default UTF-8, or what SPSS and Stata declare.
        sheet: The sheet of a workbook that has several.

    >>> table = {"tax": [5, 2, 4, 1], "aid": [4, 9, 1, 5]}
    >>> answers = hp.hopfield.read_answers(table, scale=(1, 5), cut=4, missing=[9])
    >>> print(answers.summary().loc["aid", ["yes", "no", "gaps"]].to_numpy())
    [2 1 1]
    """
    options = {name: value for name, value in locals().items() if name != "table"}
    return Reading(table, SurveyOptions(**options)).answers()


def as_answers(table: Any, **options: Any) -> Answers:
    """Answers that are read already, or a table read with the options of `read_answers`."""
    if not isinstance(table, Answers):
        return Reading(table, SurveyOptions(**options)).answers()
    if options:
        raise InputError(f"these answers are read already; give {next(iter(options))} to read_answers")
    return table


def read_groups(table: Any, by: Any, groups: Any = None, **options: Any) -> dict[Value, Answers]:
    """The answers of two of the groups that a column names, under one coding; see `compare_groups`."""
    if isinstance(table, Answers):
        raise InputError("answers that are read already have no groups; give the table itself")
    if by is None:
        raise InputError("by must name the column that holds the groups")
    reading = Reading(table, SurveyOptions(**options), by=by)
    question = reading.survey.question(reading.by)
    missing = {*map(key_of, question.coded(reading.options.of(reading.by).missing))}
    missing.update(question.declared_missing)
    counts = np.bincount(question.places[reading.kept], minlength=len(question.values))
    members: dict[Value, list[int]] = {}
    for place, value in sorted(enumerate(question.values), key=lambda pair: in_order(pair[1])):
        if counts[place] and key_of(value) not in missing and not question.is_gap(value):
            members.setdefault(question.word(value), []).append(place)
    if without := counts.sum() - counts[[*chain(*members.values())]].sum():
        reading.notes.append(f"rows without {reading.by!r} were left out: {without:,}")
    return {
        group: reading.answers(reading.kept & np.isin(question.places, members[group]))
        for group in _two_of(list(members), groups, by)
    }


def _two_of(found: list[Value], wanted: Any, by: Any) -> list[Value]:
    if wanted is None:
        if len(found) != 2:
            advice = "; name two of them in groups" * (len(found) > 2)
            has = f"column {by!r} has {len(found):,}: {shown(found, {})}"
            raise InputError(f"a comparison needs two groups, and {has}{advice}")
        return found
    spellings, chosen = {key_of(as_value(group)): group for group in found}, []
    for group in listed(wanted):
        if (key := key_of(as_value(group))) not in spellings:
            raise InputError(f"unknown group {group!r}: column {by!r} has {shown(found, {})}")
        chosen.append(spellings[key])
    if not len(chosen) == len({*chosen}) == 2:
        raise InputError(f"groups must name two different groups, not {wanted!r}")
    return chosen


class Reading:
    """A table while it is read: by the options, or by a mind's `own` coding, to which they may add.

    `wanted` names the columns that a mind needs, and `by` a column of groups, which is no belief.
    """

    def __init__(
        self,
        table: Any,
        options: SurveyOptions,
        own: Coding | None = None,
        *,
        wanted: Iterable[str] | None = None,
        by: Any = None,
    ) -> None:
        self.survey, self.notes = open_survey(table, options, own), list[str]()
        names = list(self.survey.cells)
        self.numbered = all(isinstance(name, int) for name in names)
        self.no_weight: tuple[Value, ...] = ()
        is_weighted = own and isinstance(own.weights, str) and key_of(own.weights) in map(key_of, names)
        if own and is_weighted and options.weights is None:
            options, self.no_weight = options.replace(weights=own.weights), own.no_weight
        if wanted and not self.numbered:
            options = options.replace(columns=wanted)
        self.options = options.among(names)
        self.by = None if by is None else find_columns([by], names)[0]
        self.own = self._matched(own) if own else {}
        self.questions = self._beliefs()
        self.codings = [self._code(question, self.options) for question in self.questions]
        if any(map(unread, self.questions, self.codings)):
            refusal = Refusal(self.questions, self.options, self._code)
            raise refusal.error(self.survey.header_rows, may_ignore=not (own or wanted))
        self._require_header()
        columns = [
            np.array([*map(coding.meaning, question.values)], np.int8)[question.places]
            for question, coding in zip(self.questions, self.codings, strict=True)
        ]
        self.rows = np.stack(columns, axis=1)
        self.kept = self._respondents()
        self.weights = None if self.options.weights is None else self._weights()

    def answers(self, chosen: np.ndarray | None = None) -> Answers:
        """Those of all respondents, or of the rows that are marked True."""
        chosen = self.kept if chosen is None else chosen
        if not chosen.any():
            raise InputError("the table has no rows of answers")
        return Answers.of(
            self.rows[chosen],
            weights=None if self.weights is None else self.weights[chosen],
            names=None if self.numbered else tuple(str(question.name) for question in self.questions),
            coding=Coding(
                beliefs=tuple(self.codings), weights=self.options.weights, no_weight=self.no_weight
            ),
            notes=tuple(self.notes),
        )

    def _candidates(self) -> list[Any]:
        others = (*self.options.ignore, self.options.weights, self.by)
        return [
            name for name in dict.fromkeys(self.options.columns or self.survey.cells) if name not in others
        ]

    def _matched(self, own: Coding) -> dict[Any, BeliefCoding]:
        """The column for each of a mind's beliefs: by its name, or by order if one side has no names."""
        names = [belief.name for belief in own.beliefs]
        if self.numbered or all(isinstance(name, int) for name in names):
            given = [name for name in self._candidates() if self.numbered or not is_id_name(name)]
            if len(given) == len(names):
                names = given
            elif not {*names} <= {*given}:
                raise InputError(
                    f"the answers have {len(given):,} columns for a mind of {len(names):,} beliefs"
                )
        return dict(zip(find_columns(names, self.survey.cells), own.beliefs, strict=True))

    def _code(self, question: Question, options: SurveyOptions) -> BeliefCoding:
        given = options.of(question.name)
        return code_as(self.own[question.name], question, given) if self.own else code(question, given)

    def _beliefs(self) -> list[Question]:
        """The columns that hold answers."""
        if self.own:
            return [self.survey.question(name).recoded(dict(own.labels)) for name, own in self.own.items()]
        questions, recorded, skipped = [], recorded_by_program(self.survey.cells), []
        for name in self._candidates():
            is_wanted = self.options.columns is not None or self.options.of(name).own
            if name in recorded and not is_wanted:
                skipped.append(name)
                continue
            question = self.survey.question(name)
            if not is_wanted and (reason := why_no_belief(question, self.options.of(name))):
                self.notes.append(f"column {name or 1!r} {reason}, and was left out")
            else:
                questions.append(question)
        if skipped:
            self.notes.append(f"the survey program's own {len(skipped)} columns were left out")
        if not questions:
            raise InputError("; ".join(["the table has no column of answers", *self.notes[:5]]))
        return questions

    def _require_header(self) -> None:
        """Raise if the names of the columns are a respondent's answers."""
        names = [(coding.name, coding) for coding in self.codings if isinstance(coding.name, str)]
        on_scale = all(coding.cut is not None and coding.meaning(name) for name, coding in names)
        if self.survey.header_rows and self.options.header_rows is None and names and on_scale:
            raise OptionNeeded(
                "the table's first row holds answers", Advice({"header_rows": 0}, "if it has no header")
            )

    def _respondents(self) -> np.ndarray:
        """Which rows hold an answer. An empty row is nobody's if all the others have an id or the like."""
        kept = np.array(self.rows.any(axis=1))
        empty = np.full(len(self.rows), self.survey.header_rows is not None)
        for cells in self.survey.cells.values() if empty.all() else ():
            empty[empty] = cells[empty] == ""
        beliefs = {question.name for question in self.questions}
        others = (cells for name, cells in self.survey.cells.items() if name not in beliefs)
        if (kept & empty).any() and any((cells[~empty] != "").all() for cells in others):
            kept &= ~empty
        if unticked := int((kept & empty).sum()):
            self.notes.append(f"empty rows count as respondents who ticked no box: {unticked:,}")
        if silent := int((~kept & ~empty).sum()):
            self.notes.append(f"rows without any answer were left out: {silent:,}")
        return kept

    def _weights(self) -> np.ndarray:
        """Each row's weight. Rows that have none, or 0, are no longer kept."""
        question = self.survey.question(name := self.options.weights)
        given = self.options.of(name)
        self.no_weight += given.missing if "missing" in given.own else ()
        none = {*map(key_of, self.no_weight), *question.declared_missing}
        values = [0 if key_of(value) in none else value for value in question.values]
        weights = np.array([-1 if is_word(value) else value for value in values], float)[question.places]
        if (faulty := self.kept & (weights < 0)).any():
            found = [question.values[place] for place in np.unique(question.places[faulty])]
            missing = {key: list(codes) for key, codes in self.options.by_column("missing").items()}
            advice = [Advice({"missing": missing | {name: found}}, "to leave those rows out")]
            cause = f"the weights in column {name!r} must be numbers from 0 on, not {shown(found, {})}"
            raise OptionNeeded(cause, *advice if len(found) < 5 else ())
        if zeros := int((self.kept & (weights == 0)).sum()):
            self.notes.append(f"rows without weight were left out: {zeros:,}")
        self.kept &= weights > 0
        return weights
