"""100,000 free Moser–Veselov steps, beside a plain NumPy loop."""

import sys
from pathlib import Path
from time import perf_counter

import numpy as np

from lib.dynamics import Array
from lib.rigid_body import simulate_rigid_body
from lib.rigid_body.moser_veselov import recorded_step

STEPS, H = 100_000, 0.1
J, PI0 = np.diag([0.6, 1.0, 1.8]), np.array([0.2, 0.7, 1.0])


def measure(_out: Path) -> dict[str, float]:
    recorded_step.cache_clear()  # The recording counts towards our time.
    start = perf_counter()
    Rs, pis, info = simulate_rigid_body(np.eye(3), PI0, J, np.zeros((STEPS + 1, 3)), H)
    ours = perf_counter() - start
    start = perf_counter()
    plain = _plain_loop()
    peer = perf_counter() - start
    if not info.converged.all() or np.abs(plain - Rs).max() > 1e-4:
        sys.exit("The two rigid-body runs disagree, so their times are not comparable.")
    energy = np.sum(pis * np.linalg.solve(J, pis.T).T, axis=1) / 2
    return {
        "rigid_body_s": ours,
        "rigid_body_numpy_s": peer,
        "rigid_body_vs_numpy": ours / peer,
        "rigid_body_momentum_error": np.abs(np.einsum("kij,kj->ki", Rs, pis) - PI0).max(),
        "rigid_body_orthogonality_error": np.abs(Rs.mT @ Rs - np.eye(3)).max(),
        "rigid_body_energy_error": np.ptp(energy) / energy[0],
    }


def _plain_loop() -> Array:
    """The same equation, with no checks, and with Newton's method stopping as soon as it may."""

    def hat(w: Array) -> Array:
        return np.array([[0, -w[2], w[1]], [w[2], 0, -w[0]], [-w[1], w[0], 0]])

    Rs, pi, eye, inverse = [np.eye(3)], PI0, np.eye(3), np.linalg.inv(J)
    for _ in range(STEPS):
        f = inverse @ (H * pi) / 2
        for _ in range(8):
            W, Jf = hat(f), J @ f
            defect = 2 * (Jf + W @ Jf) - (1 + f @ f) * H * pi
            if defect @ defect < 1e-26:
                break
            f = f - np.linalg.solve(2 * (J + W @ J - hat(Jf) - np.outer(H * pi, f)), defect)
        F = eye + 2 * (W + W @ W) / (1 + f @ f)
        Rs.append(Rs[-1] @ F)
        pi = F.T @ pi
    return np.array(Rs)
