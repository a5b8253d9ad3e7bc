"""Colours the edges of a bipartite graph so that no two at one vertex are alike."""

import numpy as np


def colour_edges(
    left: np.ndarray, right: np.ndarray, colours: int, rng: np.random.Generator
) -> np.ndarray:
    """Edge i joins `left[i]` to `right[i]`. No vertex may have more edges than there are colours.

    Spare edges give every vertex the same number. Such a graph has a perfect matching, and so has
    what is left without it (König's theorem): each matching is one colour.
    """
    real, vertices = len(left), np.arange(max(left.max(), right.max()) + 1)
    left, right = (
        np.append(side, vertices.repeat(colours - np.bincount(side, minlength=len(vertices))))
        for side in (left, right)
    )
    # A row for each left vertex. The columns from `colour` on hold the edges not yet coloured.
    edges = rng.permuted(np.argsort(left, kind="stable").reshape(-1, colours), axis=1)
    ends = right[edges]
    for colour in range(colours - 1):
        rest = ends[:, colour:]
        chosen = vertices, colour + (rest == _perfect_matching(rest)[:, None]).argmax(axis=1)
        for table in (edges, ends):
            table[:, colour], table[chosen] = table[chosen], table[:, colour].copy()
    coloured = np.empty_like(left)
    coloured[edges] = np.arange(colours)
    return coloured[:real]


def _perfect_matching(neighbours: np.ndarray) -> np.ndarray:
    """One entry of each row, all different.

    Found as a flow, because SciPy's own bipartite matching can take exponential time.
    """
    from scipy.sparse import csr_array  # slow to import, and few commands need it
    from scipy.sparse.csgraph import maximum_flow

    count, degree = neighbours.shape
    rows, source, sink = np.arange(count), 2 * count, 2 * count + 1
    tails = np.concatenate([rows.repeat(degree), rows + count, [source] * count], dtype=np.int32)
    heads = np.concatenate([neighbours.ravel() + count, [sink] * count, rows], dtype=np.int32)
    network = csr_array((np.ones_like(tails), (tails, heads)), (sink + 1, sink + 1))
    flow = maximum_flow(network, source, sink).flow[:count].tocoo()
    return flow.col[flow.data > 0] - count
