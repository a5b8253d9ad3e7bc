"""A truth for simulated raters to report, and how well they should agree on it."""

import numpy as np
import pandas as pd

# Centre and spread of planted values: clear of the limits, which would otherwise cut off noise.
PLANTED = {
    "likelihood": (0.5, 0.11),
    "x": (0.5, 0.08),
    "y": (0.55, 0.08),
    "area": (0.06, 0.012),
    "aspect_ratio": (1.2, 0.2),
}


def planted_truth(signal, stimuli, categories, seed=0):
    """Expectations that are random linear functions of `signal`, which has a row a stimulus."""
    random = np.random.default_rng(seed)
    tables = []
    for category in categories:
        table = pd.DataFrame({"stimulus": stimuli, "category": category})
        for measure, (centre, spread) in PLANTED.items():
            values = signal @ random.normal(size=signal.shape[1])
            table[measure] = centre + spread * (values - values.mean()) / values.std()
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def expected_ceiling(raters, noise):
    """The reliability of the mean of such raters, while no rating is cut off at a limit."""
    return 1 / (1 + noise**2 / raters)
