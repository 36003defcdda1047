#include "compile/reports.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "core/text.hpp"

namespace manypaths {
namespace {

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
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
    const bool unmarked =
        has(line, "calling a __host__ function") || has(line, "constexpr __host__ function");
    return (unmarked ? "mark each function that a path calls with MP_FN, and use mp:: in place of "
                       "std:: ("
                     : "") +
           std::string(line) + (unmarked ? ")" : "");
  }
  return "the compiler's messages follow";
}

std::string without_remarks(const std::string& messages) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(messages, '\n')) {
    if (!has(line, " optimized: ")) {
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

bool step_loop_vectorised(const std::string& messages) {
  return std::ranges::any_of(split(messages, '\n'), [](std::string_view line) {
    return has(line, "cpu_step_loop.hpp") && has(line, "loop vectorized");
  });
}

std::optional<KernelResources> kernel_resources(const std::string& messages) {
  const std::size_t entry = messages.find("Compiling entry function");
  const std::size_t frame = messages.find(" bytes stack frame", entry);
  const std::size_t used = messages.find("Used ", entry);
  KernelResources found{};
  if (frame == std::string::npos || used == std::string::npos ||
      std::sscanf(&messages[messages.rfind('\n', frame)],
                  "%d bytes stack frame, %d bytes spill stores", &found.local_bytes,
                  &found.spilled_bytes) != 2 ||
      std::sscanf(&messages[used], "Used %d registers", &found.registers) != 1) {
    return std::nullopt;
  }
  return found;
}

}  // namespace manypaths
