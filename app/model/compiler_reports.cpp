#include "model/compiler_reports.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include <fmt/format.h>
#include <array>
#include "core/text.hpp"

namespace manypaths {
namespace {

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// Parts of g++'s reasons, and what in a model leads to each. The first that occurs counts.
constexpr std::array<std::pair<std::string_view, const char*>, 9> scalar_causes{
    {{".MASK_LOAD",
      "an array is read inside an if, at an index that all paths share; read it before the if"},
     {"control flow in loop",
      "it has a while, a switch, or a loop that is not unrolled; give loops a constant length and "
      "MP_UNROLL"},
     {"nested loops",
      "it has loops that are not unrolled; give them a constant length and MP_UNROLL"},
     {"inner loops",
      "it has loops that are not unrolled; give them a constant length and MP_UNROLL"},
     {"complicated access",
      "it writes an array at an index that differs between paths; for a short list, use "
      "mp::Vector"},
     {"scatter store",
      "it writes an array at an index that differs between paths; for a short list, use "
      "mp::Vector"},
     {"gather load",
      "it reads a local array or the state at an index that differs between paths; for a short "
      "list, use mp::Vector"},
     {"function calls", "it calls a function that has no vector form; use mp:: math"},
     {" (_", "it calls a function that has no vector form; use mp:: math"}}};

// A Single is a class, so this ?: chooses between addresses. g++ words that as it does the causes
// above, and the two cannot be told apart.
constexpr const char* choice_of_singles =
    "either a ?: chooses between two Real variables, which in float32 must be written "
    "`c ? +a : +b`, or ";

// Only a step's context has the declared noise. g++ and clang word the lack of it in these ways.
bool asks_for_declared_noise(std::string_view line) {
  const std::size_t place = line.find("no member named ");
  const std::string_view member = line.substr(std::min(place, line.size()), 28);
  return has(line, "mp::detail::") &&
         (has(member, "normal") || has(member, "dw") || has(member, "uniform"));
}

std::string explain_scalar_loop(const std::vector<std::string_view>& reasons, bool is_single) {
  constexpr std::string_view marker = "not vectorized: ";
  if (reasons.empty()) {
    return "g++ gave no reason";
  }
  const auto own = std::ranges::find_if(
      reasons, [](std::string_view line) { return !has(line, "include/manypaths/"); });
  const std::string_view line = own != reasons.end() ? *own : reasons[0];
  const std::string_view words = line.substr(line.find(marker) + marker.size());
  const auto cause = std::ranges::find_if(
      scalar_causes, [&](const auto& entry) { return has(words, entry.first); });
  const bool may_be_choice =
      is_single &&
      (has(words, "control flow") || has(words, "complicated access") || has(words, "gather load"));
  return fmt::format(
      "{}{} (g++: {}{})", may_be_choice ? choice_of_singles : "",
      cause != scalar_causes.end() ? cause->second
                                   : "it has an operation that g++ cannot vectorise",
      own != reasons.end()
          ? std::filesystem::path(line.substr(0, line.find(" missed"))).filename().string() + " "
          : "",
      words);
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

// g++ gives its reasons for each vector width, and then its verdict on the loop. It may have made
// several copies of the loop, one for each outcome of a condition that all lanes share.
std::string why_step_loop_is_scalar(const std::string& messages, bool is_single) {
  std::vector<std::string_view> reasons;
  bool is_vectorised = false;
  for (const std::string_view line : split(messages, '\n')) {
    if (has(line, "not vectorized: ") && !has(line, "no vectype")) {
      reasons.push_back(line);
    } else if (has(line, "cpu/step_loop.hpp") && has(line, "couldn't vectorize loop")) {
      return explain_scalar_loop(reasons, is_single);
    } else if (has(line, "loop vectorized") || has(line, "couldn't vectorize loop")) {
      is_vectorised |= has(line, "cpu/step_loop.hpp");
      reasons.clear();
    }
  }
  return is_vectorised ? "" : "the compiler reported no vector loop; only g++ makes one";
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
