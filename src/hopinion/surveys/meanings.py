"""The rules by which a column gets its coding. No number becomes an answer by a guess."""

from typing import Any

from hopinion.errors import InputError
from hopinion.surveys.coding import GAP, NO, YES, BeliefCoding
from hopinion.surveys.options import ColumnOptions
from hopinion.surveys.questions import Question
from hopinion.surveys.values import NO_ANSWER, Value, is_word, key_of, shown
from hopinion.tables.cells import TRUTHS

Meanings = dict[Value, int]


def code(question: Question, options: ColumnOptions) -> BeliefCoding:
    """The coding that the options and the file give to a column. It may leave some values unread."""
    named = _named(question, options)
    sides = {key_of(value) for value, meaning in named.items() if meaning != GAP and value != ""}
    has_named = not sides.isdisjoint(map(key_of, question.values))
    if not has_named:  # the yes and no are meant for other columns
        named = {value: meaning for value, meaning in named.items() if key_of(value) not in sides}
    known = dict.fromkeys(question.declared_missing, GAP) | named
    settled = {*map(key_of, known)}
    rest = [value for value in question.values if key_of(value) not in settled and not question.is_gap(value)]
    truths = {value: TRUTHS.get(str(key_of(question.word(value)))) for value in rest}
    if None not in truths.values() and not (options.own_scale and (question.labels or options.scale)):
        known |= {value: YES if truth else NO for value, truth in truths.items()}
        return _coding(question, known, plain=not has_named and not question.labels)
    if _is_binary(question, rest, options, named if has_named else {}):
        known |= {value: YES if value == 1 else NO for value in rest}
        return _coding(question, known, plain=not has_named)
    if options.cut is None or (has_named and options.yes and options.no and not options.own_scale):
        return _coding(question, known)
    return _cut(question, rest, options, known)


def unread(question: Question, coding: BeliefCoding) -> list[Value]:
    """The values of a column that have no meaning."""
    return [value for value in question.values if coding.meaning(value) is None]


def _named(question: Question, options: ColumnOptions) -> Meanings:
    meanings: dict[Value, tuple[Value, int]] = {}
    for values, meaning in (options.yes, YES), (options.no, NO), (options.missing, GAP):
        for value in question.coded(values):
            if meanings.setdefault(key_of(value), (value, meaning))[1] != meaning:
                twice = shown([value], question.labels)
                raise InputError(
                    f"for column {question.name!r}, {twice} stands twice among yes, no and missing"
                )
    return dict(meanings.values())


def _coding(question: Question, meanings: Meanings, **facts: Any) -> BeliefCoding:
    yes, no, missing = (
        tuple(value for value in meanings if meanings[value] == side) for side in (YES, NO, GAP)
    )
    labels = tuple(question.labels.items())
    return BeliefCoding(name=question.name, yes=yes, no=no, missing=missing, labels=labels, **facts)


def _is_binary(question: Question, rest: list[Value], options: ColumnOptions, named: Meanings) -> bool:
    """Whether the values that are left are 1 and 0, or 1 and −1, and nothing else speaks of them."""
    if not ({*rest} <= {0, 1} or {*rest} <= {-1, 1}):
        return False
    if options.own_scale or (options.scale and len(rest) < 2):
        return False
    if any(NO_ANSWER.search(question.labels.get(value, "")) for value in rest):
        return False
    if named:
        return rest == [1] and YES not in named.values()
    return all(map(is_word, options.yes)) or all(map(is_word, options.no))


def _cut(question: Question, rest: list[Value], options: ColumnOptions, known: Meanings) -> BeliefCoding:
    assert options.cut is not None
    scale = options.scale or _usual_scale([value for value in rest if not is_word(value)], options)
    cut = question.coded([options.cut])[0]
    if scale is None or (options.scale is None and is_word(cut)):
        return _coding(question, known)
    steps = [question.coded([answer]) for answer in scale]
    yes = _from_cut(scale, [codes[0] for codes in steps], cut)
    if options.scale and (yes is None or yes[0] or not yes[-1]):
        raise InputError(
            f"for column {question.name!r}, the cut {options.cut!r} does not divide the scale "
            f"{shown(scale, {})}; it must be the first answer that means yes"
        )
    if len(scale) == 2 and not any(map(is_word, scale)):
        return _coding(question, known, scale=scale, cut=cut)
    named = {*map(key_of, known)}.difference(question.declared_missing)
    for codes, is_yes in zip(steps, yes or (), strict=True):
        known |= {value: YES if is_yes else NO for value in codes if key_of(value) not in named}
    return _coding(question, known, cut=cut)


def _usual_scale(values: list[Any], options: ColumnOptions) -> tuple[int, int] | None:
    """The scale of whole numbers that all lie from 1 to 5, or are consecutive and lie from 1 to 7."""
    if not {*values} <= {*range(1, 8)}:
        return None
    if {*values} == {1, 2} and options.cut != 2 and not options.own_scale:  # more likely yes and no
        return None
    if max(values, default=1) <= 5:
        return 1, 5
    return (1, 7) if max(values) - min(values) < len({*values}) else None


def _from_cut(scale: tuple[Value, ...], codes: list[Any], cut: Any) -> list[bool] | None:
    """For each answer of a scale, whether it means yes. A number may also cut between two numbers."""
    keys = [*map(key_of, codes)]
    if key_of(cut) in keys:
        return [place >= keys.index(key_of(cut)) for place in range(len(keys))]
    if is_word(cut) or any(map(is_word, scale)):
        return None
    return [value > cut if codes[0] < codes[-1] else value < cut for value in codes]


def code_as(own: BeliefCoding, question: Question, options: ColumnOptions) -> BeliefCoding:
    """The coding of a column by a mind's own. The options may add to that, but not contradict it."""
    named = {*map(key_of, question.coded((*options.yes, *options.no, *options.missing)))}
    missing = (*options.missing, *(value for value in own.missing if key_of(value) not in named))
    anew, extended = code(question, options._replace(missing=missing)), _extended(own, question, missing)
    if unread(question, anew):
        cuts = {*map(key_of, question.coded(cut for cut in (own.cut, options.cut) if cut is not None))}
        if len(cuts) > 1:
            raise own.contradicted()
        return extended
    own.require_agreement(anew)
    was_cut_already = anew.plain and bool(anew.yes and anew.no)
    return anew if unread(question, extended) or (was_cut_already and own.scale) else extended


def _extended(own: BeliefCoding, question: Question, missing: tuple[Value, ...]) -> BeliefCoding:
    """A mind's coding with further codes for a gap, and with what this column's file declares."""
    if own.plain:
        blank = [("",) if "" in side and "" not in missing else () for side in (own.yes, own.no)]
        return code(question, ColumnOptions(yes=blank[0], no=blank[1], missing=missing))
    gaps = {*map(key_of, question.coded(missing))}
    yes, no = ([value for value in side if key_of(value) not in gaps] for side in (own.yes, own.no))
    missing = (*question.coded(missing), *question.declared_missing)
    return own.replace(yes=yes, no=no, missing=missing, labels=tuple(question.labels.items()))
