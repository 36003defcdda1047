// From the headers that samplers and statistics packages write to a model's own names.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"

namespace manypaths {

// Whether it is a sampler's bookkeeping, such as lp__ or chain.
bool is_sampler_column(const std::string& header);

// "beta" for beta.1, beta[1] and ArviZ's ('posterior', 'beta[0]', 0).
std::string variable_of(const std::string& header);

class NameMatcher {
 public:
  // `known` are names such as rate and beta[0]. A header may start with `prefix`.
  NameMatcher(const std::vector<std::string>& known, std::string prefix);

  // Whether the header names a known variable, whatever its indices.
  [[nodiscard]] bool knows_variable(const std::string& header) const;

  // The known name for each header, or an empty one. Stan's beta.1 is beta[0]. Brackets count from
  // 0, unless they run from 1 to the array's length, or have no 0 in a file from Stan or R.
  [[nodiscard]] std::vector<std::string> match(const std::vector<std::string>& headers,
                                               const std::string& file, Diagnostics& notes) const;

 private:
  [[nodiscard]] std::string without_prefix(const std::string& header) const;
  [[nodiscard]] std::string find(const std::string& name) const;

  std::string prefix_;
  std::multimap<std::string, std::string> by_plain_name_;
  std::map<std::string, std::size_t> elements_;  // of each variable, by its plain name
};

}  // namespace manypaths
