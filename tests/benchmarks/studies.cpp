#include <fmt/format.h>

#include "benchmarks/comparison.hpp"
#include "benchmarks/parts.hpp"
#include "device/cuda/gpu.hpp"
#include "support/program.hpp"

namespace manypaths::benchmark {

void measure_studies() {
  const GpuList& found = find_gpus();
  if (found.gpus.empty()) {
    fmt::print("The studies are skipped: {}.\n", found.why_none);
    return;
  }
  const test::ScratchFolder scratch;
  const auto basket = [](const std::string& options) {
    return command_line("basket --backend cuda --no-paths -o r.h5 --force " + options, "call");
  };
  Comparison comparison("basket studies, " + found.gpus[0].name);
  comparison.add("2^22 paths", basket("--paths 2^22"));
  comparison.add("observed at every 20th step", basket("--paths 2^22 --observe-every 20"));
  comparison.add("the same with quantiles",
                 basket("--paths 2^22 --observe-every 20 --quantiles 0.5"));
  comparison.add("1,000 scenarios of 4,096 paths",
                 basket("--paths 4096 --sweep strike=100:120:1000"));
  comparison.print();
}

}  // namespace manypaths::benchmark
