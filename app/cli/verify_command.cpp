#include "api/model_loader.hpp"
#include "cli/crash_report.hpp"
#include "cli/run_options.hpp"
#include "cli/running.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "plan/restore.hpp"
#include "report/json.hpp"
#include "run/verify.hpp"

namespace manypaths {
namespace {

Verdict find_verdict(const Arguments& arguments, const StoredResult& stored) {
  const Results& results = stored.results();
  if (arguments.has("all") && arguments.has("sample")) {
    refuse("--all and --sample both say how many paths to recompute; give one of them");
  }
  const std::uint64_t sample =
      arguments.has("all") ? results.paths()
                           : arguments.count("sample", 1).value_or(default_sample(results.plan));
  Resources resources{read_spec(arguments).resources};
  report_crashes();
  const Events events = printed_events(arguments.has("quiet"));
  resources.events = &events;
  const Plugin plugin = load_stored_model(stored, arguments.text("model"), resources, events);
  reserve_stacks(plugin.stack_bytes());
  Plan plan = with_methods_code(restore_plan(stored, plugin, resources), resources, events);
  ProgressBar bar(!arguments.has("quiet"));
  return verify(stored, std::move(plan), resources, sample,
                [&](const ProgressReport& progress) { bar.draw(progress); });
}

ExitStatus verify_file(const Arguments& arguments) {
  const std::string& name = arguments.operands()[0];
  const StoredResult stored = open_result(name);
  stored.require_whole();
  const Verdict verdict = find_verdict(arguments, stored);
  const bool agrees = verdict.difference.empty();
  const std::uint64_t paths = stored.results().paths();
  if (arguments.has("json")) {
    fmt::print("{}", to_text({{"verified", agrees},
                              {"paths", paths},
                              {"paths_recomputed", verdict.paths},
                              {"checked", verdict.checked},
                              {"corrected", verdict.corrected},
                              {"difference", agrees ? Json() : Json(verdict.difference)},
                              {"backend", verdict.backend},
                              {"device", verdict.device}}));
  } else if (agrees) {
    fmt::print("{} is verified: {} of {} recomputed on {} ({}), with the same bits\nchecked: {}\n",
               printable(name), verdict.paths == paths ? "all" : with_commas(verdict.paths),
               counted(paths, "path"), verdict.backend, verdict.device,
               join(verdict.checked, "; "));
  }
  if (!verdict.corrected.empty() && !arguments.has("quiet")) {
    tell(
        fmt::format("warning: the paths agree, but this release has corrected {}; run it again for "
                    "the right values",
                    join(verdict.corrected)));
  }
  if (!agrees) {
    tell(fmt::format("error: {} does not verify: {}", quote(name), verdict.difference));
  }
  return agrees ? ExitStatus::done : ExitStatus::failed;
}

}  // namespace

Command verify_command() {
  const OptionGroup own{
      "What to verify",
      {model_option,
       {"sample", "N", "recompute about this many paths (default: 2^28 path-steps' worth)"},
       {"all", "", "recompute every path and statistic"},
       json_option,
       quiet_option}};
  return {"verify",
          "FILE",
          "Recompute a result's paths from its settings, and compare the bits",
          "manypaths verify basket.h5",
          {own, options_of(OptionTopic::resources), options_of(OptionTopic::gpu)},
          verify_file};
}

}  // namespace manypaths
