"""Made-up frames of trials and clicks with known effects, for the analyses."""

import numpy as np
import pandas as pd

GEOMETRY = {"frame_width": 400, "frame_height": 300}
GEOMETRY |= {"flap_left": 100, "flap_top": 100, "flap_right": 130, "flap_bottom": 140}


def rows(*records):
    """Trials from (observer, stimulus, click_budget, correct) and an optional dictionary."""
    return pd.DataFrame(
        {"observer": observer, "stimulus": stimulus, "click_budget": budget, "correct": correct}
        | {
            "trial": None,
            "assignment": number,
            "category": "cup",
            **GEOMETRY,
            **(more[0] if more else {}),
        }
        for number, (observer, stimulus, budget, correct, *more) in enumerate(records)
    )


def study(people=40, images=60, each=30, categories=6, seed=0, observer="human"):
    """Accuracy rises with clicks and with the ratio; people and models share hard pictures."""
    rng = np.random.default_rng(seed)
    ratio = 10 ** rng.uniform(0, 3, images)
    ease = 0.7 * (np.log10(ratio) - 1.5) + rng.normal(0, 1.2, images)
    image = np.concatenate([rng.choice(images, each, replace=False) for _ in range(people)])
    step = rng.integers(0, 4, len(image))
    chance = 1 / (1 + np.exp(0.8 - ease[:, None] - 0.35 * np.arange(4)))
    kind = image % categories
    shared = pd.DataFrame(
        {
            "trial": np.arange(len(image)) + 1,
            "assignment": np.repeat(np.arange(people) + 1, each),
            "status": "completed",
            "stimulus": np.char.add("s", image.astype(str)),
            "category": np.char.add("kind ", kind.astype(str)),
            "click_budget": 2**step,
            "context_object_ratio": ratio[image],
            "trained_on": 0,
            "excluded": 0,
            **GEOMETRY,
        }
    )
    scores = {
        observer: rng.random(len(image)) < chance[image, step],
        "clicknet": (rng.random(chance.shape) < 0.8 * chance)[image, step],
        "clicknet-humanclick": rng.random(len(image)) < 0.9 * chance[image, step],
    }
    parts = []
    for name, correct in scores.items():
        answer = np.char.add("kind ", ((kind + ~correct) % categories).astype(str))
        part = shared.assign(observer=name, correct=correct.astype(int), answer=answer)
        part["answer_category"] = answer
        if name == observer:
            vague = ~correct & (rng.random(len(image)) < 0.4)
            part.loc[vague, ["answer", "answer_category"]] = "thing", "other"
        else:
            part["exact"] = part["correct"]
        part["confidence"] = (np.arange(len(image)) % 4 + correct) / 4
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def crossed(levels, odds, *, between=(), people=40, images=60, each=40, seed=0, slopes=0):
    """People's trials in random conditions of `levels`. `odds` gives the trials' log odds.

    `slopes` is the spread of each condition's effect, among people and among pictures.
    """
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), each)
    image = np.concatenate([rng.choice(images, each, replace=False) for _ in range(people)])
    trials = pd.DataFrame({"trial": np.arange(len(image)), "assignment": person})
    total = rng.normal(0, 0.7, people)[person] + rng.normal(0, 0.9, images)[image]
    for name, values in levels.items():
        step = (
            person % len(values) if name in between else rng.integers(len(values), size=len(image))
        )
        trials[name] = np.array(values)[step]
        for group in person, image:
            total += rng.normal(0, slopes / 2**0.5, (group.max() + 1, len(values)))[group, step]
    return trials.assign(
        correct=(rng.logistic(size=len(image)) < total + odds(trials)).astype(int),
        observer="human",
        stimulus=np.char.add("s", image.astype(str)),
        factors="|".join(levels),
        category=np.char.add("kind ", (image % 6).astype(str)),
        answer="thing",
        answer_category="other",
        context_object_ratio=2.0 ** (image % 9),
        **GEOMETRY,
    )


def with_model(trials, accuracy, name="clicknet", seed=0):
    """Adds a model's own play beside each trial. `accuracy` gives its chance in each."""
    cell = trials.groupby(["stimulus", *trials["factors"][0].split("|")], dropna=False).ngroup()
    luck = np.random.default_rng(seed).random(len(trials))[cell]
    played = trials.assign(observer=name, correct=(luck < accuracy(trials)).astype(int))
    return pd.concat([trials, played], ignore_index=True)


def clicks_for(trials, seed=0):
    """Everyone clicks round a spot of each picture near the flap; the model a little aside."""
    rng = np.random.default_rng(seed)
    played = trials[trials["observer"] != "clicknet-humanclick"].reset_index(drop=True)
    clicks = played.loc[played.index.repeat(played["click_budget"])]
    factors = trials["factors"][0].split("|") if "factors" in trials else ["click_budget"]
    clicks = clicks[["trial", "observer", "stimulus", *factors]]
    index = clicks.groupby(level=0).cumcount().to_numpy()
    image, names = pd.factorize(clicks["stimulus"])
    spot = rng.uniform(70, 170, (len(names), 2))[image]
    own = spot + 15 + rng.normal(0, 30, (len(names), 8, 2))[image, index]
    theirs = spot + rng.normal(0, 22, spot.shape)
    points = np.where((clicks["observer"] == "clicknet").to_numpy()[:, None], own, theirs)
    x, y = points.round().clip(0, 299).astype(int).T
    return clicks.assign(index=index, x=x, y=y).reset_index(drop=True)
