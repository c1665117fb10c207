"""A pulse of heat lights hydrogen in air only if it is strong enough."""

from report import Report, new_picture
from runner import Job, Runner

# In J/m², with whether each must leave a flame.
PULSES = {100: False, 400: True}


def study(runner: Runner) -> Report:
    jobs = [Job(f"{pulse}", "spark", {"define.energy": pulse}, is_tiny=True) for pulse in PULSES]
    solutions, picture, table, misses = runner.run(jobs), new_picture(9, 3), [], []
    temperatures, releases = picture.subplots(1, 2)
    for pulse, must_burn in PULSES.items():
        solution = solutions[f"{pulse}"]
        x, release = 1e3 * solution.centres()[:, 0], solution["heat_release"]
        power = solution.mean(release) * solution["volume"].sum()
        table.append([f"{pulse}", f"{solution['T'].max():.0f}", f"{abs(power) / 1e6:.2f}"])
        if (power > 1e6) != must_burn:
            misses.append(f"A pulse of {pulse} J/m² did {'not ' * must_burn}leave a flame.")
        temperatures.plot(x, solution["T"], label=f"{pulse} J/m²")
        releases.plot(x, release)
    temperatures.set(xlabel="x, mm", title="T, K")
    releases.set(xlabel="x, mm", title="heat release, W/m³")
    temperatures.legend()
    return Report(
        ["pulse, J/m²", "highest T at the end, K", "power, MW/m²"], table, picture, misses
    )
