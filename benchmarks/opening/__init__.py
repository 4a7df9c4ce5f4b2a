"""Learning the opening list: the recipes to try, their trials, and the order to put them in."""
