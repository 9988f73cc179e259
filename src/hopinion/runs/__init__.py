"""The model protocol, and running samples of any model into a result."""
