// C++ source as a tree of tokens and brackets, without its comments and directives.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace manypaths {

struct Token {
  std::string_view text;  // of a bracketed group, its opening bracket
  int line = 0;
  std::vector<Token> inside{};

  [[nodiscard]] bool is_name() const;
  [[nodiscard]] bool is_group() const { return text == "(" || text == "[" || text == "{"; }
};

// The tokens point into the source, which need not be valid C++.
std::vector<Token> read_tokens(std::string_view source);

using Tokens = std::span<const Token>;

// The text of the token this far before or after number `i`; empty if there is none.
std::string_view before(Tokens tokens, std::size_t i, std::size_t distance = 1);
std::string_view after(Tokens tokens, std::size_t i, std::size_t distance = 1);

// Whether the text is among these tokens, outside their groups.
bool has(Tokens tokens, std::string_view text);

// What a function's body follows: all since the last statement or body.
Tokens head_of(Tokens tokens, std::size_t body);

// Whether the code may read an object as one of another type.
bool reinterprets_memory(Tokens tokens);

// Whether test(list, i) holds for any token, at any depth.
bool any_token(Tokens tokens, const auto& test) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (test(tokens, i) || any_token(tokens[i].inside, test)) {
      return true;
    }
  }
  return false;
}

}  // namespace manypaths
