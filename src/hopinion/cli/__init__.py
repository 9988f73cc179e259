"""The `hopinion` command: parsing and printing only."""
