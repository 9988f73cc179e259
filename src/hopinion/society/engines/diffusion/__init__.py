"""The diffusion engine: approximate, for many people with many neurons, and the limit of infinitely many.

It keeps, in each class of neurons, each person's mean value and the mean product of each two people's values.
A turn moves these as their expectations move, and adds to the mean a normal noise of the right variance. A
class and its mirror image feel opposite fields, so they are one class here, in which the last pattern is −1.
A synchronous step renews all products at once from the old values. docs/diffusion.md has the equations and
the measured error.

With infinitely many neurons, a random start has infinitesimal normal means. At T = 0 a field of exactly zero
takes its sign from a fair coin, as noise would give it one at any size. Once someone is warm, the engine also
follows to first order what noise would do to each mean. It refuses when noise of 1e-6, that of 1e12 neurons,
would grow to 0.01 or decide the sign of a cold field. In shuffled and random order a sample can pass an
unstable point by chance, so there it asks for 1e6 times more, unless the field itself is about zero.
"""
