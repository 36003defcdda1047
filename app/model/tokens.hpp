// C++ source as a tree of tokens and brackets, without its comments and directives.
#pragma once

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

}  // namespace manypaths
