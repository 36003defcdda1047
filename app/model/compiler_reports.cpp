#include "model/compiler_reports.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include <fmt/format.h>
#include "core/text.hpp"

namespace manypaths {
namespace {

// Only a step's context has the declared noise. g++ and clang word the lack of it in these ways.
bool asks_for_declared_noise(std::string_view line) {
  const std::size_t place = line.find("no member named ");
  const std::string_view member = line.substr(std::min(place, line.size()), 28);
  return has(line, "mp::detail::") &&
         (has(member, "normal") || has(member, "dw") || has(member, "uniform"));
}

}  // namespace

std::vector<std::filesystem::path> read_dependencies(const std::string& rule) {
  std::vector<std::filesystem::path> files;
  std::string name;
  const std::string list = replace_all(rule.substr(rule.find(':') + 1), "\\\n", " ") + " ";
  for (std::size_t i = 0; i < list.size(); ++i) {
    const std::string_view pair = std::string_view(list).substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "\\\t" || pair == "$$") {
      name += list[++i];
    } else if (!trim(pair.substr(0, 1)).empty()) {
      name += list[i];
    } else if (!name.empty()) {
      files.emplace_back(std::exchange(name, ""));
    }
  }
  return files;
}

std::string first_error(const std::string& messages) {
  for (const std::string_view line : split(messages, '\n')) {
    if (!has(line, "error: ") && !has(line, "error #") && !has(line, "rror : ") &&
        !has(line, "nvcc fatal")) {
      continue;
    }
    for (const std::string_view marker :
         {"static assertion failed: ", "declared with attribute error: "}) {
      if (has(line, marker)) {
        return std::string(line.substr(line.find(marker) + marker.size()));
      }
    }
    if (asks_for_declared_noise(line)) {
      return fmt::format(
          "only step has in.normal(i), in.dw(i) and in.uniform(i); in init, write mp::normal(in) "
          "or "
          "mp::uniform(in), with .on_demand = true in the model's mp::Noise ({})",
          line.substr(0, line.find(": error")));
    }
    const bool unmarked =
        has(line, "calling a __host__ function") || has(line, "constexpr __host__ function");
    return (unmarked
                ? "a path calls a function that has no GPU code; use mp:: in place of std::, and "
                  "mark your own functions with MP_FN ("
                : "") +
           std::string(line) + (unmarked ? ")" : "");
  }
  return "the compiler's messages follow";
}

std::string without_remarks(const std::string& messages) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(messages, '\n')) {
    if (!has(line, " optimized: ") && !has(line, " missed: ")) {
      lines.emplace_back(line);
    }
  }
  return join(lines, "\n");
}

std::string first_grave_warning(const std::string& messages) {
  for (const std::string_view line : split(messages, '\n')) {
    if (has(line, "uninitialized]") || has(line, "[-Warray-bounds") ||
        has(line, "[-Waggressive-loop")) {
      return std::string(line);
    }
  }
  return "";
}

std::optional<KernelResources> kernel_resources(const std::string& messages) {
  std::optional<KernelResources> found;
  for (std::size_t entry = messages.find("Compiling entry function"); entry != std::string::npos;
       entry = messages.find("Compiling entry function", entry + 1)) {
    const std::size_t frame = messages.find(" bytes stack frame", entry);
    const std::size_t used = messages.find("Used ", entry);
    KernelResources kernel{};
    if (frame != std::string::npos && used != std::string::npos &&
        std::sscanf(&messages[messages.rfind('\n', frame)],
                    "%d bytes stack frame, %d bytes spill stores", &kernel.local_bytes,
                    &kernel.spilled_bytes) == 2 &&
        std::sscanf(&messages[used], "Used %d registers", &kernel.registers) == 1 &&
        (!found || kernel.local_bytes < found->local_bytes)) {
      found = kernel;
    }
  }
  return found;
}

}  // namespace manypaths
