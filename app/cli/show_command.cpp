#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "cli/commands.hpp"
#include "cli/crash_report.hpp"
#include "cli/repeat.hpp"
#include "cli/run_options.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "report/json.hpp"
#include "report/report.hpp"
#include "report/table.hpp"
#include "stats/distribution.hpp"
#include "stats/rounding.hpp"
#include "store/stored_result.hpp"

namespace manypaths {
namespace {

struct Histogram {
  std::vector<double> counts;
  double low = 0;
  double high = 0;
};

// The stored one, or else one of the first paths.
Histogram histogram_of(const StoredResult& stored, std::size_t output) {
  const Results& results = stored.results();
  if (stored.is_whole() && results.has("final_histogram")) {
    const auto counts = results.part("final_histogram", {0, output});
    const auto edges = results.part("final_histogram_edges", {0, output});
    return {{counts.begin(), counts.end()}, edges.front(), edges.back()};
  }
  if (!stored.reader().has("final") || stored.paths_done() == 0) {
    return {};
  }
  std::vector<double> values = stored.reader().range(
      "final", {0, output}, 0, std::min<std::uint64_t>(stored.paths_done(), 100'000));
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty()) {
    return {};
  }
  const std::vector<double> bounds = make_grid(values, {}).bins;
  Histogram histogram{std::vector<double>(histogram_bins), bounds.front(), bounds.back()};
  for (const double value : values) {
    ++histogram.counts[std::upper_bound(bounds.begin() + 1, bounds.end() - 1, value) -
                       (bounds.begin() + 1)];
  }
  return histogram;
}

std::string bars(const std::vector<double>& counts) {
  constexpr std::array blocks{" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const double most = std::ranges::max(counts);
  std::string text;
  for (const double count : counts) {
    text += blocks[count > 0 ? static_cast<std::size_t>(std::ceil(8 * count / most)) : 0];
  }
  return text;
}

std::string histograms(const StoredResult& stored) {
  const Results& results = stored.results();
  Table table("lrll");
  bool any = false;
  for (std::size_t output = 0; output < results.output_count(); ++output) {
    if (const Histogram histogram = histogram_of(stored, output); !histogram.counts.empty()) {
      const double width = histogram.high - histogram.low;
      table.add({results.output(output), rounded(histogram.low, width, 3), bars(histogram.counts),
                 rounded(histogram.high, width, 3)});
      any = true;
    }
  }
  return any ? fmt::format("\nHistograms{}\n{}",
                           results.scenarios() > 1 ? " of the first scenario" : "", table.format())
             : "";
}

std::vector<std::string> header_names(const Results& results) {
  std::vector<std::string> names;
  if (results.headers) {
    std::ranges::transform(*results.headers, std::back_inserter(names), &Header::name);
  }
  return names;
}

const std::string& header_text(const StoredResult& stored, const std::string& name) {
  const std::vector<std::string> names = header_names(stored.results());
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    refuse("{} holds no header {}; {}", quote(stored.reader().name()), quote(name),
           suggest(name, names));
  }
  return stored.results().headers->at(found - names.begin()).text;
}

std::string settings(const StoredResult& stored) {
  const Results& results = stored.results();
  const Plan& plan = results.plan;
  const std::vector<std::string> by_row =
      plan.inputs.path_parameters ? plan.inputs.path_parameters->names : std::vector<std::string>{};
  Table table("ll");
  table.add({"command", results.texts.at("command_line")});
  table.add({"version", "manypaths " + results.texts.at("program_version")});
  table.add({"model hash", results.texts.at("model_sha256")});
  if (const std::vector<std::string> headers = header_names(results); !headers.empty()) {
    table.add({"model headers", join(headers)});
  }
  for (const NamedValues& parameter : results.parameters) {
    const std::span values =
        std::span(parameter.values).first(parameter.values.size() / results.scenarios());
    const std::string text = std::ranges::count(by_row, parameter.name) > 0 ? "by row"
                             : std::ranges::count(plan.inputs.drawn, parameter.name) > 0
                                 ? "drawn"
                                 : nested(values, parameter.shape).dump();
    const bool is_swept = std::ranges::count(plan.inputs.scenarios.names, parameter.name) > 0;
    constexpr std::size_t widest = 80;
    table.add({parameter.name, is_swept
                                   ? "by scenario"
                                   : text.substr(0, widest) + (text.size() > widest ? "..." : "")});
  }
  return table.format() + "\n";
}

// Byte for byte, but not to a terminal, which control characters could drive.
std::string for_output(const std::string& source) {
  if (isatty(STDOUT_FILENO) == 0) {
    return source;
  }
  std::vector<std::string> lines;
  std::ranges::transform(split(replace_all(source, "\t", "  "), '\n'), std::back_inserter(lines),
                         printable);
  return join(lines, "\n");
}

ExitStatus show(const Arguments& arguments) {
  const StoredResult stored = open_result(arguments.operands()[0]);
  const Results& results = stored.results();
  const std::uint64_t paths = results.paths();
  if (int{arguments.has("source")} + int{arguments.has("command")} + int{arguments.has("json")} +
          int{arguments.has("header")} >
      1) {
    refuse("--source, --header, --command and --json each choose what to print; give one of them");
  }
  if (const auto name = arguments.text("header")) {
    fmt::print("{}", for_output(header_text(stored, *name)));
    return ExitStatus::done;
  }
  if (arguments.has("source") || arguments.has("command")) {
    fmt::print("{}", arguments.has("source") ? for_output(stored.model_source())
                                             : printable(repeat_command_line(results)) + "\n");
    return ExitStatus::done;
  }

  if (arguments.has("json")) {
    fmt::print("{}", stored.is_whole() ? json_report(results)
                                       : to_text({{"model", results.texts.at("model")},
                                                  {"partial", true},
                                                  {"paths", paths},
                                                  {"paths_done", stored.paths_done()}}));
    return ExitStatus::done;
  }
  const std::string summary =
      stored.is_whole() ? text_report(results) : partial_report(results, stored.paths_done());
  fmt::print("{}{}{}", settings(stored), summary, histograms(stored));
  if (stored.is_whole()) {
    tell_warnings(results);
  }
  return ExitStatus::done;
}

}  // namespace

Command show_command() {
  return {"show",
          "FILE",
          "Print a result's settings, table and histograms",
          "manypaths show basket.h5",
          {{"What to print",
            {json_option,
             {"source", "", "the model's source"},
             {"header", "NAME", "one of the headers of its own that the source includes"},
             {"command", "", "the command that repeats the run"}}}},
          show};
}

}  // namespace manypaths
