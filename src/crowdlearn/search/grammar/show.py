"""Rules as the text that a grammar file would hold."""

from crowdlearn.program.tree import PASSTHROUGH, Call, Constant, Ref, Sequence, Union, Value
from crowdlearn.search.grammar.rules import Rules, Symbol

WIDTH = 100


def show_rules(rules: Rules) -> str:
    lines = []
    for name in (name for name in rules if "." not in name):
        first, *others = (show_value(rules, production.template) for production in rules[name])
        lines.append(f"{name} = {first}")
        for choice in others:
            if len(f"{lines[-1]} | {choice}") > WIDTH:
                lines.append("   ")
            lines[-1] += f" | {choice}"
    return "\n".join(lines)


def show_value(rules: Rules, value: Value) -> str:
    match value:
        case Symbol(name=name) if "." in name:
            return " | ".join(show_value(rules, production.template) for production in rules[name])
        case Constant(name=name):
            return name
        case _ if value == PASSTHROUGH:
            return "passthrough"
        case _ if name := getattr(value, "name", ""):
            return f"<{name}>"
        case Ref(path=path):
            return path.rpartition(".")[2]
        case Call(params=params):
            arguments = (f"{name}={show_value(rules, part)}" for name, part in params)
            return f"{value.class_name}({', '.join(arguments)})"
        case Sequence(steps=parts) | Union(branches=parts):
            join = "sequence" if isinstance(value, Sequence) else "parallel"
            return f"{join}({', '.join(show_value(rules, part) for part in parts)})"
        case tuple():
            return f"[{', '.join(show_value(rules, part) for part in value)}]"
    return repr(value)
