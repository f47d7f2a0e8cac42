"""The subcommands of `montgen`, one to a module."""
