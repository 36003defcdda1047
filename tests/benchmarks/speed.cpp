// manypaths beside hand-written code and other frameworks: on the GPU if there is one, and on one
// core.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <span>
#include "benchmarks/baselines.hpp"
#include "benchmarks/comparison.hpp"
#include "benchmarks/models.hpp"
#include "benchmarks/parts.hpp"
#include "core/config.hpp"
#include "core/errors.hpp"
#include "device/cpu/processor.hpp"
#include "device/cuda/gpu.hpp"
#include "report/table.hpp"
#include "support/program.hpp"

namespace manypaths::benchmark {
namespace {

// `where` is "gpu" or "cpu". The frameworks are those of the first Python on the PATH.
nlohmann::json measure_peers(const std::string& where) {
  const Finished finished = execute({"env", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1",
                                     "python3", test::test_file("peers.py"), where});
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
    comparison.add_rival(name, [=] { return measurement; });
  }
}

void write_smile() {
  std::string text = "time,price,volatility\n";
  for (int row = 0; row < Smile::nodes; ++row) {
    for (int column = 0; column < Smile::nodes; ++column) {
      text += fmt::format("{},{},{}\n", Smile::time(row), Smile::price(column),
                          Smile::volatility(row, column));
    }
  }
  write_file("smile.csv", text);
}

#if MANYPATHS_HAS_CUDA
constexpr std::size_t gpu_paths = 1 << 22;

constexpr std::array<std::pair<Noise, const char*>, 4> noises{
    {{Noise::philox_double, "Philox, curand_normal2_double"},
     {Noise::philox_float, "Philox, curand_normal4"},
     {Noise::xorwow_float, "XORWOW, curand_normal2"},
     {Noise::intrinsics, "Philox, intrinsics"}}};

template <class Model>
void add_ours(Comparison& comparison, std::initializer_list<const char*> ways) {
  for (const char* options : ways) {
    comparison.add(std::string("manypaths ") + options,
                   command_line(fmt::format("{} --backend cuda --paths {} {}", Model::arguments,
                                            gpu_paths, options),
                                Model::output));
  }
  comparison.print();
}

template <template <class> class Model, class Real>
Comparison against_experts() {
  Comparison comparison(fmt::format("{}, float{}, 2^22 paths, {}", Model<Real>::arguments,
                                    8 * sizeof(Real), find_gpus().gpus[0].name));
  for (const auto& [noise, name] :
       std::span(noises).first(Model<Real>::normals > 0 ? noises.size() : 1)) {
    comparison.add_rival(
        std::string("by hand: ") + (Model<Real>::normals > 0 ? name : "constant bank"),
        baseline(gpu_paths, [kind = noise](auto& results) {
          return hand_written_kernel<Model, Real>(kind, results);
        }));
  }
  return comparison;
}

template <template <class> class Model>
void compare_with_noise() {
  Comparison doubles = against_experts<Model, double>();
  add_ours<Model<double>>(doubles, {"", "--generator fast", "--fast"});
  Comparison singles = against_experts<Model, float>();
  add_ours<Model<double>>(singles, {"--precision single", "--precision single --generator fast",
                                    "--precision single --fast"});
}

template <template <class> class Model>
void compare_without_noise() {
  Comparison comparison = against_experts<Model, double>();
  comparison.add_rival("by hand: global memory",
                       baseline(gpu_paths, hand_written_from_global_memory<Model<double>>));
  add_ours<Model<double>>(comparison, {"", "--fused", "--fused --params-memory constant"});
}

template <class Model>
void compare_with_other_ways(const nlohmann::json& peers) {
  Comparison comparison(fmt::format("{}, other ways", Model::arguments));
  comparison.add_rival("textbook kernel", baseline(gpu_paths / 8, textbook_kernel<Model>));
  add_peers(comparison, peers, Model::arguments);
  add_ours<Model>(comparison, {"--generator curand", "--params-memory constant",
                               "--params-memory constant --generator fast", "--block-size 1024"});
}

void compare_shipped_model(const std::string& model, const std::string& output, int log2_paths,
                           double (*kernel)(Noise, std::vector<double>&)) {
  Comparison comparison(fmt::format("{}, 2^{} paths", model, log2_paths));
  for (const auto& [noise, name] : std::span(noises).subspan(1)) {
    comparison.add_rival(std::string("by hand: ") + name,
                         baseline(std::size_t{1} << log2_paths, [=, kind = noise](auto& results) {
                           return kernel(kind, results);
                         }));
  }
  for (const std::string options : {"", "--generator fast", "--fast"}) {
    comparison.add(
        "manypaths " + options,
        command_line(fmt::format("{} --backend cuda --paths 2^{} {}", model, log2_paths, options),
                     output));
  }
  comparison.print();
}

bool has_gpu() {
  const GpuList& found = find_gpus();
  if (found.gpus.empty()) {
    fmt::print("The GPU is skipped: {}.\n\n", found.why_none);
  }
  return !found.gpus.empty();
}
#endif

template <class Model>
void compare_on_one_core(const nlohmann::json& peers) {
  Comparison comparison(fmt::format("{}, one core of {}", Model::arguments, processor_name()));
  comparison.add_rival("naive mt19937_64 loop", baseline(1024, naive_loop<Model>));
  add_peers(comparison, peers, Model::arguments);
  for (int simd = best_simd(); simd >= MP_SIMD_AVX2; --simd) {
    for (const char* options : {"", "--generator fast", "--generator fast --precision single"}) {
      comparison.add(
          fmt::format("manypaths, {} {}", simd_names[simd], options),
          command_line(fmt::format("{} --backend cpu --threads 1 --paths 8192 --simd {} {}",
                                   Model::arguments, simd_names[simd], options),
                       Model::output));
    }
  }
  comparison.print();
}

// The rates of different models, as ratios to that of the first.
void compare_models_on_one_core(const std::string& title, const std::vector<std::string>& models,
                                const std::string& output) {
  Table table("lrr");
  table.add({"", "path-steps/s", "ratio"});
  double first = 0;
  for (const std::string& model : models) {
    const Contender contender =
        command_line(model + " --backend cpu --threads 1 --paths 16384", output);
    std::array rates{contender().rate, contender().rate, contender().rate};
    std::ranges::sort(rates);
    first = first == 0 ? rates[1] : first;
    table.add({model, fmt::format("{:.3g}", rates[1]), fmt::format("{:.2f}", rates[1] / first)});
  }
  fmt::print("{}\n{}\n", title, table.format("  "));
}

}  // namespace

void measure_gpu_speed() {
#if MANYPATHS_HAS_CUDA
  if (has_gpu()) {
    const test::ScratchFolder scratch;
    write_smile();
    compare_with_noise<Basket>();
    compare_with_noise<Lorenz96>();
    compare_with_noise<HestonEuler>();
    compare_with_noise<Gbm>();
    compare_with_noise<LocalVol>();
    compare_with_noise<Merton>();
    compare_without_noise<Linear>();
    Comparison singles = against_experts<Linear, float>();
    add_ours<Linear<double>>(singles, {"--precision single --fused",
                                       "--precision single --fused --params-memory constant"});
    compare_without_noise<Lorenz96Rk4>();
  }
#endif
}

void measure_peers_on_gpu() {
#if MANYPATHS_HAS_CUDA
  if (has_gpu()) {
    const test::ScratchFolder scratch;
    const nlohmann::json peers = measure_peers("gpu");
    compare_with_other_ways<Basket<double>>(peers);
    compare_with_other_ways<Lorenz96<double>>(peers);
  }
#endif
}

void measure_shipped_models() {
#if MANYPATHS_HAS_CUDA
  if (has_gpu()) {
    compare_shipped_model("heston", "call", 22, hand_written_heston);
    compare_shipped_model("seir", "infections", 19, hand_written_seir);
    compare_shipped_model("reactions", "count[1]", 22, hand_written_reactions);
  }
#endif
}

void measure_cpu_speed() {
  const test::ScratchFolder scratch;
  const nlohmann::json peers = measure_peers("cpu");
  compare_on_one_core<Basket<double>>(peers);
  compare_on_one_core<Lorenz96<double>>(peers);
  write_smile();
  compare_models_on_one_core("A table and a rare jump, on one core",
                             {"gbm", LocalVol<double>::arguments, "merton"}, "call");
  write_file("small_book.cpp", "#define MOST_TRADES 2\n" + read_file(test::test_file("book.cpp")));
  compare_models_on_one_core(
      "Two trades, with room for 2 and for 1,000",
      {"small_book.cpp --set strike=90,110", "data/book.cpp --set strike=90,110"}, "total");
}

}  // namespace manypaths::benchmark
