#include "cli/running.hpp"

#include <csignal>

#include "cli/repeat.hpp"
#include "cli/run_options.hpp"
#include "cli/signals.hpp"
#include "core/text.hpp"
#include "report/report.hpp"
#include "stats/failures.hpp"
#include "stats/warnings.hpp"

namespace manypaths {

ExitStatus on_all_ranks(const Arguments& arguments,
                        ExitStatus (*command)(const Arguments&, Communicator&)) {
  // A run must not be lost because nobody reads its messages any more.
  outlive_broken_pipes();
  const Launch launch = read_launch();
  if (!launch.note.empty()) {
    tell(launch.note);
  }
  Communicator communicator(launch, {pending_interrupt, [](int signal) { std::raise(signal); }});
  // The report comes before the ranks part, which can take long if a rank is lost.
  if (communicator.leads()) {
    return guarded([&] { return command(arguments, communicator); });
  }
  keep_interrupts_quiet();
  const DeferredInterrupts deferred;
  return guarded([&] {
    try {
      command(arguments, communicator);
    } catch (const Dismissed&) {
      return ExitStatus::done;
    } catch (const LeaderLost&) {
      throw;
    } catch (const std::exception&) {
      communicator.send(0, current_failure());
    }
    communicator.wait_for_dismissal();
    return ExitStatus::done;
  });
}

RunSpec read_spec(const Arguments& arguments, const Communicator& communicator) {
  RunSpec spec = read_spec(arguments);
  communicator.take_share(spec.resources, arguments.has("device"));
  return spec;
}

Console::Console(const Arguments& arguments, const std::string& file, Communicator* communicator,
                 const std::vector<std::string>& resume_options)
    : bar_(!arguments.has("quiet")),
      call_{file,
            arguments.has("force"),
            arguments.real("checkpoint").value_or(10),
            shell_command(arguments.words()),
            printed_events(arguments.has("quiet") ||
                           (communicator != nullptr && !communicator->leads())),
            interrupt_token(),
            communicator} {
  std::vector<std::string> words{arguments.words()[0], "resume",
                                 file.starts_with('-') ? "./" + file : file};
  words.insert(words.end(), resume_options.begin(), resume_options.end());
  if (const auto seconds = arguments.text("checkpoint")) {
    words.insert(words.end(), {"--checkpoint", *seconds});
  }
  call_.events.resumable = [advice = "continue with: " + shell_command(words)](bool now) {
    set_advice(now ? advice : "");
  };
  call_.events.progress = [this](const ProgressReport& progress) { bar_.draw(progress); };
  call_.events.computing = [this] { deferred_.emplace(); };
}

ExitStatus report_results(const Arguments& arguments, const Results& results,
                          const std::optional<std::string>& written) {
  fmt::print("{}", arguments.has("json") ? json_report(results) : text_report(results));
  const Diagnostics diagnostics = find_diagnostics(results);
  if (!arguments.has("quiet")) {
    tell_diagnostics(diagnostics);
    if (written) {
      tell("wrote " + *written);
    }
  }
  if (const std::vector<FailedPath> failures = first_failures(results); !failures.empty()) {
    tell(describe_failures(results));
    // Otherwise the arguments do not say how a path went.
    if (results.plan.methods.traits().has_plain_sample) {
      tell("replay the first with: " +
           trace_command_line(arguments.words()[0], results.arguments,
                              results.first_path() + failures[0].position, failures[0].scenario));
    }
  }
  if (total_of(results, "failed") > 0) {
    return ExitStatus::some_paths_failed;
  }
  return results.plan.sampling.has_missed_goal || diagnostics.has(codes::zero_estimate) ||
                 diagnostics.has(codes::likelihood_unresolved)
             ? ExitStatus::goal_not_reached
             : ExitStatus::done;
}

}  // namespace manypaths
