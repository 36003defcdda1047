// list and devices: what there is to run, and to run on.
#include "cli/commands.hpp"
#include "cli/run_options.hpp"
#include "core/errors.hpp"
#include "core/limits.hpp"
#include "core/text.hpp"
#include "device/cpu/processor.hpp"
#include "device/cuda/gpu.hpp"
#include "model/catalog.hpp"
#include "report/json.hpp"
#include "report/table.hpp"

namespace manypaths {
namespace {

std::string description_of(const std::filesystem::path& plugin) {
  try {
    return Plugin(plugin).table().description;
  } catch (const OutdatedPlugin& outdated) {
    return outdated.description;
  }
}

ExitStatus list(const Arguments& arguments) {
  Table table("ll");
  Json models = Json::array();
  for (const auto& [name, file] : installed_plugins()) {
    try {
      const std::string description = description_of(file);
      table.add({name, description});
      models.push_back({{"name", name}, {"description", description}, {"file", file.string()}});
    } catch (const InputError& error) {
      tell(std::string("warning: ") + error.what());
    }
  }
  fmt::print("{}", arguments.has("json") ? to_text({{"models", models}}) : table.format());
  return ExitStatus::done;
}

ExitStatus devices(const Arguments& arguments) {
  const GpuList& found = find_gpus();
  Table table("ll");
  Json gpus = Json::array();
  for (const Gpu& gpu : found.gpus) {
    const std::string capability = fmt::format("{}.{}", gpu.major, gpu.minor);
    table.add(
        {fmt::format("cuda {}", gpus.size()),
         fmt::format("{}, compute capability {}, {} multiprocessors, {}", gpu.name, capability,
                     gpu.multiprocessors, byte_size(static_cast<double>(gpu.memory_bytes)))});
    gpus.push_back({{"device", gpus.size()},
                    {"name", gpu.name},
                    {"compute_capability", capability},
                    {"multiprocessors", gpu.multiprocessors},
                    {"memory_bytes", gpu.memory_bytes}});
  }
  if (found.gpus.empty()) {
    table.add({"cuda", "none: " + found.why_none});
  }
  const char* simd = simd_names[best_simd()];
  table.add({"cpu", fmt::format("{}, {}, {}", processor_name(), simd,
                                counted(available_cores(), "core"))});
  const Json json{
      {"gpus", gpus},
      {"why_no_gpu", found.gpus.empty() ? Json(found.why_none) : Json()},
      {"cpu", {{"name", processor_name()}, {"simd", simd}, {"cores", available_cores()}}}};
  fmt::print("{}", arguments.has("json") ? to_text(json) : table.format());
  return ExitStatus::done;
}

}  // namespace

Command list_command() {
  return {"list", "", "List the installed models", "manypaths list", {{"Results", {json_option}}},
          list};
}

Command devices_command() {
  return {"devices",
          "",
          "List this machine's GPUs and its CPU",
          "manypaths devices --json",
          {{"Results", {json_option}}},
          devices};
}

}  // namespace manypaths
