#include "cli/run_options.hpp"

#include <algorithm>
#include <random>

#include "core/text.hpp"
#include "io/parameter_file.hpp"

namespace manypaths {
namespace {

// 53 bits, so that programs that read JSON numbers as doubles keep every digit.
std::uint64_t random_seed() {
  std::random_device entropy;
  return std::uniform_int_distribution<std::uint64_t>(0, (std::uint64_t{1} << 53) - 1)(entropy);
}

}  // namespace

OptionGroup simulation_options() {
  return {"What to simulate",
          {{"paths", "N", "number of paths, such as 1e6 (default 65536)"},
           {"steps", "N", "steps a path (default 2000)"},
           {"seed", "N|random", "seed (default 0)"},
           {"horizon", "T", "time at the last step (default: the model's)"},
           {"dt", "DT", "step size, instead of --horizon"},
           {"first-path", "K", "run paths K to K + N - 1 (default 0)"},
           {"set", "NAME=VALUE",
            "set a parameter; arrays as 1,2,3 and matrices as '1,0;0,1'; one value fills an array",
            true},
           {"params", "FILE", "read parameters from a TOML file; --set wins", true},
           {"outputs", "NAME,NAME", "outputs to store and reduce; 'state' is the raw final state",
            true},
           {"generator", "NAME", "philox (default), or curand for cuRAND's own normals"}}};
}

Request read_request(const Arguments& arguments) {
  Request request;
  request.paths = arguments.count("paths", 1).value_or(request.paths);
  request.steps = arguments.count("steps", 1, MP_MAX_STEPS).value_or(request.steps);
  request.seed =
      arguments.text("seed") == "random" ? random_seed() : arguments.count("seed", 0).value_or(0);
  request.first_path = arguments.count("first-path", 0).value_or(0);
  request.horizon = arguments.real("horizon");
  request.dt = arguments.real("dt");
  for (const std::string& file : arguments.all("params")) {
    std::ranges::move(read_parameter_file(file), std::back_inserter(request.settings));
  }
  for (const std::string& text : arguments.all("set")) {
    request.settings.push_back(parse_setting(text));
  }
  for (const std::string& list : arguments.all("outputs")) {
    for (const std::string_view name : split(list, ',')) {
      request.outputs.emplace_back(trim(name));
    }
  }
  request.generator = static_cast<Generator>(arguments.choice("generator", {"philox", "curand"}));
  return request;
}

std::string trace_command_line(const Arguments& arguments, std::uint64_t seed, std::uint64_t path) {
  std::vector<std::string> words{arguments.words()[0], "trace",  arguments.operands()[0], "--path",
                                 std::to_string(path), "--seed", std::to_string(seed)};
  for (const std::string name : {"steps", "horizon", "dt", "params", "set", "generator"}) {
    for (const std::string& value : arguments.all(name)) {
      words.insert(words.end(), {"--" + name, value});
    }
  }
  if (arguments.has("fused")) {
    words.emplace_back("--fused");
  }
  return shell_command(words);
}

OptionGroup resource_options() {
  return {"Where to run (none of this changes a result)",
          {{"backend", "NAME", "auto (default), cuda or cpu"},
           {"threads", "N", "CPU threads (default: every available core)"},
           {"simd", "NAME", "CPU vectors: auto (default), scalar, avx2 or avx512"},
           {"batch", "N", "most paths a batch; rounded down to a power of two, at least 1024"}}};
}

OptionGroup gpu_options() {
  return {"On a GPU",
          {{"device", "N", "which GPU (default 0)"},
           {"block-size", "N", "threads a block (default 256)"},
           {"params-memory", "WHERE", "global (default), zero-copy or constant"}}};
}

Resources read_resources(const Arguments& arguments) {
  Resources resources;
  resources.kind = static_cast<BackendKind>(arguments.choice("backend", {"auto", "cuda", "cpu"}));
  resources.device = static_cast<int>(arguments.count("device", 0, 1023).value_or(0));
  resources.block_size = arguments.count("block-size", 1, 1 << 20).value_or(0);
  resources.threads = arguments.count("threads", 1, 4096).value_or(0);
  resources.batch = arguments.count("batch", 1).value_or(0);
  resources.params_memory = static_cast<ParamsMemory>(
      arguments.choice("params-memory", {"global", "zero-copy", "constant"}));
  if (const std::size_t simd = arguments.choice("simd", {"auto", "scalar", "avx2", "avx512"});
      simd > 0) {
    resources.simd = static_cast<int>(simd) - 1;
  }
  return resources;
}

}  // namespace manypaths
