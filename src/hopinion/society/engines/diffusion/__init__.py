"""The diffusion engine: approximate, for many people with many neurons, and the limit of infinitely many.

It keeps, in each class of neurons, each person's mean value and the mean product of each two people's values.
A turn moves these as their expectations move, and adds to the mean a normal noise of the right variance. A
class and its mirror image feel opposite fields, so they are one class here, in which the last pattern is −1.
docs/diffusion.md has the equations and the measured error.
"""
