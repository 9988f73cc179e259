"""Compiled pieces that several models share."""
