"""The counts engine: exact, for few people and any number of neurons.

A class is the set of neurons with the same value in every pattern, and a column is the value that each
person holds at a neuron. Neurons of one class and column are interchangeable, so only their number is kept,
and a turn redraws those numbers by binomials. People outside a core need no place in the column.

A class and its mirror image behave as opposites until a zero field gives +1 in both. Until then, where the
patterns are random, the cells are *folded*: the mirror image is turned over and counted with the class, which
halves the draws. Nothing has depended on which neurons were turned, so fair coins can unfold them exactly.
"""
