// A worker on the GPU. Each has a stream, so one batch's kernel fills the card while another's
// drains, is reduced or is copied.
#pragma once

#include "device/backend.hpp"

namespace manypaths {

// A launch of fewer paths takes as long as one of this many.
inline constexpr std::uint64_t full_card_paths = 1 << 17;

// What the program draws for a launch: cuRAND's normals, or the bridge's offsets.
struct NoiseBuffer {
  std::uint64_t numbers = 0;           // a path
  std::uint64_t steps = MP_MAX_STEPS;  // that it lasts for, from any step
};

NoiseBuffer noise_buffer(const PathProgram& program);

std::unique_ptr<Worker> make_cuda_worker(const PathProgram& program, const Resources& resources,
                                         std::uint64_t stride);

}  // namespace manypaths
