// The twin for a CPU: one path after another, on one thread.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "context.hpp"
#include "cpu_generator.hpp"
#include "timing.hpp"

namespace twin {

template <class Model>
class Simulator {
 public:
  static constexpr int ways = 1;

  explicit Simulator(int steps) : steps_(steps) {}

  [[gnu::noinline]] Measurement run(std::int64_t paths, int /*way*/) const {
    Job<Model> job{
        .steps = steps_, .fields = tables_.fields.data(), .curves = tables_.curves.data()};
    // A real program reads its parameters at run time, so the compiler must not fold them.
    auto constants = job.constants;
    asm volatile("" : "+m"(constants));
    job.constants = constants;

    double list_items[list_room<Model>], cells[tally_cells] = {};
    Context<Model, CpuGenerator> in{job, {}, list_items, cells};
    double output = 0;
    std::int64_t steps = 0;
    const auto begun = std::chrono::steady_clock::now();
    for (std::int64_t path = 0; path < paths; ++path) {
      auto state = start_path<Model>(in);
      while (in.steps_taken < job.steps && !in.has_stopped) {
        _Pragma("GCC unroll 16") for (int i = 0; i < in.brownian; ++i) {
          in.normals[i] = in.random.normal();
        }
        take_step<Model>(state, in);
      }
      output += first_output<Model>(state, in);
      steps += in.steps_taken;
    }
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - begun;
    Totals totals{.output = output, .steps = static_cast<double>(steps)};
    std::ranges::copy(cells, totals.cells);
    return {elapsed.count(), totals};
  }

 private:
  int steps_;
  TableValues tables_ = read_tables<Model>();
};

}  // namespace twin
