// The diagnostics in a run's JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "support/program.hpp"

namespace manypaths::test {

inline Words warning_codes(const nlohmann::json& result) {
  Words codes;
  for (const auto& diagnostic : result["diagnostics"]) {
    if (diagnostic["level"] == "warning") {
      codes.push_back(diagnostic["code"]);
    }
  }
  return codes;
}

inline bool warns_of(const nlohmann::json& result, const std::string& code) {
  return std::ranges::count(warning_codes(result), code) > 0;
}

inline bool warns_of(const nlohmann::json& result, const std::string& code,
                     const std::string& subject) {
  return std::ranges::any_of(result["diagnostics"], [&](const nlohmann::json& diagnostic) {
    return diagnostic["code"] == code &&
           std::ranges::count(diagnostic["subjects"].get<Words>(), subject) > 0;
  });
}

}  // namespace manypaths::test
