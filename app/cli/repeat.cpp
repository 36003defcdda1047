#include "cli/repeat.hpp"

#include "spec/fields.hpp"

namespace manypaths {

// The paths are the design's own, which a resume or a merge may have changed.
std::string repeat_command_line(const Results& results) {
  RunSpec spec = spec_of(results.design);
  spec.given.insert("paths");
  spec.paths /= std::max<std::uint64_t>(1, spec.islands);
  if (!results.design.searching) {
    spec.tolerances.clear();
  }
  std::vector<std::string> words{"manypaths", spec.method};
  words.insert(words.end(), results.arguments.begin(), results.arguments.end());
  std::ranges::move(option_words(spec, FieldRole::extent), std::back_inserter(words));
  // Which of the two a run chooses can differ between machines and versions. Naming one would
  // withhold any derivatives that the run took by differences instead.
  const Design& design = results.design;
  const char* way = design.adjoint ? "--adjoint" : "--pathwise";
  if (!design.sensitivities.empty() && !design.differences && design.differenced.empty() &&
      std::ranges::count(words, way) == 0) {
    words.emplace_back(way);
  }
  words.insert(words.end(), {"-o", "repeat.h5"});
  return shell_command(words);
}

std::string trace_command_line(const std::string& program,
                               const std::vector<std::string>& repeatable, std::uint64_t path,
                               std::size_t scenario) {
  const auto end =
      std::find_if(repeatable.begin() + 1, repeatable.end(), [](const std::string& word) {
        return std::ranges::any_of(spec_fields(), [&](const SpecField& field) {
          return field.role == FieldRole::results && word == "--" + field.name;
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
