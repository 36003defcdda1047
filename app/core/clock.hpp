#pragma once

#include <chrono>

namespace manypaths {

using Seconds = std::chrono::duration<double>;

// Counts from its making.
class Stopwatch {
 public:
  [[nodiscard]] double seconds() const {
    return Seconds(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace manypaths
