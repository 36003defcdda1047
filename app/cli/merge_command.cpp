#include "cli/crash_report.hpp"
#include "cli/run_options.hpp"
#include "cli/running.hpp"
#include "core/text.hpp"
#include "store/merge.hpp"

namespace manypaths {
namespace {

ExitStatus merge_files(const Arguments& arguments) {
  const std::optional<std::string> name = arguments.text("output");
  if (!name) {
    refuse("merge needs -o FILE, the name of the whole result");
  }
  const bool force = arguments.has("force");
  OutputFile::check_name(*name, force);
  const Results results = [&] {
    const Console console(arguments, *name, nullptr);
    const RunCall& call = console.call();
    OutputFile output(*name, force);
    return merge_shards(arguments.operands(), open_result, output, call.command_line, call.events,
                        call.stop);
  }();
  return report_results(arguments, results, name);
}

}  // namespace

Command merge_command() {
  return {"merge",
          "FILE...",
          "Join the shards of a run into the file that one run would have written",
          "manypaths merge part-*.h5 -o basket.h5",
          {{"Results",
            {{"output,o", "FILE", "the whole result"},
             {"force", "", "replace FILE, once the new one is whole"},
             json_option,
             quiet_option}}},
          merge_files};
}

}  // namespace manypaths
