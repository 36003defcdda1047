#include "cli/crash_report.hpp"
#include "cli/run_options.hpp"
#include "cli/running.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

// The finished file's name, whichever of the two the user gave.
std::string result_name(const std::string& given) {
  constexpr std::string_view suffix = ".partial";
  const bool is_partial =
      given.ends_with(suffix) && !std::filesystem::exists(OutputFile::partial_name(given));
  return is_partial ? given.substr(0, given.size() - suffix.size()) : given;
}

ExitStatus resume(const Arguments& arguments, Communicator& communicator) {
  const std::string name = result_name(arguments.operands()[0]);
  std::vector<std::string> again;
  for (const std::string option : {"model", "paths"}) {
    if (const auto value = arguments.text(option)) {
      again.insert(again.end(), {"--" + option, *value});
    }
  }
  const auto open = [](const std::string& file) {
    StoredResult stored = open_result(file);
    report_crashes();
    return stored;
  };
  const RunResult result =
      Session().resume(arguments.text("model"), arguments.count("paths", 1),
                       read_spec(arguments, communicator).resources,
                       Console(arguments, name, &communicator, again).call(), open);
  if (!communicator.leads()) {
    return ExitStatus::done;
  }
  return report_results(arguments, result.results,
                        result.has_written ? std::optional(name) : std::nullopt);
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
          {own, options_of(OptionTopic::resources), options_of(OptionTopic::gpu)},
          [](const Arguments& arguments) { return on_all_ranks(arguments, resume); }};
}

}  // namespace manypaths
