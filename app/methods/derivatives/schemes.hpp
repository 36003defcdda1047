// Chooses how a run takes its derivatives: the cheapest scheme that is sound.
#pragma once

#include "device/backend.hpp"
#include "methods/derivatives/method.hpp"

namespace manypaths {

// Refuses a scheme that was asked for and cannot be had. `avoids_pass` rules out the adjoint pass.
void choose_schemes(const Resources& resources, bool avoids_pass, Plan& plan);

}  // namespace manypaths
