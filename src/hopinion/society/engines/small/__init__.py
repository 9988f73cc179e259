"""The small engine: exact, for every built-in model with few neurons.

A person is a word, or a few, so that a large society stays in the cache. A turn decides all neurons of a word
at once, in the lanes of a vector, and has no cost that is fixed by the width of a chunk.
"""
