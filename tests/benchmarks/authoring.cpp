#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <chrono>

#include "benchmarks/comparison.hpp"
#include "benchmarks/parts.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "device/cuda/gpu.hpp"
#include "support/program.hpp"

namespace manypaths::benchmark {
namespace {

double median_of_three(const auto& measure) {
  std::array values{measure(), measure(), measure()};
  std::ranges::sort(values);
  return values[1];
}

double rate(const std::string& arguments) {
  return median_of_three(
      [&] { return test::run_json(arguments).at("path_steps_per_second").get<double>(); });
}

double seconds(const std::string& arguments) {
  const auto start = std::chrono::steady_clock::now();
  test::run_json(arguments);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Writes a shipped model's source with one change.
void write_variant(const std::string& file, const std::string& model,
                   const std::vector<std::pair<std::string, std::string>>& changes) {
  std::string source(Plugin(test::shipped_plugin(model)).source());
  for (const auto& [from, to] : changes) {
    if (!test::contains(source, from)) {
      fail("{} no longer contains {}", model, from);
    }
    source = replace_all(source, from, to);
  }
  write_file(file, source);
}

void measure_compiling(const std::string& backend) {
  const std::string options = " --paths 1 --backend " + backend;
  int copies = 0;
  const double cold = median_of_three([&] {
    const std::string name = backend + std::to_string(++copies);
    test::manypaths({"new", name});
    return seconds(name + ".cpp" + options);
  });
  test::manypaths({"build", backend + "1.cpp"});
  const double warm = median_of_three([&] { return seconds(backend + "1.cpp" + options); });
  const double built = median_of_three([&] { return seconds(backend + "1.so" + options); });
  fmt::print("A new model on {}: {:.2f} s cold, {:.3f} s warm, {:.3f} s as a built plugin\n",
             backend, cold, warm, built);
}

void measure_stopping(const std::string& backend) {
  write_variant(
      "endless.cpp", "double_well",
      {{"mp::Status step", "void step"}, {"return s.x < 1 ? mp::running : mp::stopped;", ""}});
  const std::string options = " --dt 0.01 --backend " + backend +
                              (backend == "cuda" ? " --paths 2^24" : " --paths 2^16 --threads 1");
  // The mean life is about 6,900 steps.
  const double stopping = rate("double_well --steps 2e5" + options);
  const double endless = rate("endless.cpp --steps 6900" + options);
  fmt::print(
      "double_well on {}: {:.3g} live path-steps a second, {:.0f}% of {:.3g} when it never stops\n",
      backend, stopping, 100 * stopping / endless, endless);
}

void compare_state_memory() {
  const std::string marker = "state_in_shared_memory = ";
  write_variant("shared.cpp", "reactions", {{marker + "false", marker + "true"}});
  const std::string enzyme = "--params " + test::test_file("enzyme.toml");
  const std::pair<const char*, std::string> cases[] = {
      {"at its defaults", ""},
      {"in one step", "--steps 1"},
      {"data/enzyme.toml in one step", "--steps 1 " + enzyme}};
  for (const auto& [name, choice] : cases) {
    const std::string options =
        " --paths 2^22 --backend cuda" + std::string(choice.empty() ? "" : " ") + choice;
    Comparison comparison(fmt::format("reactions, {}", name));
    comparison.add("state in local memory", command_line("reactions" + options, "count[1]"));
    comparison.add("state in shared memory", command_line("shared.cpp" + options, "count[1]"));
    comparison.print();
  }
}

}  // namespace

void measure_authoring() {
  const test::ScratchFolder scratch;
  measure_compiling("cpu");
  measure_stopping("cpu");
  if (!find_gpus().gpus.empty()) {
    measure_compiling("cuda");
    measure_stopping("cuda");
    compare_state_memory();
  }
}

}  // namespace manypaths::benchmark
