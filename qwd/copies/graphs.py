"""Members as nodes, and pairs of copies as edges."""

import numpy as np


def components(count: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """A label for each of `count` members, shared by those that a chain of pairs joins."""
    from scipy.sparse import coo_array, csgraph

    graph = coo_array((np.ones(len(left), bool), (left, right)), shape=(count, count))
    return csgraph.connected_components(graph, directed=False)[1]


def parents(count: int, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Each member's parent in a spanning forest that prefers the earlier pairs.

    The first member of each tree is its root, and has the parent `count`.
    """
    from scipy.sparse import coo_array, csgraph

    roots = np.unique(components(count, left, right), return_index=True)[1]
    left, right = np.append(left, roots), np.append(right, np.full(len(roots), count))
    first = np.unique(left * (count + 1) + right, return_index=True)[1]  # or weights would add up
    ends = np.array([left[first], right[first]], np.int32)  # SciPy 1.17.0 refuses int64
    graph = coo_array((first + 1.0, tuple(ends)), shape=(count + 1, count + 1))
    tree = csgraph.minimum_spanning_tree(graph)
    return csgraph.breadth_first_order(tree, count, directed=False)[1][:count]
