"""From overlaps to outcomes. One compiled verdict serves every engine."""

import math
from typing import NamedTuple

import numpy as np

from hopinion.kernels.chunks import aligned_zeros
from hopinion.kernels.compile import helper, inline, kernel
from hopinion.kernels.neighbours import Neighbours
from hopinion.kernels.references import refer, stay_apart
from hopinion.society.outcomes import DISCORD, LARGEST_CLUSTER, Ledger
from hopinion.society.setting import Setting

# The places in `Book.marks`.
STEP = 0  # the steps made so far
AGREED = 1  # the |opinion| of the present consensus, or 0
SINCE = 2  # the step at which that began
FROZEN = 3  # one more than the first step at which nothing could change, or 0
RECORDS = 4  # how many records of this sample are written
MARKS = 5  # all are zero at the start of a sample


class Book(NamedTuple):
    """What is known of one sample, whatever its engine."""

    sums: np.ndarray  # (k, P), overlaps times `Setting.neurons`; the engine keeps them current
    marks: np.ndarray  # (MARKS,) int64
    held: np.ndarray  # (k,) int64, scratch: each person's |opinion|
    roots: np.ndarray  # (k,) int64, scratch for clusters
    votes: np.ndarray  # (P + 1,) int64, scratch


def new_book(people: int, patterns: int) -> Book:
    counters = (aligned_zeros(size, dtype=np.int64) for size in (MARKS, people, people, patterns + 1))
    return Book(aligned_zeros(people, patterns, dtype=float), *counters)


@inline
def _judge(sums: np.ndarray, neurons: float, agreement: float) -> tuple[int, float]:
    """One person's signed opinion, and largest |sum|."""
    opinion, largest = 0, 0.0
    for pattern in range(len(sums)):
        if abs(sums[pattern]) > largest:
            opinion, largest = (pattern + 1 if sums[pattern] > 0 else -pattern - 1), abs(sums[pattern])
        elif abs(sums[pattern]) == largest:
            opinion = 0
    return (opinion if (neurons + largest) / (2 * neurons) >= agreement else 0), largest


@inline
def _common_opinion(sums: np.ndarray, neurons: float, agreement: float) -> int:
    """The |opinion| that everyone holds, or 0."""
    common = 0
    for person in range(len(sums)):
        held = abs(_judge(sums[person], neurons, agreement)[0])
        if held == 0 or (person and held != common):
            return 0
        common = held
    return common


@inline
def note_consensus(marks: np.ndarray, sums: np.ndarray, neurons: float, agreement: float) -> None:
    """Call this at step 0 and after each step."""
    agreed = _common_opinion(sums, neurons, agreement)
    if agreed != marks[AGREED]:
        marks[AGREED], marks[SINCE] = agreed, marks[STEP]


@inline
def note_frozen(marks: np.ndarray) -> None:
    """Call this whenever nothing can change."""
    if not marks[FROZEN]:
        marks[FROZEN] = marks[STEP] + 1


@helper
def _count_votes(votes: np.ndarray, held: np.ndarray, voters: np.ndarray, everyone: bool) -> int:
    """Fill `votes`, the undecided first, and return the one most frequent vote, or 0."""
    for vote in range(len(votes)):
        votes[vote] = 0
    for person in range(len(held)):
        votes[held[person]] += everyone or voters[person]
    winner = most = 0
    for vote in range(1, len(votes)):
        if votes[vote] >= most:
            winner, most = (vote if votes[vote] > most else 0), votes[vote]
    return winner


@inline
def _count_clique(votes: np.ndarray, held: np.ndarray, members: np.ndarray) -> None:
    for vote in range(len(votes)):
        votes[vote] = 0
    for member in members:
        votes[held[member]] += 1


@helper
def _discord(ties: Neighbours, held: np.ndarray, votes: np.ndarray) -> float:
    """NaN if there are no ties."""
    pairs, differing = len(ties.sources), 0
    if ties.clique:
        _count_clique(votes, held, ties.sources)
        for count in votes:
            differing += count * (pairs - count)
        pairs *= pairs - 1
    else:
        for person in range(len(held)):
            for tie in range(ties.first[person], ties.last[person]):
                differing += held[ties.sources[tie]] != held[person]
    return differing / pairs if pairs else math.nan


@inline
def _root(roots: np.ndarray, person: int) -> int:
    while roots[person] >= 0:
        if roots[roots[person]] >= 0:
            roots[person] = roots[roots[person]]
        person = roots[person]
    return person


@helper
def _largest_cluster(ties: Neighbours, held: np.ndarray, votes: np.ndarray, roots: np.ndarray) -> int:
    """By union-find. A root holds minus the size of its cluster."""
    largest = 0
    for person in range(len(held)):
        roots[person] = -1
        largest |= held[person] > 0
    if ties.clique:
        _count_clique(votes, held, ties.sources)
        for count in votes[1:]:
            largest = max(largest, count)
        return largest
    for person in range(len(held)):
        for tie in range(ties.first[person], ties.last[person]):
            if held[person] and held[ties.sources[tie]] == held[person]:
                one, other = _root(roots, person), _root(roots, int(ties.sources[tie]))
                if one != other:
                    one, other = (one, other) if roots[one] <= roots[other] else (other, one)
                    roots[one] += roots[other]
                    roots[other] = one
                    largest = max(largest, -roots[one])
    return largest


@helper
def write(setting: Setting, book: Book, ledger: Ledger, slot: int) -> None:
    """Write the wanted outcomes of the present state into one slot of the ledger."""
    stay_apart()
    sums, marks, held, votes = book.sums, book.marks, book.held, book.votes
    people, conviction, signed = len(sums), 0.0, 0
    for person in range(people):
        opinion, largest = _judge(sums[person], setting.neurons, setting.agreement)
        held[person] = abs(opinion)
        conviction += largest
        signed += opinion
        if len(ledger.opinion):
            ledger.opinion[slot, person] = opinion
        if len(ledger.overlap):
            for pattern in range(sums.shape[1]):
                ledger.overlap[slot, person, pattern] = sums[person, pattern] / setting.neurons
    if not (len(ledger.numbers) or len(ledger.share)):
        return

    discord = _discord(setting.ties, held, votes) if ledger.columns[DISCORD] >= 0 else 0.0
    clustered = ledger.columns[LARGEST_CLUSTER] >= 0
    cluster = _largest_cluster(setting.ties, held, votes, book.roots) if clustered else 0
    core_winner = _count_votes(votes, held, setting.core, False)
    core_undecided = votes[0]
    winner = _count_votes(votes, held, setting.core, True)
    consensus = winner > 0 and votes[winner] == people
    since = marks[SINCE] if winner == marks[AGREED] else marks[STEP]  # a change may just have made it
    numbers = (
        1.0 * consensus,
        1.0 * (consensus and abs(signed) == winner * people),
        conviction / (people * setting.neurons),
        votes[0] / people,
        float(since) if consensus else math.nan,
        marks[FROZEN] - 1.0 if marks[FROZEN] else math.nan,
        1.0 * (core_winner > 0 and core_winner == winner),
        float(core_undecided),
        discord,
        cluster / people,
    )
    for place, number in enumerate(numbers):
        if ledger.columns[place] >= 0:
            ledger.numbers[slot, ledger.columns[place]] = number
    if len(ledger.share):
        for pattern in range(sums.shape[1]):
            ledger.share[slot, pattern] = votes[pattern + 1] / people


@kernel
def write_now(setting: Setting, book: Book, ledger: Ledger, slot: int) -> None:
    """`write`, for Python."""
    write(refer(setting), refer(book), refer(ledger), slot)
