"""What each estimator gains, and how long it takes to a standard error of 0.001."""

import math

from commands import ON_GPU, median, run

FORWARD = 100 * math.exp(0.05)
GEOMETRIC_CALL = 5.620434431825  # over 64 steps, by the closed form
PROBLEMS = [
    ("gbm --steps 64", "asian_call", f"asian_call=geometric_call:{GEOMETRIC_CALL}"),
    ("basket", "call", f"call=price:{FORWARD}"),
]
GOAL = 0.001 if ON_GPU else 0.02

for model, output, control in PROBLEMS:
    print(f"{model}, {output}, to a standard error of {GOAL}")
    for options in [
        "",
        "--antithetic",
        f"--control {control}",
        "--generator sobol",
        f"--generator sobol --control {control}",
    ]:
        result = run(f"{model} --outputs {output} --tolerance {output}={GOAL} {options}")
        found = result["scenarios"][0]["outputs"][output]
        print(
            f"  {result['estimator']:14} {result['paths']:12,} paths"
            f" {result['simulate_seconds']:8.4f} s  {found['mean']:.4f} +- {found['std_error']:.4f}"
        )

if ON_GPU:
    for paths in ("2^16", "2^22"):
        plain = median("path_steps_per_second", f"basket --paths {paths}")
        for options in ("--generator sobol", "--antithetic", "--sensitivity rate", "--check-step"):
            rate = median("path_steps_per_second", f"basket --paths {paths} {options}")
            print(f"basket --paths {paths} {options}: {rate / plain:.0%} of the plain path rate")
