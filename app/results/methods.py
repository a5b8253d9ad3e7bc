"""A methods paragraph, filled from the frozen design, the participants and the model cards."""

from collections.abc import Iterable, Iterator
from importlib.metadata import version
from itertools import chain

from sqlalchemy import Connection, select

from app.participation.tables import Status, assignments
from app.quality.exclusion import stated_rules
from app.quality.tables import exclusions
from app.results.data.feed import Feed
from app.results.filters import Filters
from app.studies.design import Design
from app.studies.tables import Mode
from flaplab.analysis.uncertainty import RESAMPLES

NOT_FINISHED = {
    Status.ACTIVE: "still playing",
    Status.ABANDONED: "left unfinished",
    Status.DECLINED: "declined consent",
    Status.SCREENED_OUT: "screened out",
    Status.WITHDRAWN: "withdrew or had their data erased",
}


def methods(connection: Connection, feed: Feed, filters: Filters) -> str:
    design = feed.plan.design
    sentences = chain(
        _participants(feed),
        _stimuli(feed),
        _task(design),
        _exclusions(connection, feed),
        _scoring(design),
        *(_model(feed, model) for model in dict.fromkeys(filters.model or design.models)),
        _analysis(design, filters),
    )
    return " ".join(sentences)


def _participants(feed: Feed) -> Iterator[str]:
    plan = feed.plan
    if feed.mode == Mode.SIMULATED:
        yield "These data are simulated: no person gave these answers."
    elif feed.mode != Mode.LIVE:
        yield f"These are {feed.mode} data."
    numbers = _listed(sorted(each.number for each in plan.versions))
    yield (
        f"The study ran in web browsers with Flaplab {version('flaplab')} (design version "
        f"{numbers}; allocation seed {plan.design.seed})."
    )
    who = "simulated participant" if feed.mode == Mode.SIMULATED else "participant"
    entered = sum(count for _, _, count, _ in feed.counts)
    kept = {status: count for status, excluded, count, _ in feed.counts if not excluded}
    others = "".join(f", {kept[s]:,} {words}" for s, words in NOT_FINISHED.items() if s in kept)
    yield (
        f"In all, {_counted(entered, who)} entered ({kept.get(Status.COMPLETED, 0):,} finished and "
        f"kept, {entered - sum(kept.values()):,} excluded{others}) and answered "
        f"{_counted(len(feed.people), 'trial')}."
    )


def _stimuli(feed: Feed) -> Iterator[str]:
    design = feed.plan.design
    stimuli = [feed.catalogue.stimuli[id_] for id_ in feed.catalogue.main_ids]
    photographs = _counted(len({each.picture for each in stimuli}), "photograph")
    if all(each.coco_id is not None for each in stimuli):
        photographs += " from MS-COCO (Lin et al. 2014)"
    if design.rules.has_target:
        categories = _counted(len({each.category for each in stimuli}), "category", "categories")
        photographs = f"{_counted(len(stimuli), 'object')} of {categories} in {photographs}"
    viewing = design.viewing
    fitted = "fitted within" if viewing.keep_aspect else "resized to"
    yield f"The stimuli were {photographs}, {fitted} {viewing.width} × {viewing.height} pixels."
    practice = design.practice.trials
    after = f" after {_counted(practice, 'practice trial')}" if practice else ""
    yield (
        f"Each participant was given {_counted(design.trials, 'trial')}{after}, in random order, "
        "and saw no photograph twice."
    )


def _task(design: Design) -> Iterator[str]:
    viewing, options, levels = design.viewing, design.options, _listed(design.conditions, "or")
    if design.task == "flap":
        yield (
            "The object was hidden behind a black flap and the picture was blurred (Gaussian, "
            f"σ = {viewing.blur_sigma:g}, kernel {viewing.blur_kernel} pixels). Participants made "
            f"{levels} clicks, at least {viewing.click_spacing} pixels apart, each of which "
            f"revealed a sharp circle of radius {viewing.radius} pixels, and then typed a name "
            "for the hidden object."
        )
    elif design.task == "timed":
        yield (
            f"After a fixation cross ({options.fixation_ms} ms) and the target's box "
            f"({options.cue_ms} ms), the picture was shown for {levels} ms with the object behind "
            "a black flap, and participants typed a name for it. Durations were measured in "
            "software."
        )
    elif design.task == "naming":
        yield "The object was outlined in the sharp picture, and participants typed its name."
    elif design.task == "expectation":
        yield (
            f"For each absent category ({_listed(options.categories)}), participants rated from 0 "
            "to 1 how likely it was in the scene and, above 0, drew a box where it would be."
        )


def _exclusions(connection: Connection, feed: Feed) -> Iterator[str]:
    """Each set of rules that was in force, since an edit may have changed them."""
    stated: dict[str, list[int]] = {}
    for each in reversed(feed.plan.versions):
        rules = each.design.exclusion
        if text := "; ".join(words for _, words in stated_rules(rules).values()):
            fast = f" (very fast is under {rules.fast_ms:,} ms)" if rules.fast_percent else ""
            stated.setdefault(text + fast, []).append(each.number)
    for text, numbers in stated.items():
        when = f" in version {_listed(numbers)}" if len(numbers) < len(feed.plan.versions) else ""
        yield f"Those who finished{when} were excluded for {text}."
    if not stated:
        yield "No automatic exclusion rule was set."
    decisions = select(assignments.c.id, exclusions.c.actor).join_from(exclusions, assignments)
    decisions = decisions.where(feed.plan.holds(feed.mode), assignments.c.excluded)
    last_actors = dict(connection.execute(decisions.order_by(exclusions.c.id)).all())
    if by_hand := sum(actor is not None for actor in last_actors.values()):
        yield f"An experimenter decided {_counted(by_hand, 'exclusion')}."


def _scoring(design: Design) -> Iterator[str]:
    if design.rules.has_target:
        linked = design.names_from
        yield (
            "An answer was correct if it matched an accepted name of the object, allowing for "
            "plurals and typing errors; the names were the category's own, its list of synonyms"
            + (f", those given in the naming study {linked}" if linked else "")
            + " and any accepted in review."
        )


def _model(feed: Feed, model: str) -> Iterator[str]:
    catalogue, pin = feed.catalogue, feed.plan.versions[0].pins[model]
    card = catalogue.cards[model]
    about = [f"backbone {card.backbone}"] if card and card.backbone else []
    about += [f"weights SHA-256 {pin.weights[:12]}"] if pin.weights else []
    details = f" ({'; '.join(about)})" if about else ""
    title = card.title if card else pin.card
    yield f"The model {title}{details} {_listed(_plays(feed, model)) or 'played no trial'}."
    if card is None:
        yield "Its card is not installed, so its training pictures could not be left out."
        return
    stimuli = (catalogue.stimuli[id_] for id_ in catalogue.main_ids)
    if count := sum(card.was_trained_on(each.coco_id, each.phash) for each in stimuli):
        yield f"It was trained on {count:,} of the stimuli, which its comparisons leave out."
    else:
        yield "It was trained on none of the photographs."


def _plays(feed: Feed, model: str) -> Iterator[str]:
    """What it has done so far, which is less than the design asks while it is behind."""
    plan, stimuli = feed.plan, len(feed.catalogue.main_ids)
    for own in feed.own_plays:
        if own.name == model and (played := len(own.answers) // len(plan.design.conditions)):
            how = " with its own clicks" if own.counts.any() else ""
            how += "" if plan.has_clicks else " once (one guess for all exposures)"
            yield f"played {_share(played, stimuli, 'stimulus', 'stimuli')}{how}"
    points = "clicks" if plan.has_clicks else "fixations"
    for name, player in plan.replayers.items():
        if player.model == model and (replayed := len(feed.replayed[name])):
            trials = _share(replayed, len(feed.people), "trial", "trials")
            yield f"was given participants' {points} on {trials}"


def _analysis(design: Design, filters: Filters) -> Iterator[str]:
    who = "participants who finished" if filters.completed_only else "all participants"
    excluded = "including" if filters.include_excluded else "apart from"
    interrupted = " and interrupted showings" if design.task == "timed" else ""
    yield f"The analyses take the trials of {who}, {excluded} those excluded{interrupted}."
    for name, values in ("condition", filters.condition), ("category", filters.category):
        if values:
            yield f"They are limited to trials whose {name} is {_listed(values, 'or')}."
    if design.rules.has_target:
        yield (
            "Accuracy is the mean across images, with its standard error and a 95% percentile "
            f"interval from {RESAMPLES:,} resamples of images. Tests are two-tailed."
        )
    if design.models:
        yield "Participants and each model are compared on the same images and conditions."


def _listed(items: Iterable[object], word: str = "and") -> str:
    *others, last = [*map(str, items)] or [""]
    return f"{', '.join(others)} {word} {last}" if others else last


def _counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def _share(part: int, whole: int, one: str, many: str) -> str:
    return f"every {one}" if part >= whole else f"{part:,} of the {whole:,} {many}"
