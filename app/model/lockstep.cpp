#include "model/lockstep.hpp"

#include <set>

#include "model/tokens.hpp"

namespace manypaths {

bool suits_lockstep(std::span<const Header> files) {
  const auto tests_a_type = [](Tokens list, std::size_t i) {
    static const std::set<std::string_view> words{"same_as", "floating_point", "requires"};
    return words.contains(list[i].text) ||
           (list[i].text.starts_with("is_") && after(list, i) == "<");
  };
  bool has_prepare_step = false;
  for (const Header& file : files) {
    const std::vector<Token> tokens = read_tokens(file.text);
    if (reinterprets_memory(tokens) || any_token(tokens, tests_a_type)) {
      return false;
    }
    has_prepare_step |= any_token(
        tokens, [](Tokens list, std::size_t i) { return list[i].text == "prepare_step"; });
  }
  return has_prepare_step;
}

}  // namespace manypaths
