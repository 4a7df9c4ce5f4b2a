"""Say what went wrong in a traced run."""

from typing import Any

NETWORK = "reaches for the network"
OUT_OF_TIME = "ran out of time"
CRASHED = "crashed"
MISSING_MODULE = "needs a module that is not installed"
ESCAPES = {"network": NETWORK, "write": "tries to write outside its folder"}
ERRORS = {
    "MemoryError": "ran out of memory",
    "ModuleNotFoundError": MISSING_MODULE,
    "FileNotFoundError": "needs a file that is not at hand",
}


def trouble(trace: dict[str, Any]) -> tuple[str, str]:
    """The gravest thing in a trace, as a reason and a detail. Both are empty for a clean run."""
    events = trace["events"]
    for kind, reason in ESCAPES.items():
        for event in events:
            if (event["event"], event.get("name")) == ("escape", kind):
                return reason, str(event["message"])
    if trace["timed_out"]:
        return OUT_OF_TIME, f"stopped after {trace['seconds']:.0f} s"
    if not events or events[-1]["event"] != "end":
        return CRASHED, trace["last_words"]
    for event in events:
        if event["event"] == "error":
            detail = f"{event['name']}: {event['message']}"
            return ERRORS.get(event["name"], "raised an error"), detail
    return "", ""
