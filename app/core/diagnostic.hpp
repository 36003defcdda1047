// Something that the user should know about a run. People read the sentence, and programs the code.
// docs/reference-diagnostics.md lists the codes, which never change their meaning.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.hpp"

namespace manypaths {

struct Diagnostic {
  bool is_warning = true;  // a reason to doubt a result; or else a note on how it was reached
  std::string code;
  std::string message;                // one line
  std::vector<std::string> subjects;  // the outputs, parameters or tables that it is about

  [[nodiscard]] const char* level() const { return is_warning ? "warning" : "note"; }
  bool operator==(const Diagnostic&) const = default;
};

// The codes that the program itself looks for.
namespace codes {
inline constexpr std::string_view absolute_bump = "absolute_bump";
inline constexpr std::string_view converted_time = "converted_time";
inline constexpr std::string_view levels_uncoupled = "levels_uncoupled";
inline constexpr std::string_view likelihood_unresolved = "likelihood_unresolved";
inline constexpr std::string_view near_exact_control = "near_exact_control";
inline constexpr std::string_view output_jumps = "output_jumps";
inline constexpr std::string_view peak_unresolved = "peak_unresolved";
inline constexpr std::string_view resampled_states = "resampled_states";
inline constexpr std::string_view sobol_states = "sobol_states";
inline constexpr std::string_view step_check_invalid = "step_check_invalid";
inline constexpr std::string_view too_coarse = "too_coarse";
inline constexpr std::string_view zero_estimate = "zero_estimate";
}  // namespace codes

// A list in which no entry stands twice. It also keeps the names of the files that were read.
class Diagnostics {
 public:
  void add(Diagnostic diagnostic) {
    if (std::ranges::count(entries_, diagnostic) == 0) {
      entries_.push_back(std::move(diagnostic));
    }
  }
  void add(const Diagnostics& more) {
    for (const Diagnostic& diagnostic : more) {
      add(diagnostic);
    }
    input_files_.insert(input_files_.end(), more.input_files_.begin(), more.input_files_.end());
  }
  void warn(std::string_view code, std::string_view message,
            std::vector<std::string> subjects = {}) {
    add({true, std::string(code), printable(message), std::move(subjects)});
  }
  void note(std::string_view code, std::string_view message,
            std::vector<std::string> subjects = {}) {
    add({false, std::string(code), printable(message), std::move(subjects)});
  }

  // Every reader calls this for each file that it opens, so that no result replaces an input.
  void record_input(std::string file) { input_files_.push_back(std::move(file)); }
  [[nodiscard]] const std::vector<std::string>& input_files() const { return input_files_; }

  [[nodiscard]] bool has(std::string_view code) const {
    return std::ranges::count(entries_, code, &Diagnostic::code) > 0;
  }
  [[nodiscard]] bool has(std::string_view code, const std::string& subject) const {
    return std::ranges::any_of(entries_, [&](const Diagnostic& entry) {
      return entry.code == code && std::ranges::count(entry.subjects, subject) > 0;
    });
  }

  [[nodiscard]] std::vector<Diagnostic>::const_iterator begin() const { return entries_.begin(); }
  [[nodiscard]] std::vector<Diagnostic>::const_iterator end() const { return entries_.end(); }

 private:
  std::vector<Diagnostic> entries_;
  std::vector<std::string> input_files_;
};

}  // namespace manypaths
