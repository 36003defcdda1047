// Even without jumps, paths can have derivatives whose mean is of no use. Trial paths show that,
// beside the same paths with the parameter moved.
#pragma once

#include <map>

#include "methods/derivatives/method.hpp"
#include "run/trial.hpp"

namespace manypaths {

// The gravest comes first. At a slight kink, the one-sided derivative is still of use.
enum class Flaw : std::uint8_t {
  jump,
  not_finite,
  kink,
  staircase,
  heavy_tail,
  unsearched,
  slight_kink
};

struct Finding {
  Flaw flaw = Flaw::jump;
  double size = 0;  // of a typical jump; or at a slight kink, of the gap to the other side's slope
};

// The key is {parameter or table, column}.
using Flaws = std::map<std::pair<std::string, std::size_t>, Finding>;

// Tries every parameter of the sensitivities in every scenario.
Flaws try_pathwise_derivatives(const Trial& trial);

}  // namespace manypaths
