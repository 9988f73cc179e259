"""What a column that cannot be read most likely means. This only ever becomes advice, never a reading."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from hopinion.surveys.coding import GAP, NO, YES, BeliefCoding
from hopinion.surveys.options import ColumnOptions
from hopinion.surveys.questions import Question
from hopinion.surveys.values import NO_ANSWER, Value, in_order, is_word

_CODE = re.compile(r"-\d+|[789]|(\d)\1+|9+[5-9]")  # as surveys write "refused" or "don't know"
_LONGEST_SCALE = 11  # but for a thermometer

_LEADING_NUMBER = re.compile(r"-?\d+\b")
_NEUTRAL = re.compile(r"\b(neither|neutral|undecided|sometimes)\b")
_AGAINST = re.compile(r"\b(dis\w+|un\w+|no[nt]?|nein|oppose\w*|against|bad|poor|false|never|rarely)\b")
_FOR = re.compile(r"\b(agree|support|favou?r|approve|likely|satisfied|important|good|true|yes|often|always)")
_WEAK = re.compile(r"\b(somewhat|slightly|tend|probably|rather|fairly|mostly|little|not (very|too))\b")
_STRONG = re.compile(r"\b(strongly|very|extremely|completely|totally|definitely|at all|always|never)\b")


class Proposal(NamedTuple):
    """Options for one column, and the rest of the sentence that says when they are right."""

    options: dict[str, Any]
    condition: str


def propose(
    question: Question, options: ColumnOptions, coding: BeliefCoding, reads: Callable[[dict[str, Any]], bool]
) -> Proposal | None:
    """The likeliest reading, if there is one. `reads` tries whether further options cover all values."""
    meanings = {value: coding.meaning(value) for value in question.values}
    values = [value for value, meaning in meanings.items() if meaning != GAP and value != ""]
    codes = [value for value in _codes(question, values) if meanings[value] is None]
    if {YES, NO} <= {*meanings.values()}:
        codes += [value for value in values if meanings[value] is None and (is_word(value) or value == 0)]
    missing = {"missing": sorted({*codes}, key=in_order)} if codes else {}
    answers = sorted({*values} - {*codes}, key=in_order)
    if missing and answers and reads(missing):
        return Proposal(missing, "if these stand for no answer")
    proposal = _of_answers(question, answers, options.cut)
    if proposal and reads(proposal.options | missing):
        return Proposal(proposal.options | missing, proposal.condition)
    return None


def _codes(question: Question, values: list[Value]) -> list[Value]:
    """The values that look like codes for no answer: by their words, or as they lie apart from a scale."""
    said = [value for value in values if NO_ANSWER.search(str(question.word(value)))]
    numbers: list[Any] = sorted(value for value in values if not is_word(value) and value not in said)
    top = len(numbers)
    for place in range(len(numbers) - 1, 0, -1):
        if not _CODE.fullmatch(str(numbers[place])):
            break
        if numbers[place] > numbers[place - 1] + 1 and numbers[place - 1] > 0:
            top = place
    symmetric = top > 3 and 0 in numbers and numbers[0] == -numbers[top - 1] < -1
    return said + [value for value in numbers[:top] if value < 0 and not symmetric] + numbers[top:]


def _of_answers(question: Question, answers: list[Any], cut: Value | None) -> Proposal | None:
    if len(answers) == 1 and "" in question.values:
        return Proposal({"yes": answers, "no": [""]}, "if a blank cell is a box that was not ticked")
    words = [question.word(value) for value in answers]
    ranks = {word: rank for word in words[:_LONGEST_SCALE] if (rank := rank_of(word)) is not None}
    if len(answers) == 2:
        first, second = (ranks.get(word, 0) if is_word(word) else 0 for word in words)
        yes, no = answers[::-1] if first < second else answers  # of two codes, 1 is usually yes
        return Proposal({"yes": [yes], "no": [no]}, "if that is what they mean, or else swap yes and no")
    numbered = {bool(_LEADING_NUMBER.match(str(word))) for word in words}  # all of them, or none
    if len({*ranks.values()}) == len(answers) > 2 and any(map(is_word, words)) and len(numbered) == 1:
        scale = sorted(ranks, key=ranks.__getitem__)
        middle = 0 if ranks[scale[0]] < 0 else (ranks[scale[0]] + ranks[scale[-1]]) / 2
        cut = cut if cut in scale else next((word for word in scale if ranks[word] > middle), None)
        return Proposal({"scale": scale, "cut": cut}, "if that is their order, and yes begins at the cut")
    if len(answers) > 2 and not any(map(is_word, answers)) and _look_like_a_scale(answers):
        low, high = answers[0], answers[-1]
        cut = cut if isinstance(cut, int | float) else (low + high) // 2 + 1
        return Proposal({"scale": (low, high), "cut": cut}, "if that is the scale, and yes begins at the cut")
    return None


def _look_like_a_scale(numbers: list[float]) -> bool:
    """Whether sorted numbers are a few up to 11, or whole ones from about 0 to 100, unlike ages."""
    if numbers[-1] <= _LONGEST_SCALE:
        return len(numbers) <= 2 * _LONGEST_SCALE
    return (
        numbers[0] <= 10 and 90 <= numbers[-1] <= 100 and all(isinstance(number, int) for number in numbers)
    )


def rank_of(word: Value) -> float | None:
    """Where an answer stands on its scale: by the number that it begins with, or by its English words."""
    text = str(word).casefold()
    if number := _LEADING_NUMBER.match(text):
        return int(number[0])
    if _NEUTRAL.search(text):
        return 0
    strength = 1 if _WEAK.search(text) else 3 if _STRONG.search(text) else 2
    return -strength if _AGAINST.search(text) else strength if _FOR.search(text) else None
