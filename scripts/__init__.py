"""What the Makefile runs in a checkout. None of it is installed."""
