#include "model/device_marks.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/tokens.hpp"

namespace manypaths {
namespace {

// A function or a constant array, outside any function.
struct Definition {
  std::string_view name;
  Tokens tokens;           // in which it may name others
  std::string_view place;  // the token that its mark goes before; empty if it needs none
  const char* mark;
  std::size_t file;
};

bool is_marked(Tokens head) {
  return std::ranges::any_of(
      std::array{"MP_FN", "MP_OUTLINED_FN", "MP_DEVICE", "__device__", "__host__", "__constant__"},
      [&](const char* mark) { return has(head, mark); });
}

// The position in a body's head of the function's name, or of `operator`. None for a class.
std::optional<std::size_t> function_name_in(Tokens head) {
  for (std::size_t i = 0; i < head.size(); ++i) {
    if (head[i].text == "operator") {
      return i;
    }
    const std::string_view name = before(head, i);
    if (head[i].text == "(" && i > 0 && head[i - 1].is_name() && !name.starts_with("MP_") &&
        name != "alignas" && name != "decltype" && name != "requires" && name != "__attribute__") {
      return i - 1;
    }
  }
  return std::nullopt;
}

void collect(Tokens tokens, bool is_in_class, std::size_t file, std::vector<Definition>& found) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const Tokens head = tokens[i].text == "{" ? head_of(tokens, i) : Tokens{};
    if (head.empty()) {
      continue;
    }
    const Tokens all(head.begin(), head.size() + 1);
    const std::size_t bracket = std::ranges::find(head, "[", &Token::text) - head.begin();
    if (std::optional<std::size_t> name = function_name_in(head);
        name && (!has(head.first(*name), "=") || has(head, "template"))) {
      std::size_t first = *name - (before(head, *name) == "~" ? 1 : 0);
      while (first >= 2 && before(head, first) == "::") {
        first -= 2;
      }
      const bool needs_mark = !is_marked(head) && !has(head.first(first), "constexpr");
      found.push_back({head[*name].text, all, needs_mark ? head[first].text : "",
                       " __host__ __device__ ", file});
    } else if (std::ranges::any_of(std::array{"struct", "class", "namespace"},
                                   [&](const char* word) { return has(head, word); })) {
      collect(tokens[i].inside, !has(head, "namespace"), file, found);
    } else if (!is_in_class && bracket > 0 && bracket < head.size() && !is_marked(head) &&
               (has(head, "const") || has(head, "constexpr"))) {
      found.push_back({before(head, bracket), all, head[0].text, "__device__ ", file});
    }
  }
}

}  // namespace

void mark_for_device(std::span<Header> files) {
  std::vector<std::vector<Token>> tokens;
  std::vector<Definition> unreached;
  for (std::size_t file = 0; file < files.size(); ++file) {
    collect(tokens.emplace_back(read_tokens(files[file].text)), false, file, unreached);
  }
  // An operator is called without its name.
  std::set<std::string_view> named{"init",  "step",           "observe",        "score",
                                   "basis", "exercise_value", "log_likelihood", "operator"};
  std::map<std::pair<std::size_t, std::size_t>, const char*, std::greater<>> marks;
  const auto reach = [&](const Definition& definition) {
    if (!named.contains(definition.name)) {
      return false;
    }
    any_token(definition.tokens, [&](Tokens list, std::size_t i) {
      named.insert(list[i].text);
      return false;
    });
    if (!definition.place.empty()) {
      marks[{definition.file, definition.place.data() - files[definition.file].text.data()}] =
          definition.mark;
    }
    return true;
  };
  while (std::erase_if(unreached, reach) > 0) {
  }
  for (const auto& [place, mark] : marks) {
    files[place.first].text.insert(place.second, mark);
  }
}

}  // namespace manypaths
