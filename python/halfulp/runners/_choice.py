"""From what `runner=` names to each runner's results."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias

from halfulp._descriptors import operators, own_name
from halfulp._errors import InvalidError
from halfulp._job import Job, Path
from halfulp.runners._arguments import feeds_of, operands_of, own_flags
from halfulp.runners._foreign import copied, result_of
from halfulp.runners._runner import NumPy, OnnxRuntime, Runner, TensorFlow, Torch, Tvm

_KINDS = {kind.name: kind for kind in (OnnxRuntime, Torch, TensorFlow, Tvm, NumPy)}
NAMES = tuple(_KINDS)

One: TypeAlias = str | Runner | Callable[..., Any]
Choice: TypeAlias = One | Sequence[One] | Mapping[str, One]


def get(name: str) -> Runner:
    """The runner of that name, with its default settings."""
    if name not in _KINDS:
        raise InvalidError(f"there is no runner '{name}', only {', '.join(NAMES)}")
    return _KINDS[name]()


def _one(runner: object) -> Callable[..., Any]:
    if isinstance(runner, str):
        return get(runner)
    if isinstance(runner, type) and issubclass(runner, Runner):
        return runner()
    if not callable(runner):
        raise TypeError(f"a runner is a name or a callable, not {type(runner).__name__}")
    return runner


def labelled(choice: Choice) -> dict[str, Callable[..., Any]]:
    """Each runner under the label that its results get."""
    if isinstance(choice, Mapping):
        return {str(label): _one(runner) for label, runner in choice.items()}
    found: dict[str, Callable[..., Any]] = {}
    for runner in map(_one, choice if isinstance(choice, list | tuple) else [choice]):
        name = runner.name if isinstance(runner, Runner) else getattr(runner, "__name__", "")
        name = name if name.isidentifier() else "runner"
        found[f"{name}#{len(found) + 1}" if name in found else name] = runner
    return found


def _by_name(outputs: Any, label: str, model: str) -> Mapping[str, Any]:
    """An output that is left out would go unjudged, and the rest could pass."""
    names = [output.name for output in Job(model).describe().outputs]
    listed = outputs if isinstance(outputs, Mapping | list | tuple) else [outputs]
    is_named = isinstance(listed, Mapping)
    if len(listed) < len(names) or (len(listed) > len(names) and not is_named):
        raise InvalidError(
            f"the runner '{label}' gave {len(listed)} outputs, and the model that it was "
            f"handed has {len(names)}"
        )
    return listed if isinstance(listed, Mapping) else dict(zip(names, listed, strict=True))


def dumps(runner: Callable[..., Any], label: str, model: str, feeds: list[Any]) -> list[Any]:
    """For each sample, the model's outputs by name."""
    if isinstance(runner, Runner):
        return [runner.run_model(model, feed) for feed in feeds]
    found = (result_of(partial(runner, model, copied(feed)), label) for feed in feeds)
    return [_by_name(outputs, label, model) for outputs in found]


def results(
    choice: Choice, subject: Path, inputs: Sequence[Any], keywords: Mapping[str, Any]
) -> dict[str, Any]:
    """What each runner gives for the arguments of `halfulp.audit`, by label."""
    runners = labelled(choice)
    subject = own_name(subject)
    if not (isinstance(subject, str) and subject in operators()):
        feeds = feeds_of(subject, inputs, keywords)
        return {label: dumps(run, label, str(subject), feeds) for label, run in runners.items()}

    def run(runner: Callable[..., Any], label: str) -> Any:
        if isinstance(runner, Runner):
            return runner(subject, *inputs, **keywords)
        operands = operands_of(subject, inputs, keywords)
        flags = own_flags(subject, inputs, keywords)
        return result_of(partial(runner, *operands, **flags), label, operands)

    return {label: run(runner, label) for label, runner in runners.items()}
