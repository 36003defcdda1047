#include "input/table_columns.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "core/errors.hpp"

namespace manypaths {
namespace {

// In lower case, with one space before, between and after the words: " zero rate " for
// Zero_Rate(%).
std::string spaced_words(const std::string& text) {
  std::string words = " ";
  for (const unsigned char letter : lower_case(text) + " ") {
    if (std::isalnum(letter) != 0 || letter >= 0x80) {
      words += static_cast<char>(letter);
    } else if (!words.ends_with(' ')) {
      words += ' ';
    }
  }
  return words;
}

bool holds_name(const std::string& header, const std::string& name) {
  return spaced_words(header).find(spaced_words(name)) != std::string::npos;
}

// Such as "vol" for volatility, "maturity" for time, and "value" for the table itself.
bool hints_at(const std::string& header, const TableRoles& roles, std::size_t role) {
  constexpr std::string_view times = "t time maturity tenor expiry expiration term years days";
  const std::string words = spaced_words(header);
  return std::ranges::any_of(split(trim(words), ' '), [&](std::string_view piece) {
    const std::string word(piece);
    return (word.size() >= 3 && lower_case(roles[role]).starts_with(word)) ||
           (role + 1 < roles.size() && is_one_of(roles[role], times) && is_one_of(word, times)) ||
           (role + 1 == roles.size() && word == "value");
  });
}

// The one role that passes the test; nothing if none or several do.
std::optional<std::size_t> only_role(const TableRoles& roles, const auto& test) {
  std::vector<std::size_t> passing;
  for (std::size_t role = 0; role < roles.size(); ++role) {
    if (test(role)) {
      passing.push_back(role);
    }
  }
  return passing.size() == 1 ? std::optional(passing[0]) : std::nullopt;
}

std::optional<std::size_t> named_role(const std::string& header, const TableRoles& roles) {
  const auto exact = only_role(
      roles, [&](std::size_t role) { return spaced_words(header) == spaced_words(roles[role]); });
  return exact
             ? exact
             : only_role(roles, [&](std::size_t role) { return holds_name(header, roles[role]); });
}

std::optional<std::size_t> hinted_role(const std::string& header, const TableRoles& roles) {
  return only_role(roles, [&](std::size_t role) { return hints_at(header, roles, role); });
}

std::string advice_for(const TableRoles& roles) {
  return fmt::format("name the columns of {} in that order, as FILE:COLUMN,COLUMN", join(roles));
}

// A comment above the data may be a header or any remark. It counts if all its cells fit roles.
std::vector<std::string> usable_header(const CsvTable& csv, const TableRoles& roles) {
  const bool fits = std::ranges::all_of(csv.header(), [&](const std::string& header) {
    return named_role(header, roles) || hinted_role(header, roles);
  });
  std::vector<std::string> headers =
      csv.header_is_comment() && !fits ? std::vector<std::string>{} : csv.header();
  headers.resize(csv.columns());
  return headers;
}

// Spreadsheets and scripts head any curve x, y, whatever the model calls its axis.
bool has_stock_header(const std::vector<std::string>& headers, const TableRoles& roles) {
  const std::string stock = roles.size() == 2 ? " x y " : " x y z ";
  const auto is_role = [&](const std::string& header) {
    return named_role(header, roles).has_value();
  };
  return spaced_words(join(headers)) == stock && !std::ranges::all_of(headers, is_role);
}

// For a column that would take one role by its place, and whose header hints at another. One letter
// may stand for both: T for a temperature, as well as a time.
void check_is_not_misplaced(const CsvTable& csv, const std::string& header, const TableRoles& roles,
                            std::size_t role, std::size_t hinted) {
  if (spaced_words(header) != spaced_words(roles[role].substr(0, 1))) {
    refuse("{}:{}: the column {} stands in the place of {}, but looks like {}; {}", csv.file(),
           csv.header_line(), quote(header), roles[role], roles[hinted], advice_for(roles));
  }
}

}  // namespace

bool is_time_axis(const std::string& name) {
  return is_one_of(name, "t time maturity tenor expiry expiration term");
}

bool suits_table(const std::string& header, const TableRoles& roles) {
  return named_role(header, roles) || hinted_role(header, roles);
}

bool is_same_axis(const std::string& one, const std::string& other) {
  return lower_case(one) == lower_case(other) ||
         std::ranges::any_of(
             std::array{"t time", "lon longitude", "lat latitude"},
             [&](const char* words) { return is_one_of(one, words) && is_one_of(other, words); });
}

std::vector<std::size_t> named_columns(const CsvTable& csv,
                                       const std::vector<std::string>& headers) {
  std::vector<std::size_t> columns;
  for (const std::string& header : headers) {
    auto found = std::ranges::find(csv.header(), header);
    if (found == csv.header().end()) {
      found = std::ranges::find(csv.header(), plain_name(header), plain_name);
    }
    if (found == csv.header().end()) {
      refuse("{} has no column {}; {}", quote(csv.file()), quote(header),
             suggest(header, csv.header()));
    }
    const std::size_t column = found - csv.header().begin();
    if (std::ranges::count(csv.header(), *found) > 1 || std::ranges::count(columns, column) > 0) {
      refuse("{}: the column {} stands twice, in the file or in the list", csv.file(),
             quote(header));
    }
    columns.push_back(column);
  }
  return columns;
}

std::vector<std::size_t> infer_columns(const CsvTable& csv, std::size_t first,
                                       const TableRoles& roles, Diagnostics& notes) {
  const std::vector<std::string> headers = usable_header(csv, roles);
  std::vector<std::vector<std::size_t>> claims(roles.size());
  const bool is_stock = has_stock_header(
      {headers.begin() + static_cast<std::ptrdiff_t>(first), headers.end()}, roles);
  for (std::size_t column = first; column < headers.size(); ++column) {
    const auto role = named_role(headers[column], roles);
    if (role && is_stock && *role != column - first) {
      check_is_not_misplaced(csv, headers[column], roles, column - first, *role);
    } else if (role) {
      claims[*role].push_back(column);
    }
  }
  std::vector<std::size_t> others;
  std::size_t spare = headers.size() - std::min(headers.size(), first + roles.size());
  for (std::size_t column = first; column < headers.size(); ++column) {
    const bool is_claimed = std::ranges::count(claims, std::vector{column}) > 0;
    if (!is_claimed && spare > 0 && csv.has_labels(column)) {
      --spare;
    } else if (!is_claimed) {
      others.push_back(column);
    }
  }
  const bool all_named =
      std::ranges::all_of(claims, [](const auto& own) { return own.size() == 1; });
  if (!all_named && (spare > 0 || headers.size() < first + roles.size())) {
    refuse(
        "{}:{}: there are {} columns, but {}; {}", csv.file(), csv.line(0), csv.columns(),
        roles.size() == 2 ? "a curve has two: x and the value"
        : roles.size() > 3
            ? "a field has one for each axis, and then the value"
            : "a surface has three under a header, or is a grid with numbers along its first row",
        advice_for(roles));
  }
  std::vector<std::size_t> columns;
  for (std::size_t role = 0; role < roles.size(); ++role) {
    if (claims[role].size() == 1) {
      columns.push_back(claims[role][0]);
      continue;
    }
    columns.push_back(others[0]);
    others.erase(others.begin());
    const std::string& header = headers[columns.back()];
    if (const auto hinted = hinted_role(header, roles);
        hinted && *hinted != role && claims[*hinted].size() != 1) {
      check_is_not_misplaced(csv, header, roles, role, *hinted);
    }
  }
  if (headers.size() > first + roles.size()) {
    notes.note("skipped_columns",
               fmt::format("{}: skipped all columns but those of {}", csv.file(), join(roles)));
  }
  return columns;
}

// A corner such as time\price names the axis that runs down first.
bool corner_names_second_axis(const CsvTable& csv, const std::string& corner,
                              const TableRoles& roles) {
  const std::string down = corner.substr(0, corner.find_first_of("\\/"));
  const std::optional<std::size_t> named = named_role(down, roles);
  const std::optional<std::size_t> role = named ? named : hinted_role(down, roles);
  if (role ? !named && role == 1U : !is_index_name(corner) && !is_one_of(corner, "nan na")) {
    refuse(
        "{}: the corner {} leaves it unclear which way round the grid lies; write {} or {} there, "
        "whichever runs down the first column",
        csv.file(), quote(corner), roles[0], roles[1]);
  }
  return role == 1U;
}

}  // namespace manypaths
