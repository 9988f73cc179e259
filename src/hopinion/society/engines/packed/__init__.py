"""The packed engine: exact, for every built-in model, with 512 neurons in each operation.

A person is a row of bits, set where the neuron is +1. A turn has three stages: think, hear, and blend the two
by a random mask. Neurons are kept in blocks, each with its own random streams, so that threads can share one
huge sample and the result stays the same.
"""
