from itertools import product

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.spatial.transform import Rotation

from lib.widgets import solids

SIZE, CENTRE = np.array([1.0, 2.0, 3.0]), np.array([0.3, -0.2, 0.5])


def brick(R):
    ax = Figure().add_subplot()
    solids.brick(ax, R, SIZE, CENTRE, reach=0.4)
    return np.vstack([patch.get_xy() for patch in ax.patches]), np.vstack(
        [line.get_xydata() for line in ax.lines]
    )


def test_the_projection_keeps_up_up_and_is_a_view_without_perspective():
    images = solids.project(np.eye(3))
    assert images.T @ images == pytest.approx(np.eye(2))
    assert images[2, 0] == 0 and images[2, 1] > 0.9


def test_a_brick_has_its_corners_and_its_axes_where_the_attitude_puts_them():
    turn = Rotation.from_rotvec([0.4, -1.1, 2.0])
    points, tips = brick(turn.as_matrix())
    for corner in solids.project(CENTRE + turn.apply(np.array(list(product([-0.5, 0.5], repeat=3))) * SIZE)):
        assert np.nanmin(np.linalg.norm(points - corner, axis=1)) < 1e-12
    assert tips == pytest.approx(solids.project(CENTRE + turn.apply(np.diag(SIZE / 2 + 0.4))))


def test_no_point_of_a_brick_jumps_as_it_turns():
    turns = Rotation.from_rotvec(np.outer(np.linspace(0, 2 * np.pi, 61), [0.6, 0, 0.8]))
    points = np.array([brick(R)[0] for R in turns.as_matrix()])
    assert np.nanmax(np.linalg.norm(np.diff(points, axis=0), axis=2)) < 0.3
