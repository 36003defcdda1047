// plot checks its inputs here, and leaves the drawing to the Python package's plotting.py, which is
// installed as plot.py.
#include "cli/commands.hpp"
#include "cli/crash_report.hpp"
#include "core/errors.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "model/catalog.hpp"
#include "store/output_file.hpp"
#include "store/stored_result.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

constexpr int script_refused = 2;

// MANYPATHS_PYTHON; else that of the active virtual or conda environment; else the system's.
std::string python() {
  if (std::string chosen = environment("MANYPATHS_PYTHON"); !chosen.empty()) {
    return chosen;
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const std::string prefix = environment(variable); !prefix.empty()) {
      return prefix + "/bin/python3";
    }
  }
  return "/usr/bin/python3";
}

ExitStatus plot(const Arguments& arguments) {
  const StoredResult stored = open_result(arguments.operands()[0]);
  stored.require_whole();
  const fs::path output =
      arguments.text("output").value_or(fs::path(arguments.operands()[0]).stem().string() + ".png");
  const std::string ending = lower_case(output.extension().string());
  if (ending != ".png" && ending != ".svg" && ending != ".pdf") {
    refuse("-o is {}, but must end in .png, .svg or .pdf", quote(output.string()));
  }
  write_through_temporary(
      output, arguments.has("force"), stored.reader().name(), [&](const fs::path& temporary) {
        std::vector<std::string> words{python(), installation_folder() / "share/manypaths/plot.py",
                                       fs::absolute(stored.reader().name()),
                                       "--output=" + temporary.string()};
        for (const std::string option : {"kind", "outputs", "scenarios"}) {
          if (const auto value = arguments.text(option)) {
            words.push_back(fmt::format("--{}={}", option, *value));
          }
        }
        const Finished finished = execute(words);
        const std::string reason(split(trim(finished.err), '\n').back());
        if (finished.status == script_refused) {
          refuse("{}", reason);
        }
        if (finished.status != 0) {
          fail("{}", reason);
        }
      });
  tell("wrote " + output.string());
  return ExitStatus::done;
}

}  // namespace

Command plot_command() {
  const OptionGroup options{
      "The picture",
      {{"output,o", "FILE", "a .png, .svg or .pdf (default: the result's name, as .png)"},
       {"force", "", "replace FILE"},
       {"kind", "KIND,KIND",
        "histogram, fan, survival, sweep, tally, nodes, levels, filter, split, exercise, "
        "sobol or sobol-time "
        "(default: what suits the file)"},
       {"outputs", "NAME,NAME", "the outputs or tallies to draw (default: the last three)"},
       {"scenarios", "S,S", "the scenarios to draw, counted from 0 (default: up to eight)"}}};
  return {"plot",
          "FILE",
          "Draw histograms, fan charts, survival curves, a sweep, tallies or a method's results",
          "manypaths plot basket.h5 --outputs call -o call.png",
          {options},
          plot};
}

}  // namespace manypaths
