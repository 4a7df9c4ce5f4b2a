"""Results as JSON lines, appended one by one so that an interrupted run can go on."""

import json
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).parent / "results"


class Records:
    """The lines of one results file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        lines = path.read_text().splitlines() if path.exists() else []
        self.rows: list[dict[str, Any]] = [json.loads(line) for line in lines]

    def has(self, **key: object) -> bool:
        return any(key.items() <= row.items() for row in self.rows)

    def add(self, **row: object) -> None:
        self.rows.append(row)
        with self.path.open("a") as file:
            print(json.dumps(row), file=file)
        print(json.dumps(row), flush=True)
