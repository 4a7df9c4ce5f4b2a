"""Runs one program and records what it does with its data.

This package runs on its own under the program's interpreter. So it keeps to Python 3.7, works
with old and new libraries alike, and imports nothing of crowdlearn but the summary.
"""
