"""Learning from the programs that people wrote."""
