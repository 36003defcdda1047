#include "model/lockstep.hpp"

#include <algorithm>
#include <set>

#include "model/tokens.hpp"

namespace manypaths {
namespace {

bool tests_a_type(Tokens list, std::size_t i) {
  static const std::set<std::string_view> words{"same_as", "floating_point", "requires", "concept",
                                                "typeid"};
  return words.contains(list[i].text) || (list[i].text.starts_with("is_") && after(list, i) == "<");
}

// Matches `template <>`, and the `struct Name<` of a partial specialisation.
bool specialises(Tokens list, std::size_t i) {
  const bool is_class = list[i].text == "struct" || list[i].text == "class";
  return (list[i].text == "template" && after(list, i, 2) == ">") ||
         (is_class && after(list, i, 2) == "<");
}

// Matches the name in a definition such as `double payoff(double x) {`.
bool defines_function(Tokens list, std::size_t i) {
  static const std::set<std::string_view> keywords{"if", "for", "while", "switch", "constexpr"};
  static const std::set<std::string_view> after_parameters{"{", "->", "const", "noexcept"};
  return list[i].is_name() && !keywords.contains(list[i].text) && after(list, i) == "(" &&
         after_parameters.contains(after(list, i, 2));
}

}  // namespace

bool suits_lockstep(std::span<const Header> files) {
  bool has_prepare_step = false;
  std::set<std::string> functions;
  const auto overloads = [&](Tokens list, std::size_t i) {
    return defines_function(list, i) && !functions.emplace(list[i].text).second;
  };
  for (const Header& file : files) {
    std::string text = file.text;
    std::ranges::replace(text, '#', ' ');  // so that macros are read too
    const std::vector<Token> tokens = read_tokens(text);
    if (reinterprets_memory(tokens) || any_token(tokens, tests_a_type) ||
        any_token(tokens, specialises) || any_token(tokens, overloads)) {
      return false;
    }
    has_prepare_step |= any_token(
        tokens, [](Tokens list, std::size_t i) { return list[i].text == "prepare_step"; });
  }
  return has_prepare_step;
}

}  // namespace manypaths
