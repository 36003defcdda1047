// A result's numbers as lines of CSV.
#pragma once

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <ostream>
#include <set>
#include <utility>

#include "core/text.hpp"
#include "stats/results.hpp"

namespace manypaths {

// An apostrophe keeps a spreadsheet from taking the text for a formula.
inline std::string text_cell(const std::string& text) {
  const std::string_view start = trim(text).substr(0, 1);
  const bool looks_like_formula =
      start.find_first_of("=+-@") == 0 || text.find_first_of("\t\r") == 0;
  const std::string safe = (looks_like_formula ? "'" : "") + text;
  return safe.find_first_of(",;\"\t\r\n") == std::string::npos
             ? safe
             : '"' + replace_all(safe, "\"", "\"\"") + '"';
}

// Every table starts with the scenario and what sets it apart. An undefined number is an empty
// cell. If the table's own first column is the output, a book's label follows that.
class CsvWriter {
 public:
  CsvWriter(std::ostream& stream, const Results& results) : stream_(stream), results_(results) {}

  // Where one of the model's names is taken, it gets a prefix.
  void header(std::vector<std::string> own, std::vector<std::string> outputs = {}) {
    const std::vector<std::string>& labels = results_.plan.outputs.labels;
    if (!labels.empty() && !own.empty() && own[0] == "output") {
      own.insert(own.begin() + 1, "output_label");
      for (std::size_t output = 0; output < labels.size(); ++output) {
        output_labels_[results_.output(output)] = labels[output];
      }
    }
    std::set<std::string> taken(own.begin(), own.end());
    taken.insert({"scenario", "label"});
    const auto make_distinct = [&](std::vector<std::string>& names, const char* prefix) {
      for (std::string& name : names) {
        while (!taken.insert(name).second) {
          name.insert(0, prefix);
        }
      }
    };
    std::vector<std::string> swept = results_.plan.inputs.scenarios.names;
    make_distinct(outputs, "output_");
    make_distinct(swept, "swept_");
    line_ = results_.plan.inputs.scenarios.labels.empty() ? "scenario" : "scenario,label";
    for (const std::vector<std::string>& names : {swept, own, outputs}) {
      for (const std::string& name : names) {
        cell(name);
      }
    }
    end();
  }

  void begin(std::size_t scenario) {
    line_ = std::to_string(scenario);
    if (!results_.plan.inputs.scenarios.labels.empty()) {
      cell(results_.plan.inputs.scenarios.labels[scenario]);
    }
    for (const double value : results_.plan.inputs.scenarios.row(scenario)) {
      cell(value);
    }
    awaits_output_ = !output_labels_.empty();
  }

  void cell(const std::string& value) {
    line_ += "," + text_cell(value);
    if (std::exchange(awaits_output_, false)) {
      cell(output_labels_[value]);
    }
  }
  void cell(std::uint64_t value) { fmt::format_to(std::back_inserter(line_), ",{}", value); }
  void cell(double value) { line_ += std::isnan(value) ? "," : fmt::format(",{}", value); }
  void cell(std::array<double, 2> interval) {
    cell(interval[0]);
    cell(interval[1]);
  }
  void end() { stream_ << line_ << '\n'; }

 private:
  std::ostream& stream_;
  const Results& results_;
  std::string line_;
  std::map<std::string, std::string> output_labels_;  // by name, if the table has such a column
  bool awaits_output_ = false;  // whether the next cell is the name that a label follows
};

}  // namespace manypaths
