// The one table of a run's options. The flags and their help, a result file's attributes, the
// comparison of two runs and the command that repeats a run all come from it.
#pragma once

#include <functional>

#include "plan/run_spec.hpp"

namespace manypaths {

// The headings of the help.
enum class OptionTopic : std::uint8_t {
  simulation,
  islands,
  inputs,
  calendar,
  scenarios,
  statistics,
  estimators,
  storage,
  resources,
  gpu,
  build
};

// What an option affects.
enum class OptionRole : std::uint8_t {
  path,     // the numbers of each path, so `trace` needs it too
  results,  // what is kept of the paths, and estimated from them
  extent,   // which paths there are, which `resume` can change
  nothing   // only the speed
};

// How an option's value gets into a RunSpec, and out again.
struct OptionCodec {
  enum class Kind : std::uint8_t { flag, count, real, text, list };

  Kind kind;
  // `what` names the option in errors. No item raises a flag, and 0 and 1 are its member's values.
  std::function<void(RunSpec&, const OptionValue&, const std::string& what)> set;
  // Only a list has other than one value.
  std::function<std::vector<OptionValue>(const RunSpec&)> get;
  std::vector<std::string> choices{};  // if its values are names from a list
};

struct RunOption {
  std::string name;
  std::string value;  // its name in the help; empty for a flag
  std::string help;
  OptionTopic group;
  OptionRole role;
  OptionCodec codec;
  std::string attribute{};  // its name in a result file, if it is stored as one
  bool is_of_method = false;
  std::vector<std::string> commands{};  // that alone take it, if any

  [[nodiscard]] bool is_default(const RunSpec& spec) const;
};

const std::vector<RunOption>& run_options();

// Refuses a name that no option has.
const RunOption& run_option(std::string_view name);

// Why a run with this leading method cannot take the option; empty if it can.
std::string why_refused(const Method& leader, const RunOption& option);

// The words that set the spec's given options of this role.
std::vector<std::string> option_words(const RunSpec& spec, OptionRole role);

// The model, and the words of the options that fix a run's results, less those that choose its
// paths. `seed` is the one in use.
std::vector<std::string> repeatable_arguments(const std::string& model, RunSpec spec,
                                              std::uint64_t seed);

}  // namespace manypaths
