"""The exact solution of the Riemann problem. A state is density, velocity and pressure."""

import numpy as np

GAMMA = 1.4


def exact_density(left, right, speeds):
    """The density along the rays x/t = `speeds`."""
    low, high = 0, 1e3 * max(left[2], right[2])
    for _ in range(100):
        pressure = (low + high) / 2
        if slowing(left, pressure) + slowing(right, pressure) > left[1] - right[1]:
            high = pressure
        else:
            low = pressure
    mirrored = (right[0], -right[1], right[2])
    is_left = speeds < left[1] - slowing(left, pressure)
    return np.where(
        is_left, left_density(left, pressure, speeds), left_density(mirrored, pressure, -speeds)
    )


def sound_speed(state):
    return np.sqrt(GAMMA * state[2] / state[0])


def mass_flux(state, pressure):
    """Through the shock that raises `state` to `pressure`."""
    return np.sqrt(state[0] * ((GAMMA + 1) * pressure + (GAMMA - 1) * state[2]) / 2)


def slowing(state, pressure):
    """The fall in velocity across the left-going wave that takes `state` to `pressure`."""
    if pressure > state[2]:
        return (pressure - state[2]) / mass_flux(state, pressure)
    sound_ratio = (pressure / state[2]) ** ((GAMMA - 1) / (2 * GAMMA))
    return 2 * sound_speed(state) * (sound_ratio - 1) / (GAMMA - 1)


def left_density(state, pressure, speeds):
    density, velocity, _ = state
    if pressure > state[2]:
        inflow = mass_flux(state, pressure) / density
        behind = density * inflow / (inflow - slowing(state, pressure))
        return np.where(speeds < velocity - inflow, density, behind)
    sound_ratio = (2 + (GAMMA - 1) * (velocity - speeds) / sound_speed(state)) / (GAMMA + 1)
    in_fan = np.maximum(sound_ratio, 0) ** (2 / (GAMMA - 1))
    return density * np.clip(in_fan, (pressure / state[2]) ** (1 / GAMMA), 1)
