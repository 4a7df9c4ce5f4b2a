"""The search: strategies propose programs, the evaluator scores them, a blend is chosen."""
