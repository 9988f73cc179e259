"""Files of networks and of people: a module for each format, and `files` to choose among them."""
