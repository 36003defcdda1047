#include "cli/running.hpp"

#include "cli/repeat.hpp"
#include "cli/report.hpp"
#include "cli/run_options.hpp"
#include "core/signals.hpp"
#include "core/text.hpp"
#include "run/failures.hpp"
#include "run/warnings.hpp"

namespace manypaths {

ExitStatus as_team(const Arguments& arguments, ExitStatus (*command)(const Arguments&, Team&)) {
  // A run must not be lost because nobody reads its messages any more.
  outlive_broken_pipes();
  const Launch launch = read_launch();
  if (!launch.note.empty()) {
    tell(launch.note);
  }
  Team team(launch);
  // The report comes before the team parts, which can take long if a rank is lost.
  if (team.leads()) {
    return guarded([&] { return command(arguments, team); });
  }
  keep_interrupts_quiet();
  const DeferredInterrupts deferred;
  return guarded([&] {
    try {
      command(arguments, team);
    } catch (const Dismissed&) {
      return ExitStatus::done;
    } catch (const LeaderLost&) {
      throw;
    } catch (const std::exception&) {
      team.send(0, current_failure());
    }
    team.wait_for_dismissal();
    return ExitStatus::done;
  });
}

Resources read_resources(const Arguments& arguments, const Team& team) {
  return team.share_of(read_resources(arguments), arguments.has("device"));
}

RunOptions read_run_options(const Arguments& arguments, const std::optional<std::string>& output,
                            const std::optional<std::string>& model) {
  RunOptions options;
  options.checkpoint_seconds = arguments.real("checkpoint").value_or(10);
  if (!(options.checkpoint_seconds > 0)) {
    refuse("--checkpoint is {}, but must be above 0", options.checkpoint_seconds);
  }
  if (output) {
    std::vector<std::string> words{arguments.words()[0], "resume",
                                   output->starts_with('-') ? "./" + *output : *output};
    for (const auto& [option, value] :
         {std::pair("--model", model), {"--checkpoint", arguments.text("checkpoint")}}) {
      if (value) {
        words.insert(words.end(), {option, *value});
      }
    }
    options.advice = "continue with: " + shell_command(words);
  }
  options.note = [quiet = arguments.has("quiet")](const std::string& note) {
    if (!quiet) {
      tell(note);
    }
  };
  options.alert = tell;
  return options;
}

ExitStatus report_results(const Arguments& arguments, const Results& results,
                          const std::optional<std::string>& written) {
  fmt::print("{}", arguments.has("json") ? json_report(results) : text_report(results));
  if (!arguments.has("quiet")) {
    tell_diagnostics(find_diagnostics(results));
    if (written) {
      tell("wrote " + *written);
    }
  }
  if (const std::vector<FailedPath> failures = first_failures(results); !failures.empty()) {
    tell(describe_failures(results));
    tell("replay the first with: " + trace_command_line(arguments.words()[0], results.arguments,
                                                        results.first_path() + failures[0].position,
                                                        failures[0].scenario));
    return ExitStatus::some_paths_failed;
  }
  return results.design.tolerance_missed ? ExitStatus::tolerance_not_reached : ExitStatus::done;
}

}  // namespace manypaths
