"""The test suite. docs/testing.md describes it."""
