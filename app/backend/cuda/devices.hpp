#pragma once

#include "backend/cuda/gpu.hpp"

namespace manypaths {

// The features that select a run's kernel.
std::uint64_t kernel_features(const Resources& resources, Generator generator);

// A launch on the chosen device, still without its stream and arrays.
mp_launch make_launch(const Resources& resources);

std::uint64_t free_device_bytes(int device);

}  // namespace manypaths
