// Where a run is carried out. None of it changes a result.
#pragma once

#include <cstdint>
#include "core/limits.hpp"

namespace manypaths {

enum class BackendKind : std::uint8_t { automatic, cuda, cpu };
enum class ParamsMemory : std::uint8_t { global, zero_copy, constant };

// A 0 leaves the choice to the back end.
struct ResourceChoices {
  BackendKind kind = BackendKind::automatic;
  int device = 0;
  unsigned block_size = 0;
  unsigned threads = 0;
  std::uint64_t batch = 0;
  ParamsMemory params_memory = ParamsMemory::global;
  int simd = -1;  // an MP_SIMD_ level, or -1 for the processor's best

  // Returns the threads that were asked for, or else one for each core.
  [[nodiscard]] unsigned thread_count() const { return threads != 0 ? threads : available_cores(); }
};

}  // namespace manypaths
