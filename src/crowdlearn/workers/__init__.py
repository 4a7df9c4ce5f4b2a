"""Calls that run in other processes, here or on a cluster, and that can always be stopped."""
