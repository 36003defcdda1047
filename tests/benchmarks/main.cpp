// The benchmark: manypaths beside hand-written code, on the GPU if there is one, and on one core.
#include <fmt/core.h>

#include <map>
#include <stdexcept>

#include "backend/cpu/processor.hpp"
#include "backend/cuda/gpu.hpp"
#include "benchmarks/baselines.hpp"
#include "benchmarks/comparison.hpp"
#include "benchmarks/models.hpp"
#include "benchmarks/parts.hpp"

namespace manypaths::benchmark {
namespace {

#ifdef MANYPATHS_HAS_CUDA
template <class Model>
void compare_on_gpu(const Gpu& gpu) {
  constexpr std::size_t paths = 1 << 22;
  const auto kernel = [](GpuBaseline which) {
    return baseline(paths,
                    [which](auto& results) { return hand_written_kernel<Model>(which, results); });
  };
  const auto ours = [&](const char* options) {
    return command_line(fmt::format("{} --backend cuda --paths {} {}", Model::name, paths, options),
                        Model::output);
  };
  Comparison comparison(fmt::format("{}, 2^22 paths, {}", Model::name, gpu.name));
  comparison.add("hand-inlined cuRAND, constant bank", kernel(GpuBaseline::inlined_constant));
  comparison.add("hand-inlined cuRAND, global memory", kernel(GpuBaseline::inlined_global));
  comparison.add("textbook kernel", kernel(GpuBaseline::textbook));
  comparison.add("manypaths", ours(""));
  comparison.add("manypaths, zero-copy", ours("--params-memory zero-copy"));
  comparison.add("manypaths, constant bank", ours("--params-memory constant"));
  comparison.add("manypaths, --generator curand", ours("--generator curand"));
  comparison.print();
}
#endif

template <class Model>
void compare_on_one_core() {
  Comparison comparison(fmt::format("{}, one core of {}", Model::name, processor_name()));
  comparison.add("naive mt19937_64 loop", baseline(1024, naive_loop<Model>));
  for (int simd = best_simd(); simd >= MP_SIMD_AVX2; --simd) {
    comparison.add(fmt::format("manypaths, {}", simd_names[simd]),
                   command_line(fmt::format("{} --backend cpu --threads 1 --paths 8192 --simd {}",
                                            Model::name, simd_names[simd]),
                                Model::output));
  }
  comparison.print();
}

void compare_with_hand_written_code() {
  const GpuList found = find_gpus();
  if (found.gpus.empty()) {
    fmt::print("The GPU is skipped: {}.\n\n", found.why_none);
  }
#ifdef MANYPATHS_HAS_CUDA
  if (!found.gpus.empty()) {
    compare_on_gpu<Basket>(found.gpus[0]);
    compare_on_gpu<Lorenz96>(found.gpus[0]);
  }
#endif
  compare_on_one_core<Basket>();
  compare_on_one_core<Lorenz96>();
}

}  // namespace
}  // namespace manypaths::benchmark

int main(int argc, char** argv) {
  using namespace manypaths::benchmark;
  const std::map<std::string, void (*)()> parts{{"speed", compare_with_hand_written_code},
                                                {"authoring", measure_authoring},
                                                {"studies", measure_studies},
                                                {"scale", measure_scale},
                                                {"prices", tabulate_prices}};
  try {
    for (const std::string& name :
         argc > 1 ? std::vector<std::string>(argv + 1, argv + argc)
                  : std::vector<std::string>{"speed", "authoring", "studies", "scale"}) {
      if (!parts.contains(name)) {
        throw std::invalid_argument("the parts are speed, authoring, studies, scale and prices");
      }
      parts.at(name)();
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "benchmark: %s\n", error.what());
    return 1;
  }
}
