"""Ways to draw a neighbour for each neuron, from which the rules make their compiled forms."""
