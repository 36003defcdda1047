// What a run's adjoint pass is built for, and the derivatives of its model's prepare.
#pragma once

#include <cstddef>
#include <vector>

namespace manypaths {

// The pass takes derivatives in some directions of the constants: those in which the parameters
// move them, or one for each constant that moves at all. A seed is one constant in one direction.
struct AdjointPlan {
  std::size_t outputs_at_once = 0;
  std::size_t directions = 0;

  // For each [scenario][set of constants]: each seed's rate, and then the derivatives of the
  // directions, as [parameter][direction].
  std::vector<double> numbers;
};

}  // namespace manypaths
