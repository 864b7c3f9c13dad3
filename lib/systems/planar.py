"""A reader's own arm: any number of links in a vertical plane, as a Mechanism."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple

import numpy as np

from lib.dynamics import Array
from lib.dynamics.arrays import vector
from lib.systems.chain import Chain, Link, depth
from lib.systems.mechanism import Joint, Mechanism, Parameter, Tip


def planar_arm(links: Mapping[str, Link], viscous: float | Sequence[float] = 0.0) -> Mechanism:
    """An arm of these named links, listed from the fixed pivot outwards, with a drive at each joint.

    q₁ is measured from straight down and each later angle from the link before, all anticlockwise. A link called
    "upper" has the parameters upper_inertia, upper_moment, upper_mass and upper_viscous; its length is taken as
    known. `viscous`, in N·m·s/rad, is one value for every joint or a list. A surface is a floor below the pivot.
    """
    _check(links)
    names, lengths = list(links), [link.length for link in links.values()]
    damping = vector(
        np.full(len(names), viscous) if np.ndim(viscous) == 0 else viscous, len(names), "viscous"
    )
    parameters = []
    for (name, link), friction in zip(links.items(), damping, strict=True):
        parameters += [
            Parameter(f"{name}_inertia", "kg·m²", "inertia", link.inertia),
            Parameter(f"{name}_moment", "kg·m", "gravity", link.moment),
            Parameter(f"{name}_mass", "kg", "gravity", link.mass),
            Parameter(f"{name}_viscous", "N·m·s/rad", "viscous", float(friction)),
        ]

    def torques(q: Array, v: Array, a: Array, **p: float) -> dict[str, Array]:
        chain = Chain.of([
            Link(length, p[f"{name}_mass"], p[f"{name}_moment"], p[f"{name}_inertia"])
            for name, length in zip(names, lengths, strict=True)
        ])  # fmt: skip
        return chain.torques(q, v, a) | {"viscous": v * np.array([p[f"{name}_viscous"] for name in names])}

    def payload(mass: float) -> dict[str, float]:
        load, last = Link.point_mass(lengths[-1], mass), names[-1]
        return {f"{last}_mass": load.mass, f"{last}_moment": load.moment, f"{last}_inertia": load.inertia}

    tip = Tip(payload, lambda q: depth(q, lengths))
    return Mechanism([Joint(name) for name in names], parameters, torques, tip)


def _check(links: Mapping[str, Link]) -> None:
    if not isinstance(links, Mapping) or not all(isinstance(link, Link) for link in links.values()):
        raise TypeError("Name each link: planar_arm({'upper': Link.rod(0.4, 2), 'lower': Link.rod(0.3, 1)}).")
    for name, link in links.items():
        vector(astuple(link), 4, f"The link {name!r}")
        if min(link.length, link.mass, link.inertia) < 0:
            raise ValueError(f"The link {name!r} has a negative length, mass or inertia.")
        if link.inertia * link.mass < link.moment**2 * (1 - 1e-9):
            raise ValueError(
                f"No body has the inertia of {name!r}, which is below moment² / mass. Give the inertia about the "
                "link's joint, not about its centre of mass."
            )
