"""Exact descriptions of machine words."""
