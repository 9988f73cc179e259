"""The engines that make a society's steps, and the choice among them."""
