#include "python/keywords.hpp"

#include <algorithm>
#include <cctype>

#include "core/text.hpp"
#include "plan/option_table.hpp"

namespace manypaths::python {
namespace {

constexpr std::string_view lower_case = "abcdefghijklmnopqrstuvwxyz";

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

std::string_view leading_word(std::string_view text) {
  return text.substr(0, std::ranges::find_if(text, [](char letter) {
                          return !is_in_word(letter) && letter != '-';
                        }) - text.begin());
}

// Spells the flag at the start of `text`, with a value that follows it, and takes those off `text`.
std::string spell_flag(std::string_view& text) {
  const std::string name(leading_word(text.substr(2)));
  text.remove_prefix(2 + name.size());
  const auto option = std::ranges::find(run_options(), name, &RunOption::name);
  const bool is_of_run = option != run_options().end();
  if (!is_of_run &&
      std::ranges::count(std::array{"force", "checkpoint", "model", "kind"}, name) == 0) {
    return "--" + name;
  }
  std::string keyword = keyword_of(name);
  if (is_of_run ? option->codec.kind == OptionCodec::Kind::flag : name == "force") {
    return keyword + "=True";
  }
  const std::string word(text.starts_with(' ') ? leading_word(text.substr(1)) : "");
  const auto with_value = [&](const std::string& value, std::size_t more = 0) {
    text.remove_prefix(1 + word.size() + more);
    return keyword + "=" + value;
  };
  if (word.empty()) {
    return keyword;
  }
  if (constexpr std::string_view file = "=FILE"; text.substr(1 + word.size()).starts_with(file)) {
    return with_value("{'" + word + "': ...}", file.size());
  }
  if (word.find_first_not_of("0123456789") == std::string::npos) {
    return with_value(word);
  }
  return is_of_run && std::ranges::count(option->codec.choices, word) > 0
             ? with_value("'" + word + "'")
             : keyword;
}

}  // namespace

std::string keyword_of(const std::string& option) {
  return option == "set"                          ? "parameters"
         : option == "table" || option == "event" ? option + "s"
                                                  : replace_all(option, "-", "_");
}

std::string with_keywords(std::string_view sentence) {
  std::string spelt;
  while (!sentence.empty()) {
    const bool starts_word = spelt.empty() || (!is_in_word(spelt.back()) && spelt.back() != '-');
    std::size_t length = 1;
    if (starts_word && sentence.starts_with("--") && sentence.find_first_of(lower_case) == 2) {
      spelt += spell_flag(sentence);
    } else if (starts_word && leading_word(sentence) == "-o") {
      spelt += "output";
      sentence.remove_prefix(2);
    } else {
      length += starts_word && sentence[0] == '\'' ? sentence.substr(1).find('\'') + 1 : 0;
      spelt += sentence.substr(0, length);
      sentence.remove_prefix(length);
    }
  }
  return spelt;
}

}  // namespace manypaths::python
