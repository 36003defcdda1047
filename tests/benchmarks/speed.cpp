// manypaths beside hand-written code and other frameworks: on the GPU if there is one, and on one
// core.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "backend/cpu/processor.hpp"
#include "backend/cuda/gpu.hpp"
#include "benchmarks/baselines.hpp"
#include "benchmarks/comparison.hpp"
#include "benchmarks/models.hpp"
#include "benchmarks/parts.hpp"
#include "core/errors.hpp"
#include "support/program.hpp"

namespace manypaths::benchmark {
namespace {

// `where` is "gpu" or "cpu".
nlohmann::json measure_peers(const std::string& where) {
  const Finished finished = execute({"env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1",
                                     test::python(), test::test_file("peers.py"), where});
  if (finished.status != 0) {
    fmt::print("The other frameworks are skipped, since peers.py failed:\n{}\n", finished.err);
    return nlohmann::json::object();
  }
  return nlohmann::json::parse(finished.out);
}

void add_peers(Comparison& comparison, const nlohmann::json& peers, const std::string& model) {
  const nlohmann::json measured = peers.value(model, nlohmann::json::object());
  for (const auto& [name, found] : measured.items()) {
    const Measurement measurement{found.at("rate"), found.at("mean"), found.at("std_error")};
    comparison.add(name, [=] { return measurement; });
  }
}

#ifdef MANYPATHS_HAS_CUDA
template <class Model>
void compare_on_gpu(const Gpu& gpu, const nlohmann::json& peers) {
  constexpr std::size_t paths = 1 << 22;
  const std::string name = Model::name;
  Comparison comparison(fmt::format("{}, 2^22 paths, {}", name, gpu.name));
  const auto add_kernel = [&](const char* title, GpuBaseline which, bool constant_bank) {
    comparison.add(title, baseline(paths, [=](auto& results) {
                     return hand_written_kernel<Model>(which, constant_bank, results);
                   }));
  };
  const auto add_ours = [&](const std::string& options) {
    comparison.add(
        "manypaths " + options,
        command_line(fmt::format("{} --backend cuda --paths {} {}",
                                 name.ends_with(".cpp") ? "data/" + name : name, paths, options),
                     Model::output));
  };
  if (Model::normals == 0) {
    add_kernel("hand-written, constant bank", GpuBaseline::philox, true);
    add_kernel("hand-written, global memory", GpuBaseline::philox, false);
    add_ours("--fused --params-memory constant");
    add_ours("--fused");
    add_ours("");
  } else {
    add_kernel("hand-inlined cuRAND Philox, constant bank", GpuBaseline::philox, true);
    add_kernel("hand-inlined cuRAND Philox, global memory", GpuBaseline::philox, false);
    add_kernel("hand-inlined cuRAND XORWOW, constant bank", GpuBaseline::xorwow, true);
    add_kernel("hand-inlined cuRAND XORWOW, global memory", GpuBaseline::xorwow, false);
    add_kernel("textbook kernel", GpuBaseline::textbook, false);
    add_peers(comparison, peers, name);
    for (const char* options : {"", "--params-memory constant", "--generator curand"}) {
      add_ours(options);
    }
    add_kernel("ceiling: no normal transform", GpuBaseline::ceiling, true);
  }
  comparison.print();
}

void compare_shipped_model(const std::string& model, const std::string& output, int log2_paths,
                           double (*kernel)(std::vector<double>&)) {
  Comparison comparison(fmt::format("{}, 2^{} paths", model, log2_paths));
  comparison.add("hand-written cuRAND Philox", baseline(std::size_t{1} << log2_paths, kernel));
  comparison.add(
      "manypaths",
      command_line(fmt::format("{} --backend cuda --paths 2^{}", model, log2_paths), output));
  comparison.print();
}
#endif

template <class Model>
void compare_on_one_core(const nlohmann::json& peers) {
  Comparison comparison(fmt::format("{}, one core of {}", Model::name, processor_name()));
  comparison.add("naive mt19937_64 loop", baseline(1024, naive_loop<Model>));
  add_peers(comparison, peers, Model::name);
  for (int simd = best_simd(); simd >= MP_SIMD_AVX2; --simd) {
    comparison.add(fmt::format("manypaths, {}", simd_names[simd]),
                   command_line(fmt::format("{} --backend cpu --threads 1 --paths 8192 --simd {}",
                                            Model::name, simd_names[simd]),
                                Model::output));
  }
  comparison.print();
}

}  // namespace

void measure_gpu_speed() {
#ifdef MANYPATHS_HAS_CUDA
  if (const GpuList found = find_gpus(); !found.gpus.empty()) {
    const test::ScratchFolder scratch;
    const nlohmann::json peers = measure_peers("gpu");
    compare_on_gpu<Basket>(found.gpus[0], peers);
    compare_on_gpu<Lorenz96>(found.gpus[0], peers);
    compare_on_gpu<HestonEuler>(found.gpus[0], peers);
    compare_on_gpu<Lorenz96Rk4>(found.gpus[0], peers);
    return;
  }
#endif
  fmt::print("The GPU is skipped: {}.\n\n", find_gpus().why_none);
}

void measure_shipped_models() {
#ifdef MANYPATHS_HAS_CUDA
  if (!find_gpus().gpus.empty()) {
    compare_shipped_model("heston", "call", 22, hand_written_heston);
    compare_shipped_model("seir", "infections", 19, hand_written_seir);
    compare_shipped_model("reactions", "count[1]", 22, hand_written_reactions);
  }
#endif
}

void measure_cpu_speed() {
  const nlohmann::json peers = measure_peers("cpu");
  compare_on_one_core<Basket>(peers);
  compare_on_one_core<Lorenz96>(peers);
}

}  // namespace manypaths::benchmark
