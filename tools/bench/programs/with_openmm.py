"""OpenMM: a box of charged particles, with Ewald sums, at constant energy."""

import itertools
from typing import Any

from application import measure, need, sized

np = need("numpy")
openmm = need("openmm")

side, spacing = sized(8, 10, 24), 0.33
system = openmm.System()
system.setDefaultPeriodicBoxVectors(*(side * spacing * np.eye(3)))
forces = openmm.NonbondedForce()
forces.setNonbondedMethod(openmm.NonbondedForce.PME)
system.addForce(forces)
cells = np.array(list(itertools.product(range(side), repeat=3)))
for cell in cells:
    system.addParticle(30)
    forces.addParticle(0.4 if cell.sum() % 2 else -0.4, 0.3, 0.6)

integrator = openmm.VerletIntegrator(0.002)
context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
context.setPositions(spacing * cells)
context.setVelocitiesToTemperature(300, 1)


def energy() -> float:
    state = context.getState(energy=True)
    return float((state.getPotentialEnergy() + state.getKineticEnergy())._value)


first = energy()


def step() -> list[Any]:
    integrator.step(sized(2, 10, 500))
    # Its sums go by the order of atomics, so no two runs have the same bits. They have the same energy.
    return [np.array([round(first), round(100 * energy() / first)])]


measure(step, sized(1, 10, 16))
