#include <fmt/format.h>

#include <algorithm>

#include "api/session.hpp"
#include "benchmarks/parts.hpp"
#include "core/clock.hpp"
#include "device/cuda/gpu.hpp"

namespace manypaths::benchmark {

void measure_warm_session() {
  fmt::print(
      "A warm session's run of 1,024 paths and 4 steps, in ms: the median and the 99th percentile "
      "of 2,000\n");
  for (const std::string backend : {"cpu", "cuda"}) {
    if (backend == "cuda" && find_gpus().gpus.empty()) {
      continue;
    }
    Session session;
    for (const char* model : {"gbm", "heston", "basket"}) {
      RunSpec spec;
      spec.set("paths", "1024").set("steps", "4").set("backend", backend);
      spec.resources.threads = backend == "cpu" ? 1 : spec.resources.threads;
      session.run(model, spec);
      std::vector<double> seconds(2000);
      for (double& taken : seconds) {
        ++spec.noise.seed;
        const Stopwatch watch;
        session.run(model, spec);
        taken = watch.seconds();
      }
      std::ranges::sort(seconds);
      fmt::print("  {:5}{:7}{:7.3f}{:7.3f}\n", backend, model, 1e3 * seconds[1000],
                 1e3 * seconds[1980]);
    }
  }
}

}  // namespace manypaths::benchmark
