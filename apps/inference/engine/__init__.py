"""Pixels in, assessment out. Imports no Django, and torch only to run on a GPU."""
