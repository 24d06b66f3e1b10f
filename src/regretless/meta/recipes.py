"""What `auto` is made of. A released recipe never changes, because saved states name it."""

from typing import Any

from regretless.core.specs import Spec

LATEST = 2
_READ_CONTEXT = ("auto", "by_context")


def recipe_spec(recipe: int, context: int) -> str:
    """`context` is how many columns a context has."""
    if recipe == 1:
        return (
            "corrected(corrected("
            "stack([mlpol, forgetting(mlpol, memory=100), adahedge, median], rule=adahedge), "
            "memory=100), memory=3)"
        )
    mix = (
        "stack([mean, shared(cautious), inverse_error(memory=50, trim=0.3, borrow=5)], "
        "rule=shared(cautious(prior=[1, 1, 4])))"
    )
    if context:
        # A context starts with little say, and takes over only if it does clearly better.
        chooser = "inverse_error(8, prior=[20, 1], borrow=100)"
        mix = f"stack([{mix}, shared(by_context({context}))], rule=shared({chooser}))"
    return f"screened(debiased({mix}))"


def pinned(spec: Spec, recipe: int = LATEST, context: int = 0) -> Spec:
    """`spec` with the recipe named in every `auto`, so that it means the same in any release.

    The rules that can read a context are also told how many columns it has.

    >>> pinned(Spec("stack", ([Spec("auto"), Spec("median")],)), recipe=1)
    stack([auto(recipe=1), median])
    """

    def inside(value: Any) -> Any:
        if isinstance(value, list):
            return [inside(item) for item in value]
        return pinned(value, recipe, context) if isinstance(value, Spec) else value

    options = {name: inside(value) for name, value in spec.options.items()}
    if spec.name == "auto":
        options.setdefault("recipe", recipe)
    if context and spec.name in _READ_CONTEXT and not spec.arguments:
        options.setdefault("context", context)
    return Spec(spec.name, tuple(map(inside, spec.arguments)), options)
