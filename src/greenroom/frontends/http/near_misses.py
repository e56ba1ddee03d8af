"""What a request that reached no route was probably meant to be."""

from collections.abc import Collection

from fastapi.routing import APIRoute

from greenroom.project.wording import did_you_mean

_LONGEST_WORD = 60


def methods_at(path: str, routes: Collection[APIRoute]) -> list[str]:
    return sorted({method for route in routes if route.path_regex.match(path) for method in route.methods or ()})


def advice_for(path: str, routes: Collection[APIRoute]) -> str:
    """A sentence with a leading space, or nothing when no route is one slip away."""
    if methods_at(path.rstrip("/"), routes):
        return " Leave out the slash at the end."
    if methods_at(f"/v1{path}", routes):
        return " Begin the path with /v1."
    given = path.split("/")
    meant: dict[str, list[str]] = {}
    for route in routes:
        words = route.path_format.split("/")
        if len(words) == len(given):
            slips = [(got, word) for got, word in zip(given, words, strict=True) if got != word and "{" not in word]
            if len(slips) == 1:
                meant.setdefault(slips[0][0][:_LONGEST_WORD], []).append(slips[0][1])
    return next(filter(None, (did_you_mean(got, words) for got, words in meant.items())), "")
