#pragma once

#include "backend/cuda/gpu.hpp"

namespace manypaths {

// A launch on the chosen device, still without its stream and arrays.
mp_launch make_launch(const Resources& resources);

std::uint64_t free_device_bytes(int device);

}  // namespace manypaths
