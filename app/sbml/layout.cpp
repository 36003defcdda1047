#include "sbml/layout.hpp"

namespace manypaths::sbml {
namespace {

constexpr std::size_t line_length = 100;

std::string broken(const std::string& line) {
  const std::size_t indent = line.find_first_not_of(' ');
  if (line.size() <= line_length || line[indent] == '/') {
    return line;
  }
  std::string text = line.substr(0, indent);
  std::size_t column = indent;
  std::size_t word = indent;  // where it starts, with the space before it
  bool is_quoted = false;
  for (std::size_t i = indent; i <= line.size(); ++i) {
    if (i == line.size() || (line[i] == ' ' && !is_quoted)) {
      if (column + (i - word) > line_length && word > indent) {
        column = indent + 3;
        text += '\n' + std::string(column, ' ');
      }
      text.append(line, word, i - word);
      column += i - word;
      word = i;
    } else if (line[i] == '\\') {
      ++i;
    } else if (line[i] == '"') {
      is_quoted = !is_quoted;
    }
  }
  return text;
}

}  // namespace

void append(Lines& lines, const Lines& more) {
  lines.insert(lines.end(), more.begin(), more.end());
}

Lines braced(const std::string& head, const Lines& body, const std::string& tail) {
  Lines lines{head.empty() ? "{" : head + " {"};
  for (const std::string& line : body) {
    lines.push_back(line.empty() ? "" : "  " + line);
  }
  lines.push_back("}" + tail);
  return lines;
}

std::string laid_out(const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) {
    text += broken(line) + '\n';
  }
  return text;
}

}  // namespace manypaths::sbml
