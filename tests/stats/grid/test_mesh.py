import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy.spatial import Delaunay, KDTree

from infer.stats.grid.layout import spans_space
from infer.stats.grid.mesh import Mesh, sibson_weights


def lattice(xs, ys):
    return np.array([(x, y) for x in xs for y in ys], dtype=float)


def area(rings):
    return sum((r[:-1, 0] * r[1:, 1] - r[1:, 0] * r[:-1, 1]).sum() / 2 for r in rings)


def enclosed(rings, points):
    return sum(Path(ring).contains_points(points).astype(int) for ring in rings) % 2 == 1


def test_weights_are_the_areas_taken_from_voronoi_cells():
    points = np.concatenate([lattice([0, 1], [0, 1]), np.random.default_rng(1).random((12, 2))])
    queries = np.array([[0.5, 0.5], [0.35, 0.6], [0.62, 0.41]])
    weights = sibson_weights(points, Delaunay(points).simplices, queries)
    pixels = lattice(*[np.linspace(-0.1, 1.1, 500)] * 2)
    distance, nearest = KDTree(points).query(pixels)
    for query, row in zip(queries, weights, strict=True):
        taken = nearest[np.hypot(*(pixels - query).T) < distance]
        assert row == pytest.approx(np.bincount(taken, minlength=16) / len(taken), abs=0.005)


irregular_grids = (
    st.sets(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=3, max_size=30)
    .map(lambda points: np.array(sorted(points)) * [130.0, 0.1])
    .filter(spans_space)
)
diagonal_grids = irregular_grids.map(lambda p: np.column_stack([p[:, 0] + 900 * p[:, 1], p[:, 0]]))


@given(irregular_grids | diagonal_grids, st.floats(0, 6.28))
def test_a_plane_gives_a_straight_contour(points, angle):
    slope = np.array([np.cos(angle), np.sin(angle)]) / np.ptp(points, axis=0)
    centre = points.mean(axis=0) + 1e-4
    lines, _ = Mesh(points, comparable=True).contours((points - centre) @ slope)
    assert lines
    assert (np.concatenate(lines) - centre) @ slope == pytest.approx(0, abs=1e-7)


@settings(max_examples=30)
@given(irregular_grids | diagonal_grids, st.integers(0, 1000))
def test_areas_agree_with_every_point_and_fill_the_grid(points, seed):
    heights = np.random.default_rng(seed).normal(size=len(points))
    mesh = Mesh(points, comparable=True)
    above, below = mesh.contours(heights)[1], mesh.contours(-heights)[1]
    assert area(above) + area(below) == pytest.approx(area(mesh.outline()))
    # Moved a little, as many points lie on the outline itself.
    moved = points + 1e-9 * (points.mean(axis=0) - points)
    inside = enclosed(mesh.outline(), moved)
    assert (enclosed(above, moved) == (heights > 0))[inside].all()


def test_an_island_is_a_closed_line_and_a_hole_runs_clockwise():
    points = lattice(np.linspace(-2, 2, 15), np.linspace(-2, 2, 11))
    mesh, radius = Mesh(points), np.hypot(*points.T)
    (line,), (ring,) = mesh.contours(1.3 - radius)
    assert (line[0] == line[-1]).all()
    assert np.hypot(*line.T) == pytest.approx(1.3, rel=0.02)
    assert area([ring]) == pytest.approx(np.pi * 1.3**2, rel=0.03)
    assert area(mesh.contours(radius - 1.3)[1]) == pytest.approx(16 - area([ring]))


def test_a_steep_step_does_not_spill_over_the_points_before_it():
    points = lattice([0, 1, 1.05, 3, 6], [0, 0.1, 2, 5])
    (line,), _ = Mesh(points).contours(np.where(points[:, 0] > 1, 3.5, -0.01))
    assert ((line[:, 0] >= 1) & (line[:, 0] <= 1.05)).all()


def test_nothing_is_claimed_in_a_bay_without_points():
    points = lattice(range(21), range(21))
    points = points[(points < 5).any(axis=1)]
    _, rings = Mesh(points).contours(np.ones(len(points)))
    assert list(enclosed(rings, [(2, 18), (18, 2), (10, 10)])) == [True, True, False]


def test_a_contour_follows_a_kinematic_boundary_between_columns():
    points = lattice(range(200, 700, 100), [10, 20, 30, 40, 60, 200])
    heights = np.tanh((points[:, 1] - 25) / 8)
    points[:, 1] = points[:, 0] - points[:, 1]
    for order in ([0, 1], [1, 0]):
        (line,), _ = Mesh(points[:, order], comparable=True).contours(heights)
        assert np.abs(line[:, 0] - line[:, 1]) == pytest.approx(25, abs=1.5)
