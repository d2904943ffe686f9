"""Prints tables, and how their figures stand to the targets."""


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles):
    row(*titles)
    print("|---" * len(titles) + "|")


def paragraph(*lines):
    print("", *lines, "", sep="\n", flush=True)


def milliseconds(seconds):
    return f"{1e3 * seconds:,.{int(seconds < 0.1)}f}"


def at_most(limit, what, figures):
    """`figures` is one number, or numbers by name."""
    _target(f"{what}, at most {limit}", figures, max, lambda figure: figure <= limit)


def at_least(limit, what, figures):
    _target(f"{what}, at least {limit}", figures, min, lambda figure: figure >= limit)


def _target(title, figures, worst_of, is_met):
    named = figures if isinstance(figures, dict) else {None: figures}
    if not named:
        return
    missed = [name for name, figure in named.items() if not is_met(figure)]
    shown = missed or [worst_of(named, key=named.get)]
    listed = "; ".join(f"{named[name]:.2f}" + (f" for {name}" if name else "") for name in shown)
    outcome = "**missed**, with" if missed else "met, at worst" if len(named) > 1 else "met, with"
    print(f"- {title}: {outcome} {listed}.", flush=True)
