// Chooses how a run takes its derivatives: the cheapest way that is sound.
#pragma once

#include "device/backend.hpp"
#include "methods/derivatives/method.hpp"

namespace manypaths {

// Refuses a way that was asked for and cannot be had. `avoids_pass` rules out the adjoint pass.
void choose_ways(const Resources& resources, bool avoids_pass, Plan& plan);

}  // namespace manypaths
