// Exact samplers on the on-demand stream, with the same bits on every machine.
//
// Each takes the context of init or step first, and needs .on_demand = true in the model's noise.
// A bad argument fails the path and gives NaN. No loop is unbounded.
#pragma once

#include <manypaths/random/continuous.hpp>
#include <manypaths/random/derived.hpp>
#include <manypaths/random/discrete.hpp>
#include <manypaths/random/gamma.hpp>
