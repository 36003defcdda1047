#include "model/tokens.hpp"

#include <algorithm>
#include <cctype>

namespace manypaths {
namespace {

constexpr std::size_t deepest = 256;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}

// The length up to and including the closing mark, which a backslash escapes.
std::size_t length_until(std::string_view text, char mark) {
  std::size_t i = 1;
  while (i < text.size() && text[i] != mark) {
    i += text[i] == '\\' ? 2 : 1;
  }
  return std::min(i + 1, text.size());
}

// Returns the length of the token, comment or directive that the text starts with.
std::size_t length_of_first(std::string_view text) {
  if (text.starts_with("//") || text.starts_with('#')) {
    return length_until(text, '\n');
  }
  if (text.starts_with("/*")) {
    return std::min(text.find("*/", 2), text.size() - 2) + 2;
  }
  if (text[0] == '"' || text[0] == '\'') {
    return length_until(text, text[0]);
  }
  if (is_word_character(text[0])) {
    const bool is_number = std::isdigit(static_cast<unsigned char>(text[0])) != 0;
    return std::ranges::find_if_not(
               text, [&](char c) { return is_word_character(c) || (is_number && c == '\''); }) -
           text.begin();
  }
  for (const char* pair : {"::", "->", "&&", "||", "==", "!=", "<=", ">="}) {
    if (text.starts_with(pair)) {
      return 2;
    }
  }
  return 1;
}

}  // namespace

bool Token::is_name() const {
  return !text.empty() && is_word_character(text[0]) &&
         std::isdigit(static_cast<unsigned char>(text[0])) == 0;
}

std::string_view before(Tokens tokens, std::size_t i, std::size_t distance) {
  return i >= distance ? tokens[i - distance].text : "";
}

std::string_view after(Tokens tokens, std::size_t i, std::size_t distance) {
  return i + distance < tokens.size() ? tokens[i + distance].text : "";
}

bool has(Tokens tokens, std::string_view text) {
  return std::ranges::count(tokens, text, &Token::text) > 0;
}

Tokens head_of(Tokens tokens, std::size_t body) {
  std::size_t first = body;
  while (first > 0 && before(tokens, first) != ";" && before(tokens, first) != "{") {
    --first;
  }
  return tokens.subspan(first, body - first);
}

std::vector<Token> read_tokens(std::string_view source) {
  std::vector<Token> open(1);  // the groups that are not yet closed, within one for the whole file
  const auto close = [&] {
    Token group = std::move(open.back());
    open.pop_back();
    open.back().inside.push_back(std::move(group));
  };
  for (int line = 1; !source.empty() && open.size() < deepest;) {
    const Token token{source.substr(0, length_of_first(source)), line};
    source.remove_prefix(token.text.size());
    line += static_cast<int>(std::ranges::count(token.text, '\n'));
    if (token.is_group()) {
      open.push_back(token);
    } else if (open.size() > 1 && (token.text == ")" || token.text == "]" || token.text == "}")) {
      close();
    } else if (std::isspace(static_cast<unsigned char>(token.text[0])) == 0 &&
               token.text[0] != '#' && !token.text.starts_with("//") &&
               !token.text.starts_with("/*")) {
      open.back().inside.push_back(token);
    }
  }
  while (open.size() > 1) {
    close();
  }
  return std::move(open[0].inside);
}

bool reinterprets_memory(Tokens tokens) {
  return any_token(tokens, [](Tokens list, std::size_t i) {
    const Token& token = list[i];
    const bool casts_pointer =
        token.text == "(" && !token.inside.empty() && token.inside.back().text == "*";
    return casts_pointer || token.text == "reinterpret_cast" || token.text == "union" ||
           token.text.ends_with("bit_cast") || token.text.ends_with("memcpy");
  });
}

}  // namespace manypaths
