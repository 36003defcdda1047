#pragma once

#include "device/cuda/gpu.hpp"

namespace manypaths {

// A launch on the chosen device, still without its stream and arrays.
mp_launch make_launch(const Resources& resources);

}  // namespace manypaths
