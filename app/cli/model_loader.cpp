#include "cli/model_loader.hpp"

#include <cstdio>

#include "backend/cpu/processor.hpp"
#include "cli/commands.hpp"
#include "compile/cache.hpp"
#include "compile/toolchain.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "plugin/catalog.hpp"

namespace manypaths {

bool is_source(const std::string& model) {
  return model.ends_with(".cpp") || model.ends_with(".cc") || model.ends_with(".cxx");
}

OptionGroup build_options() {
  return {
      "Compiling a source",
      {{"debug", "", "no optimisation, and symbols for gdb"},
       {"fused", "",
        "let the compilers fuse multiplies and adds: faster, but not the same bits everywhere"}}};
}

BuildOptions read_build_options(const Arguments& arguments) {
  BuildOptions options;
  options.debug = arguments.has("debug");
  options.fused = arguments.has("fused");
  if ((options.debug || options.fused) && !is_source(arguments.operands()[0])) {
    refuse("--{} applies to a model's .cpp source, but {} is already built",
           options.debug ? "debug" : "fused", quote(arguments.operands()[0]));
  }
  return options;
}

std::string architecture_of(const Gpu& gpu) {
  return fmt::format("{}{}-real", gpu.major, gpu.minor);
}

Plugin load_model(const Arguments& arguments, const Resources& resources, const Request& request) {
  const std::string& model = arguments.operands()[0];
  BuildOptions options = read_build_options(arguments);
  if (!is_source(model)) {
    return Plugin(find_plugin(model));
  }
  const bool quiet = arguments.has("quiet");
  const std::vector<Gpu> gpus =
      resources.kind == BackendKind::cpu ? std::vector<Gpu>{} : find_gpus().gpus;
  const bool has_gpu = resources.device < std::ssize(gpus);
  if (has_gpu && (resources.kind == BackendKind::cuda || find_nvcc())) {
    options.architectures = {architecture_of(gpus[resources.device])};
    options.only_kernel =
        kernel_features(resources, request.generator, request.path_parameter_file.has_value());
  } else {
    options.simd_levels = {resources.simd.value_or(best_simd())};
    if (has_gpu && !quiet) {
      tell(fmt::format("compiling for the CPU only, since {}", no_nvcc));
    }
  }
  const auto starting = [&] {
    if (!quiet) {
      tell("compiling " + model);
    }
  };
  const auto finished = [&](const std::string& messages) {
    std::fputs(quiet ? "" : messages.c_str(), stderr);
  };
  return load_through_cache(Compiler(model, options), {starting, finished});
}

}  // namespace manypaths
