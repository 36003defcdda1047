#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "core/diagnostic.hpp"
#include "core/times.hpp"
#include "model/parameter_table.hpp"

namespace manypaths {

struct WantedColumns {
  std::vector<std::string> known;
  std::string prefix{};                            // that a header may have
  std::vector<std::string> ignored{};              // headers, or variables with all their elements
  std::set<std::string>* found_ignored = nullptr;  // gains those of them that the file has
  // A book's labels are its ids, or else its first column of words. Its columns of times, such as
  // expiry, may hold tenors and dates, which are read on this scale.
  bool is_book = false;
  TimeScale time_scale{};
};

// The columns whose headers name something known, as NameMatcher reads them. A column named label,
// name or scenario gives the labels. Those of row numbers, remarks and samplers are skipped with a
// note, and any other is refused unless it is ignored.
ParameterTable read_named_columns(const std::filesystem::path& file, const WantedColumns& wanted,
                                  Diagnostics& notes);

// Chooses among the columns that a program gives, by the same rules. Those that are kept must be
// finite, and one of an unknown name is kept for the caller to refuse.
ParameterTable take_named_columns(const ParameterTable& given, const WantedColumns& wanted,
                                  Diagnostics& notes);

// Tells the user of these columns, if there are any.
void note_skipped_columns(const std::string& origin, const std::vector<std::string>& names,
                          Diagnostics& notes);

}  // namespace manypaths
