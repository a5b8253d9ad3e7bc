"""How the pictures that participants saw were altered."""

from collections.abc import Iterator, Sequence

from app.tasks.factors import list_levels
from flaplab.geometry import Viewing
from flaplab.phrases import listed


def alterations(viewings: Sequence[Viewing], planned: Sequence[Viewing]) -> Iterator[str]:
    """`viewings` are those that people met. All that were `planned` decided the stimuli."""
    kinds = list(dict.fromkeys(each.context for each in viewings))
    ways = [_way([each for each in viewings if each.context == kind]) for kind in kinds]
    if ways[1:]:
        yield f"The context outside the object's box was {'; '.join(ways[:-1])}; or {ways[-1]}."
    elif ways and kinds != ["full"]:
        yield f"The context outside the object's box was {ways[0]}."
    if any(each.context == "jigsaw" and each.jigsaw_grid > 1 for each in planned):
        yield "Objects that would leave fewer than two pieces of a jigsaw free were not used."
    if any(sigmas := [each.object_sigma for each in viewings]):
        yield f"The inside of the box was blurred (Gaussian, σ = {list_levels(sigmas)} pixels)."


def _way(viewings: list[Viewing]) -> str:
    match viewings[0].context:
        case "full":
            return "left intact"
        case "none":
            return "replaced by grey"
        case "window":
            return (
                "replaced by grey beyond a window round the box (context-object area ratio "
                f"{list_levels(each.window_ratio for each in viewings)}, or the whole picture "
                "where that held less)"
            )
        case "blurred":
            sigmas = list_levels(each.context_sigma for each in viewings)
            return f"blurred (Gaussian, σ = {sigmas} pixels)"
        case "jigsaw":
            grids = sorted({each.jigsaw_grid for each in viewings})
            return (
                f"cut into {listed((f'{n} × {n}' for n in grids), 'or')} pieces, which were "
                "shuffled apart from those that touched the box"
            )
        case "scrambled":
            return "phase-scrambled"
