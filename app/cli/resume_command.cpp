#include "cli/crash_report.hpp"
#include "cli/model_loader.hpp"
#include "cli/run_options.hpp"
#include "cli/running.hpp"
#include "core/text.hpp"
#include "run/restore.hpp"

namespace manypaths {
namespace {

// The finished file's name, whichever of the two the user gave.
std::string result_name(const std::string& given) {
  constexpr std::string_view suffix = ".partial";
  const bool is_partial =
      given.ends_with(suffix) && !std::filesystem::exists(OutputFile::partial_name(given));
  return is_partial ? given.substr(0, given.size() - suffix.size()) : given;
}

// A search that met its tolerance has fewer paths than the cap that it was asked for.
bool asks_for_no_more(const Design& design, std::optional<std::uint64_t> paths) {
  return !paths || *paths == design.paths || *paths == design.tolerance_cap;
}

void check_wish(const StoredResult& stored, bool is_partial, std::optional<std::uint64_t> paths) {
  const std::string& name = stored.reader().name();
  if (!is_partial && !stored.is_whole()) {
    refuse("{} is an unfinished run under a finished one's name; rename it to {}", quote(name),
           quote(name + ".partial"));
  }
  if (const Design& design = stored.results().design;
      is_partial && !asks_for_no_more(design, paths)) {
    refuse("{} is on its way to {}; finish it without --paths, and then extend it", quote(name),
           counted(design.paths, "path"));
  }
}

ExitStatus resume(const Arguments& arguments, Team& team) {
  const std::string name = result_name(arguments.operands()[0]);
  RunOptions options = read_run_options(arguments, name, arguments.text("model"));
  options.resources = read_resources(arguments, team);
  const std::optional<std::uint64_t> paths = arguments.count("paths", 1);
  const std::filesystem::path partial = OutputFile::partial_name(name);
  OutputFile output(name, arguments.has("force"));
  const bool is_partial = team.leads() ? output.reopen() : std::filesystem::exists(partial);
  if (!is_partial && !std::filesystem::exists(name)) {
    refuse("there is neither {} nor {}, so nothing to resume; start the run anew", quote(name),
           quote(partial.string()));
  }
  const StoredResult stored = open_result(is_partial ? partial.string() : name);
  const Results& earlier = stored.results();
  check_wish(stored, is_partial, paths);
  if (!is_partial && asks_for_no_more(earlier.design, paths)) {
    if (!team.leads()) {
      return ExitStatus::done;
    }
    Results results = earlier;
    results.resumed_path_steps = read_conclusion(stored).path_steps();
    options.note(name + " is already whole");
    return report_results(arguments, results, std::nullopt);
  }
  Simulation simulation = load_stored_run(arguments, stored, options.resources,
                                          arguments.has("quiet") || !team.leads());
  if (!is_partial) {
    lengthen(simulation, *paths);
  }
  if (!team.leads()) {
    serve(team, std::move(simulation), options.resources);
  }
  options.command_line = earlier.texts.at("command_line") +
                         (is_partial ? "" : "; " + shell_command(arguments.words()));
  options.arguments = earlier.arguments;
  options.advice += paths ? " --paths " + std::to_string(*paths) : "";
  output.expect_to_replace(is_partial ? earlier.texts.at("replaces") : output.mark_of_target());
  std::optional<ProgressBar> bar(std::in_place, !arguments.has("quiet"));
  options.show_progress = [&](const Progress& progress) { bar->draw(progress); };
  Run run(team, std::move(simulation), &output, options);
  const Results results = is_partial ? run.resume(stored) : run.extend(stored);
  bar.reset();
  return report_results(arguments, results, name);
}

}  // namespace

Command resume_command() {
  const OptionGroup own{
      "What to resume",
      {model_option,
       {"paths", "N",
        "extend a finished run to this many; after a missed --tolerance, the new cap"},
       {"force", "", "replace a FILE that has appeared since the run began"},
       checkpoint_option,
       json_option,
       quiet_option}};
  return {"resume",
          "FILE",
          "Finish an interrupted run, or extend a finished one",
          "manypaths resume basket.h5",
          {own, resource_options(), gpu_options()},
          [](const Arguments& arguments) { return as_team(arguments, resume); }};
}

}  // namespace manypaths
