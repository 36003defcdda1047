#include "model/loop_listing.hpp"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <map>
#include <set>

#include "core/text.hpp"

namespace manypaths {
namespace {

// A value's name ends in an underscore and its number. The first in a statement is mostly the one
// that it sets.
std::vector<std::string> values_in(const std::string& code) {
  std::vector<std::string> values;
  for (std::size_t at = code.find('_'); at != std::string::npos; at = code.find('_', at + 1)) {
    if (const std::size_t end = code.find_first_not_of("0123456789", at + 1); end != at + 1) {
      values.push_back(code.substr(at, end - at));
    }
  }
  return values;
}

}  // namespace

LoopListing::LoopListing(std::string_view text, bool is_single) {
  bool is_wanted = false;
  int depth = 0;
  for (std::string_view line : split(text, '\n')) {
    if (line.starts_with(";; Function ")) {
      is_wanted = has(line, "::step_vectors ") && has(line, "mp::Single") == is_single &&
                  !has(line, "mp::Dual");
    } else if (line.starts_with(";;   basic block")) {
      std::sscanf(std::string(line).c_str(), ";; basic block %*d, loop depth %d", &depth);
    } else if (is_wanted && depth > 0 && line.starts_with("  ")) {
      Statement& statement = statements_.emplace_back(Statement{"", "", depth});
      lanes_depth_ = has(line, "cpu/step_loop.hpp:") ? std::max(lanes_depth_, depth) : lanes_depth_;
      // A place is [file:line:column].
      for (std::size_t end = 0; (end = line.find("] ")) != std::string_view::npos;
           line.remove_prefix(end + 2)) {
        const std::size_t start = line.rfind('[', end);
        const std::string_view place = start < end ? line.substr(start + 1, end - start - 1) : "";
        const bool is_place = std::ranges::count(place, ':') >= 2;
        statement.code += line.substr(0, is_place ? start : end + 2);
        if (is_place && statement.place.empty() && !has(place, "include/manypaths/") &&
            !place.starts_with("/usr/")) {
          statement.place =
              std::filesystem::path(place.substr(0, place.rfind(':'))).filename().string();
        }
      }
      statement.code += line;
    }
  }
  std::erase_if(statements_,
                [&](const Statement& statement) { return statement.depth < lanes_depth_; });
}

// A loop's own test mostly stands on its first line.
std::string LoopListing::inner_loop() const {
  std::string first;
  for (const auto& [code, place, depth] : statements_) {
    if (depth > lanes_depth_ && !place.empty() &&
        (first.empty() || std::pair(place.size(), place) < std::pair(first.size(), first))) {
      first = place;
    }
  }
  return first;
}

std::string LoopListing::statement_where(bool (*holds)(std::string_view code)) const {
  std::string near;
  for (const auto& [code, place, depth] : statements_) {
    if (holds(trim(code))) {
      if (!place.empty()) {
        return place;
      }
      near = near.empty() ? source_of(code) : near;
    }
  }
  return near;
}

std::string LoopListing::source_of(std::string_view code) const {
  std::multimap<std::string, const Statement*> setters;
  std::multimap<std::string, const Statement*> users;
  for (const Statement& statement : statements_) {
    const std::vector<std::string> values = values_in(statement.code);
    for (std::size_t i = 0; i < values.size(); ++i) {
      (i == 0 && has(statement.code, " = ") ? setters : users).emplace(values[i], &statement);
    }
  }
  for (const auto* links : {&setters, &users}) {
    std::vector<std::string> queue = values_in(std::string(code));
    std::set<std::string> seen(queue.begin(), queue.end());
    for (std::size_t i = 0; i < queue.size(); ++i) {
      for (auto [link, end] = links->equal_range(queue[i]); link != end; ++link) {
        if (!link->second->place.empty()) {
          return link->second->place;
        }
        for (const std::string& value : values_in(link->second->code)) {
          if (seen.insert(value).second) {
            queue.push_back(value);
          }
        }
      }
    }
  }
  return "";
}

}  // namespace manypaths
