"""Data sets, recipes and metrics. Imports no Django."""
