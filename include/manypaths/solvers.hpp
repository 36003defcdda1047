// Solvers for a step that states its equations. docs/equations.md shows their use.
#pragma once

#include <manypaths/solvers/gillespie.hpp>
#include <manypaths/solvers/rosenbrock.hpp>
#include <manypaths/solvers/runge_kutta.hpp>
#include <manypaths/solvers/stochastic.hpp>
