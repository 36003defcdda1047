#include "cli/repeat.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"

namespace manypaths {
namespace {

// Those that fix a path, which trace takes too, and those that choose what is kept of it.
constexpr std::string_view path_options =
    "steps horizon dt generator table path-params replicates initial scenarios sweep independent "
    "precision fused antithetic ignore-columns restart-stopped";
constexpr std::string_view result_options =
    "outputs quantiles tail-means histograms covariance observe-every observe keep-paths no-reduce "
    "no-paths save-state control sensitivity differences bump check-step";

void add_options(const Arguments& arguments, std::string_view names,
                 std::vector<std::string>& words) {
  for (const std::string_view name : split(names, ' ')) {
    for (const std::string& value : arguments.all(std::string(name))) {
      words.push_back(fmt::format("--{}", name));
      words.insert(words.end(), value.empty() ? 0 : 1, value);
    }
  }
}

}  // namespace

std::vector<std::string> repeatable_arguments(const Arguments& arguments, const Request& request,
                                              std::uint64_t seed) {
  std::vector<std::string> words{arguments.operands()[0], "--seed", std::to_string(seed)};
  for (const Setting& setting : request.settings) {
    std::vector<std::string> rows(setting.rows.size());
    std::ranges::transform(setting.rows, rows.begin(),
                           [](const auto& row) { return fmt::format("{}", fmt::join(row, ",")); });
    words.insert(words.end(), {"--set", setting.name + "=" + join(rows, ";")});
  }
  add_options(arguments, path_options, words);
  add_options(arguments, result_options, words);
  return words;
}

std::string repeat_command_line(const Results& results) {
  const Design& design = results.design;
  std::vector<std::string> words{"manypaths", "run"};
  words.insert(words.end(), results.arguments.begin(), results.arguments.end());
  words.insert(words.end(), {"--paths", std::to_string(design.paths)});
  if (design.first_path != 0) {
    words.insert(words.end(), {"--first-path", std::to_string(design.first_path)});
  }
  if (design.shards > 1) {
    words.insert(words.end(), {"--shard", fmt::format("{}/{}", design.shard, design.shards)});
  }
  for (const std::string& tolerance :
       design.searching ? design.tolerances : std::vector<std::string>{}) {
    words.insert(words.end(), {"--tolerance", tolerance});
  }
  words.insert(words.end(), {"-o", "repeat.h5"});
  return shell_command(words);
}

std::string trace_command_line(const std::string& program,
                               const std::vector<std::string>& repeatable, std::uint64_t path,
                               std::size_t scenario) {
  const std::vector<std::string_view> unwanted = split(result_options, ' ');
  const auto end =
      std::find_if(repeatable.begin() + 1, repeatable.end(), [&](std::string_view word) {
        return word.starts_with("--") && std::ranges::count(unwanted, word.substr(2)) > 0;
      });
  std::vector<std::string> words{program, "trace", repeatable[0], "--path", std::to_string(path)};
  words.insert(words.end(), repeatable.begin() + 1, end);
  if (scenario > 0) {
    words.insert(words.end(), {"--scenario", std::to_string(scenario)});
  }
  return shell_command(words);
}

}  // namespace manypaths
