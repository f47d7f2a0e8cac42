"""Processors that run on symbolic words, or on plain integers."""
