// The benchmark. Its arguments name parts; without any, all run but the long table of prices.
#include <algorithm>
#include <functional>

#include "benchmarks/parts.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/cuda/gpu.hpp"
#include "support/long_run.hpp"

namespace manypaths::benchmark {
namespace {

void run_python(const std::string& name, const test::Words& arguments) {
  using test::operator+;
  const test::ScratchFolder scratch;
  const Finished finished =
      execute(test::Words{test::python(), "-B", test::test_file(name + ".py"), test::program()} +
              arguments);
  fmt::print("{}\n", finished.out);
  if (finished.status != 0) {
    fail("{}.py failed: {}", name, finished.err);
  }
}

void run_script(const std::string& name) {
  using test::operator+;
  run_python(name, test::Words{find_gpus().gpus.empty() ? "cpu" : "cuda"} + test::mpirun({}));
}

void run_parts(std::vector<std::string> wanted) {
  const std::vector<std::pair<std::string, std::function<void()>>> parts{
      {"gpu", measure_gpu_speed},
      {"models", measure_shipped_models},
      {"peers", measure_peers_on_gpu},
      {"cpu", measure_cpu_speed},
      {"users", [] { run_python("users/users", {}); }},
      {"overheads", [] { run_script("overheads"); }},
      {"estimators", [] { run_script("estimators"); }},
      {"features", [] { run_script("features"); }},
      {"networks", [] { run_script("networks"); }},
      {"scale", [] { run_script("scale"); }},
      {"studies", measure_studies},
      {"session", measure_warm_session},
      {"authoring", measure_authoring},
      {"prices", tabulate_prices}};
  std::vector<std::string> names(parts.size());
  std::ranges::transform(parts, names.begin(), [](const auto& part) { return part.first; });
  if (wanted.empty()) {
    wanted.assign(names.begin(), names.end() - 1);
  }
  for (const std::string& name : wanted) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
      fail("the parts are {}", join(names));
    }
    parts[found - names.begin()].second();
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace manypaths::benchmark

int main(int argc, char** argv) {
  try {
    manypaths::benchmark::run_parts({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "benchmark: %s\n", error.what());
    return 1;
  }
}
