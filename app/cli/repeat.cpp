#include "cli/repeat.hpp"

#include "plan/option_table.hpp"

namespace manypaths {

// The paths are the plan's own, which a resume or a merge may have changed.
std::string repeat_command_line(const Results& results) {
  RunSpec spec = spec_of(results.plan);
  spec.given.insert("paths");
  spec.sampling.paths /= std::max<std::uint64_t>(1, spec.sampling.islands);
  std::vector<std::string> words{"manypaths", spec.methods.command()};
  words.insert(words.end(), results.arguments.begin(), results.arguments.end());
  std::ranges::move(option_words(spec, OptionRole::extent), std::back_inserter(words));
  for (const Method* method : results.plan.methods.used()) {
    method->amend_command(results.plan, words);
  }
  words.insert(words.end(), {"-o", "repeat.h5"});
  return shell_command(words);
}

std::string trace_command_line(const std::string& program,
                               const std::vector<std::string>& repeatable, std::uint64_t path,
                               std::size_t scenario) {
  const auto end =
      std::find_if(repeatable.begin() + 1, repeatable.end(), [](const std::string& word) {
        return std::ranges::any_of(run_options(), [&](const RunOption& field) {
          return field.role == OptionRole::results && word == "--" + field.name;
        });
      });
  std::vector<std::string> words{program, "trace", repeatable[0], "--path", std::to_string(path)};
  words.insert(words.end(), repeatable.begin() + 1, end);
  if (scenario > 0) {
    words.insert(words.end(), {"--scenario", std::to_string(scenario)});
  }
  return shell_command(words);
}

}  // namespace manypaths
