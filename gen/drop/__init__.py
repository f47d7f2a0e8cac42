"""A drop: the folder of files that a user copies into their project."""
