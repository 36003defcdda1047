// What a model's prepare says of the parameters of one run, over all its scenarios, rows and
// coupled programs.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "model/parameters.hpp"

namespace manypaths {

class Notices {
 public:
  // Calls prepare_constants, and keeps what the model says.
  Constants prepare(const Plugin& plugin, const Parameters& parameters, double dt,
                    const mp_run* run);

  void add_warnings_to(Diagnostics& diagnostics, const std::string& model) const;

  // The hashes of the earlier sources that match this one under all of those parameters.
  [[nodiscard]] std::vector<std::string> matching_sources() const;

 private:
  void take(std::uint32_t kind, const char* text);

  std::uint64_t calls_ = 0;
  std::set<std::string> warnings_;
  std::map<std::string, std::set<std::uint32_t>> choices_;  // the outcomes, by their warning
  std::map<std::string, std::uint64_t> matches_;  // the unbroken run of calls that named each hash
};

}  // namespace manypaths
