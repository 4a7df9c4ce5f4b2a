"""Programs: the tree, the component catalogue, and the printer with its helpers."""
