"""One module for each subcommand of the runner."""
