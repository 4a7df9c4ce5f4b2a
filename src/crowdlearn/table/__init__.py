"""Tables: reading files, column roles, the task, leak checks and validation splits."""
