// A law as the user writes it, such as "gamma(2, 0.5)".
#pragma once

#include <string>
#include <vector>

#include "methods/draws/law.hpp"

namespace manypaths {

class WrittenLaw {
 public:
  // Refuses a text that is no law. `what` starts the error.
  WrittenLaw(const std::string& text, const std::string& what);

  // Returns the canonical spelling, which is the same however the law was written.
  [[nodiscard]] const std::string& text() const { return text_; }

  // Returns the law, and appends any table that it has. That takes a few milliseconds.
  Law make(std::vector<double>& tables) const;

 private:
  Law::Form form_;
  double first_;
  double second_;
  std::string text_;
};

double quantile_of(const Law& law, const double* table, double probability);

}  // namespace manypaths
