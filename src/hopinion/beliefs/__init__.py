"""Networks of beliefs inside a social network."""
