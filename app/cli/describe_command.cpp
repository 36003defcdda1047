#include <fmt/format.h>

#include <optional>

#include "api/model_description.hpp"
#include "api/model_loader.hpp"
#include "cli/commands.hpp"
#include "cli/run_options.hpp"
#include "core/text.hpp"
#include "device/cuda/gpu.hpp"
#include "model/compiler.hpp"
#include "report/table.hpp"

namespace manypaths {
namespace {

double occupancy(const KernelReport& kernel) {
  return static_cast<double>(kernel.active_threads()) / kernel.gpu.threads_per_multiprocessor;
}

std::string kernel_text(const KernelReport& kernel) {
  Table table("ll");
  table.add({"registers", fmt::format("{} a thread", kernel.registers)});
  table.add({"local memory", fmt::format("{} a thread, which reserves {} on the whole card",
                                         byte_size(kernel.local_bytes),
                                         byte_size(static_cast<double>(kernel.reserved_bytes())))});
  table.add({"shared memory", byte_size(static_cast<double>(kernel.shared_bytes)) + " a block"});
  table.add(
      {"block size", fmt::format("{}, and at most {}", kernel.block_size, kernel.max_block_size)});
  table.add({"occupancy",
             fmt::format("{:.0f}%: {} of {} threads a multiprocessor", 100 * occupancy(kernel),
                         kernel.active_threads(), kernel.gpu.threads_per_multiprocessor)});
  return fmt::format("Kernel on the {}\n{}", kernel.gpu.name, table.format("  "));
}

Json kernel_json(const KernelReport& kernel) {
  return {{"device", kernel.gpu.name},
          {"registers", kernel.registers},
          {"local_bytes", kernel.local_bytes},
          {"reserved_bytes", kernel.reserved_bytes()},
          {"shared_bytes", kernel.shared_bytes},
          {"block_size", kernel.block_size},
          {"max_block_size", kernel.max_block_size},
          {"occupancy", occupancy(kernel)}};
}

ExitStatus describe(const Arguments& arguments) {
  const RunSpec spec = read_spec(arguments);
  const Events events = printed_events(false);
  const Resources resources{spec.resources, {}, {}, &events};
  const Plugin plugin = load_for_command(arguments, spec);
  std::string obstacle = gpu_obstacle(plugin, resources);
  std::optional<KernelReport> kernel;
  try {
    if (obstacle.empty()) {
      kernel = inspect_kernel(PathProgram{plugin}, resources);
    }
  } catch (const BuildError& error) {
    obstacle = error.what();
  }
  if (arguments.has("json")) {
    Json json = model_json(plugin);
    json["kernel"] = kernel ? kernel_json(*kernel) : Json();
    fmt::print("{}", to_text(json));
  } else {
    fmt::print("{}\n{}", model_text(plugin),
               kernel ? kernel_text(*kernel) : "No kernel figures: " + obstacle + "\n");
  }
  return ExitStatus::done;
}

}  // namespace

Command describe_command() {
  return {
      "describe",
      "MODEL",
      "Show a model's parameters, state and outputs, and what its kernel needs of the GPU",
      "manypaths describe basket",
      {{"Results", {json_option}}, options_of(OptionTopic::gpu), options_of(OptionTopic::build)},
      describe};
}

}  // namespace manypaths
