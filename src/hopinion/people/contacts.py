"""Contacts in a run: before each step, the ties of its window are put in place."""

from typing import Any

import numpy as np

from hopinion.compiling.calls import inline, kernel
from hopinion.compiling.records import aligned_zeros
from hopinion.kernels.contacts import OpenContacts
from hopinion.kernels.neighbours import Neighbours
from hopinion.kernels.pulse import abandoned
from hopinion.runs.loop import Process


def follow_contacts(
    process: Process,
    model: Any,
    given: Neighbours,
    *hooks: Any,
    members: np.ndarray | None = None,
    weighted: bool = True,
) -> Neighbours:
    """The ties that a sample's turns must read: those that are given, unless the model has contacts.

    The `hooks` are called whenever a window has been opened for a step. Only `members` keep their contacts.
    Unless they are `weighted`, a tie is listed once for each of its contacts.
    """
    if model.contacts is None:
        if process.contacts:
            process.set(contacts=[], before_step=[])
        return given
    arrays = model.contacts.layers(members, weighted)
    first, last = (aligned_zeros(model.people, dtype=np.int64) for _ in range(2))
    contacts = OpenContacts(
        present=Neighbours(first, last, arrays.sources, arrays.weights, arrays.cumulative),
        overall=given,
        windows=model.contacts.steps,
        numbers=arrays.numbers,
        layers=arrays.layers,
        listeners=arrays.listeners,
        offsets=arrays.offsets,
        only_draws=model.only_draws_neighbours,
        layer=len(arrays.numbers) - 1,
    )
    process.set(contacts=[contacts], before_step=[_open_window, *hooks])
    return contacts.present


@kernel
def _open_layer(contacts: OpenContacts, layer: int) -> None:
    if layer == contacts.layer:
        return
    first, last, layers = contacts.present.first, contacts.present.last, contacts.layers
    for listener in contacts.listeners[layers[contacts.layer] : layers[contacts.layer + 1]]:
        first[listener] = last[listener]
    for place in range(layers[layer], layers[layer + 1]):
        listener = contacts.listeners[place]
        first[listener], last[listener] = contacts.offsets[place], contacts.offsets[place + 1]
    contacts.layer = layer


@kernel
def _open_window(process: Process) -> None:
    contacts = process.contacts[0]
    numbers, layer, window = contacts.numbers, contacts.upcoming, process.step - 1
    if window >= contacts.windows:
        window %= contacts.windows
    if layer > 0 and numbers[layer - 1] >= window:  # the next round, or the next sample
        layer = 0
    while numbers[layer] < window:
        layer += 1
    contacts.upcoming = layer
    _open_layer(contacts, layer if numbers[layer] == window else len(numbers) - 1)


@inline
def measured_ties(process: Process, ties: Neighbours) -> Neighbours:
    """The ties that outcomes go by: those of the turns, or all contacts together."""
    return process.contacts[0].overall if len(process.contacts) else ties


@inline
def _holds_in(process: Process, layer: int, is_frozen: Any) -> bool:
    _open_layer(process.contacts[0], layer)
    return is_frozen(process)


@inline
def frozen_in_all_windows(process: Process, is_frozen: Any) -> bool:
    """Whether is_frozen(process) holds on the ties of every window.

    The window in which it last failed is tried first, so that the answer "no" mostly takes one test.
    """
    contacts = process.contacts[0]
    was_open, empty = contacts.layer, len(contacts.numbers) - 1
    layers = empty + (empty < contacts.windows)
    if process.step == 0:  # lest a sample depend on the one before
        contacts.witness = 0
    frozen = _holds_in(process, contacts.witness, is_frozen)
    if frozen and not (
        contacts.only_draws
        and _holds_in(process, empty + 1, is_frozen)
        and _holds_in(process, empty, is_frozen)
    ):
        for _ in range(layers - 1):
            contacts.witness = (contacts.witness + 1) % layers
            if abandoned(process.pulse) or not _holds_in(process, contacts.witness, is_frozen):
                frozen = False
                break
    _open_layer(contacts, was_open)
    return frozen
