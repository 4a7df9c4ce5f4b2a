"""Estimators that no library has. The printer copies them into `pipeline.py`."""
