"""A smooth surface through scattered points in a plane, and its contours.

The surface is Sibson's natural-neighbour interpolation. It passes through every point, reproduces
a plane, and is a weighted mean of nearby points. So it never overshoots into an island of its own,
and surfaces that are ordered at the points are ordered everywhere.
"""

import math
from collections.abc import Hashable, Iterator

import numpy as np

from infer.model.arrays import Floats, Indices, Mask

Edge = tuple[int, int]

# Triangles are subdivided until there are about so many, but no side into more than so many parts.
_FINE_TRIANGLES, _MOST_PARTS = 8000, 8
# An outer edge this many times the usual length, with so blunt an angle behind it, spans a gap.
_GAP_LENGTH, _GAP_COSINE = 4.0, -0.3


class Mesh:
    """Over points scaled to the unit square, and nowhere outside the area that they cover."""

    def __init__(self, positions: Floats, *, comparable: bool = False) -> None:
        """If the coordinates are `comparable`, as masses are, their equality may bound the grid."""
        self._origin, self._span = positions.min(axis=0), np.ptp(positions, axis=0)
        points = (positions - self._origin) / self._span
        whole = _delaunay(points)
        kept = _without_gaps(points, whole)
        parts = min(max(math.isqrt(_FINE_TRIANGLES // len(kept)), 1), _MOST_PARTS)
        self._corners, self._shares, self._triangles = _subdivided(kept, parts)
        self._nodes = (points[self._corners] * self._shares[..., None]).sum(axis=1)
        self._rim = _outer_edges(self._triangles)
        # On an outer edge, and at the points themselves, Sibson's weights are the linear ones.
        self._smoothed = self._shares.max(axis=1) < 1
        for edge in _outer_edges(whole) if parts > 1 else ():
            self._smoothed &= ~(np.isin(self._corners, edge) | (self._shares == 0)).all(axis=1)
        queries = self._nodes[self._smoothed]
        self._weights = sibson_weights(points, whole, queries)
        if comparable and len(queries):
            self._follow_diagonal(positions, self._origin + self._span * queries)

    def _follow_diagonal(self, positions: Floats, queries: Floats) -> None:
        """Towards a boundary of equal masses, go over to neighbours of equal mass difference.

        The surface changes steeply across it, and would otherwise sag between columns of points.
        """
        heavy, light = np.argsort(-positions.sum(axis=0))
        everywhere = np.concatenate([positions, queries])
        mass, difference = everywhere[:, heavy], everywhere[:, heavy] - everywhere[:, light]
        n, lighter = len(positions), everywhere[:, light]
        if difference[:n].min() < 0 or lighter.max() <= mass.min():
            return
        sheared = np.column_stack([mass, difference])
        sheared = (sheared - sheared.min(axis=0)) / np.ptp(sheared, axis=0)
        along = sibson_weights(sheared[:n], _delaunay(sheared[:n]), sheared[n:])
        to_diagonal, to_base = difference[n:] - difference.min(), lighter[n:] - lighter.min()
        nearness = to_base**2 / (to_base**2 + to_diagonal**2)
        self._weights += nearness[:, None] * (along - self._weights)

    def outline(self) -> list[Floats]:
        return [self._placed(self._nodes[ring]) for ring in _chains(dict(self._rim))]

    def contours(self, heights: Floats) -> tuple[list[Floats], list[Floats]]:
        """Where the surface through `heights` is zero, and the rings around where it is above."""
        values = (heights[self._corners] * self._shares).sum(axis=1)
        values[self._smoothed] = self._weights @ heights
        # A far neighbour must not carry a contour into a triangle whose corners all agree.
        corners = np.where(self._shares > 0, heights[self._corners], np.nan)
        values = values.clip(np.nanmin(corners, axis=1), np.nanmax(corners, axis=1))
        above = (values > 0).tolist()

        # A vertex lies on an edge, given from its end above zero. Steps keep that side on the left.
        steps: dict[Edge, Edge] = {}
        inside = (values > 0)[self._triangles]
        for a, b, c in self._triangles[inside.any(axis=1) & ~inside.all(axis=1)].tolist():
            sides = ((a, b), (b, c), (c, a))
            (leaving,) = ((i, j) for i, j in sides if above[i] and not above[j])
            (entering,) = ((j, i) for i, j in sides if above[j] and not above[i])
            steps[leaving] = entering
        along_rim = {
            (i, i) if above[i] else (j, i): (j, j) if above[j] else (i, j)
            for i, j in self._rim
            if above[i] or above[j]
        }

        def traced(chain: list[Edge]) -> Floats:
            high, low = np.array(chain).T
            share = values[high] / np.where(high == low, 1.0, values[high] - values[low])
            start, end = self._nodes[high], self._nodes[low]
            return self._placed(start + share[:, None] * (end - start))

        return [*map(traced, _chains(steps))], [*map(traced, _chains(steps | along_rim))]

    def _placed(self, line: Floats) -> Floats:
        """In the points' own units, and without the vertices inside straight stretches."""
        line = line[np.append(True, np.abs(np.diff(line, axis=0)).max(axis=1) > 1e-12)]
        steps = np.diff(line, axis=0)
        steps /= np.hypot(*steps.T)[:, None]
        needed = np.ones(len(line), dtype=bool)
        needed[1:-1] = np.abs(np.diff(steps, axis=0)).max(axis=1, initial=0.0) > 1e-9
        return np.asarray(self._origin + self._span * line[needed])


def _delaunay(points: Floats) -> Indices:
    """Anticlockwise, and without the slivers that rounding leaves along a straight edge."""
    from scipy.spatial import Delaunay

    triangles: Indices = Delaunay(points).simplices
    a, b, c = points[triangles.T]
    return triangles[_cross(b - a, c - a) > 1e-12]


def _cross(first: Floats, second: Floats) -> Floats:
    return np.asarray(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0])


def _circumcentre(a: Floats, b: Floats, c: Floats) -> Floats:
    b, c = b - a, c - a
    turned = (b**2).sum(axis=-1)[..., None] * c - (c**2).sum(axis=-1)[..., None] * b
    return np.asarray(a + turned[..., ::-1] * (1, -1) / (2 * _cross(b, c))[..., None])


def _owners(triangles: Indices) -> dict[Edge, int]:
    """The triangle on the left of each directed edge."""
    return {
        edge: index
        for index, (a, b, c) in enumerate(triangles.tolist())
        for edge in ((a, b), (b, c), (c, a))
    }


def _outer_edges(triangles: Indices) -> list[Edge]:
    owners = _owners(triangles)
    return [(i, j) for i, j in owners if (j, i) not in owners]


def _without_gaps(points: Floats, triangles: Indices) -> Indices:
    """Peel off the triangles that only bridge a bay of the grid, where nothing was simulated."""
    owners = _owners(triangles)
    lengths = {(i, j): math.dist(points[i], points[j]) for i, j in owners}
    longest = _GAP_LENGTH * float(np.median(list(lengths.values())))
    waiting = _outer_edges(triangles)
    on_rim = {i for i, _ in waiting}
    kept: Mask = np.ones(len(triangles), dtype=bool)
    while waiting:
        i, j = waiting.pop()
        (k,) = set(triangles[owners[i, j]].tolist()) - {i, j}
        cosine = (points[i] - points[k]) @ (points[j] - points[k]) / lengths[k, i] / lengths[j, k]
        if lengths[i, j] > longest and cosine < _GAP_COSINE and k not in on_rim:
            kept[owners[i, j]] = False
            on_rim.add(k)
            waiting += [(i, k), (k, j)]
    return triangles[kept]


def _subdivided(triangles: Indices, parts: int) -> tuple[Indices, Floats, Indices]:
    """Each new node's three corners and their shares in it, and the triangles of those nodes."""
    lattice = [(i, j) for i in range(parts + 1) for j in range(parts + 1 - i)]
    place = {node: index for index, node in enumerate(lattice)}
    small = [
        [place[node] for node in nodes]
        for i, j in lattice
        for nodes in (((i, j), (i + 1, j), (i, j + 1)), ((i + 1, j), (i + 1, j + 1), (i, j + 1)))
        if all(node in place for node in nodes)
    ]
    counts = np.array([(parts - i - j, i, j) for i, j in lattice])
    # A node on a side gets the same codes from both triangles there.
    codes = np.sort(np.where(counts, triangles[:, None] * (parts + 1) + counts, 0)).reshape(-1, 3)
    codes, nodes = np.unique(codes, axis=0, return_inverse=True)
    corners, shares = np.divmod(codes, parts + 1)
    return corners, shares / parts, nodes.reshape(len(triangles), -1)[:, small].reshape(-1, 3)


def sibson_weights(points: Floats, triangles: Indices, queries: Floats) -> Floats:
    """(query, point): the share of a query's Voronoi cell that it would take from each point's.

    `triangles` are the anticlockwise Delaunay ones, and the queries lie strictly inside their hull.
    """
    weights = np.zeros((len(queries), len(points)))
    if not len(queries):
        return weights
    corners = points[triangles]
    centres = _circumcentre(*corners.swapaxes(0, 1))
    # The triangles that a query would destroy, and a last column for "no triangle".
    x, y = (queries[:, None, axis] - corners[:, 0, axis] for axis in (0, 1))
    to_centre = 2 * (centres - corners[:, 0])
    destroyed = np.pad(x * (x - to_centre[:, 0]) + y * (y - to_centre[:, 1]) < 0, ((0, 0), (0, 1)))
    query, triangle = np.nonzero(destroyed)
    owners, following = _owners(triangles), np.roll(triangles, -1, axis=1)
    sides = zip(triangles.ravel().tolist(), following.ravel().tolist(), strict=True)
    beyond = np.array([owners.get((j, i), -1) for i, j in sides]).reshape(-1, 3)

    # The area taken from a corner is a polygon through the destroyed triangles' centres. It ends at
    # the new centres behind the sides that survive, and may cross any other side at its middle.
    start, end = corners[triangle], points[following[triangle]]
    here = np.broadcast_to(queries[query, None], start.shape)
    passes, survives = (start + end) / 2, ~destroyed[query[:, None], beyond[triangle]]
    passes[survives] = _circumcentre(here[survives], start[survives], end[survives])
    areas = _cross(
        passes - np.roll(passes, 1, axis=1), centres[triangle, None] - (here + start) / 2
    )
    np.add.at(weights, (query[:, None], triangles[triangle]), areas)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _chains[Node: Hashable](following: dict[Node, Node]) -> Iterator[list[Node]]:
    """Join steps into lines: first the open ones, then the loops, which repeat their start."""
    following, reached = dict(following), set(following.values())
    for start in sorted(following, key=reached.__contains__):
        chain = [start]
        while chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if len(chain) > 1:
            yield chain
