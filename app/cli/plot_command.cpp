// plot checks its inputs here, and leaves the drawing to share/plot.py.
#include "cli/commands.hpp"
#include "cli/crash_report.hpp"
#include "core/errors.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "io/output_file.hpp"
#include "io/stored_result.hpp"
#include "plugin/catalog.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

constexpr int script_refused = 2;
constexpr int script_lacks_a_package = 3;

// MANYPATHS_PYTHON, or else the first of the user's and the system's that has the packages.
Finished run_script(std::vector<std::string> arguments) {
  const std::string chosen = environment("MANYPATHS_PYTHON");
  arguments.insert(arguments.begin(), {"", installation_folder() / "share/manypaths/plot.py"});
  Finished finished{
      script_lacks_a_package, "",
      "plot needs Python 3 with h5py and matplotlib; install them, or set MANYPATHS_PYTHON"};
  for (const std::string& python : chosen.empty()
                                       ? std::vector<std::string>{"python3", "/usr/bin/python3"}
                                       : std::vector{chosen}) {
    arguments[0] = python;
    try {
      finished = finished.status == script_lacks_a_package ? execute(arguments) : finished;
    } catch (const std::runtime_error&) {
      continue;  // there is no such program
    }
  }
  return finished;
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
  write_through_temporary(output, arguments.has("force"), stored.reader().name(),
                          [&](const fs::path& temporary) {
                            std::vector<std::string> words{fs::absolute(stored.reader().name()),
                                                           "--output=" + temporary.string()};
                            for (const std::string option : {"kind", "outputs", "scenarios"}) {
                              if (const auto value = arguments.text(option)) {
                                words.push_back(fmt::format("--{}={}", option, *value));
                              }
                            }
                            const Finished finished = run_script(words);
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
       {"kind", "KIND,KIND", "histogram, fan, survival or sweep (default: what suits the file)"},
       {"outputs", "NAME,NAME", "the outputs to draw (default: the last three)"},
       {"scenarios", "S,S", "the scenarios to draw, counted from 0 (default: up to eight)"}}};
  return {"plot",
          "FILE",
          "Draw histograms, fan charts, survival curves or a sweep",
          "manypaths plot basket.h5 --outputs call -o call.png",
          {options},
          plot};
}

}  // namespace manypaths
