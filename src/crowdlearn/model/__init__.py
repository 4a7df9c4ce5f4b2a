"""One run from table to model folder, and the use of a saved model."""
