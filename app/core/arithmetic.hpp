#pragma once

#include <cfenv>

namespace manypaths {

// While this lives, the thread rounds to nearest and keeps subnormal numbers, whatever the caller
// has set. Threads that it starts meanwhile inherit that.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&callers_);
    std::fesetenv(FE_DFL_ENV);
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() { std::fesetenv(&callers_); }

 private:
  std::fenv_t callers_{};
};

}  // namespace manypaths
