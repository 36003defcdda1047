// Reads lists of names at compile time, such as the text of a declaration macro's arguments.
#pragma once

namespace mp::detail {

constexpr bool is_name_letter(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         static_cast<unsigned char>(c) >= 0x80;
}

// Returns the text after the next comma outside parentheses and quotes, or else the text's end.
constexpr const char* next_entry(const char* text) {
  bool quoted = false;
  for (int depth = 0; *text != '\0'; ++text) {
    if (*text == '\\') {
      ++text;
    } else if (*text == '"') {
      quoted = !quoted;
    } else if (!quoted && *text == ',' && depth == 0) {
      return text + 1;
    } else if (!quoted) {
      depth += (*text == '(' ? 1 : 0) - (*text == ')' ? 1 : 0);
    }
  }
  return text;
}

// The number of names in a list such as "time, price".
constexpr int entry_count(const char* list) {
  int count = 1;
  for (list = next_entry(list); *list != '\0'; list = next_entry(list)) {
    ++count;
  }
  return count;
}

// The place of a name in such a list, or -1.
constexpr int place_in(const char* list, const char* name) {
  for (int place = 0; *list != '\0'; ++place, list = next_entry(list)) {
    const char* entry = list;
    while (*entry == ' ') {
      ++entry;
    }
    int i = 0;
    while (name[i] != '\0' && entry[i] == name[i]) {
      ++i;
    }
    if (name[i] == '\0' && !is_name_letter(entry[i])) {
      return place;
    }
  }
  return -1;
}

// Whether the text is one or more names, with commas between, and nothing else but spaces.
constexpr bool is_list_of_names(const char* text) {
  int words = 0;  // since the last comma
  for (bool is_in_word = false; *text != '\0'; is_in_word = is_name_letter(*text++)) {
    words += is_name_letter(*text) && !is_in_word ? 1 : 0;
    if (*text == ',' && words == 1) {
      words = 0;
    } else if (*text != ' ' && !is_name_letter(*text)) {
      return false;
    }
  }
  return words == 1;
}

// An entry's name is its first word.
constexpr bool names_are_distinct(const char* list) {
  const char* names[256]{};
  int count = 0;
  for (const char* entry = list; *entry != '\0' && count < 256; entry = next_entry(entry)) {
    const char* name = entry;
    while (*name == ' ' || *name == '(') {
      ++name;
    }
    for (int earlier = 0; earlier < count; ++earlier) {
      int i = 0;
      while (is_name_letter(name[i]) && name[i] == names[earlier][i]) {
        ++i;
      }
      if (!is_name_letter(name[i]) && !is_name_letter(names[earlier][i])) {
        return false;
      }
    }
    names[count++] = name;
  }
  return true;
}

}  // namespace mp::detail

#define MP_REQUIRE_DISTINCT(...)                              \
  static_assert(mp::detail::names_are_distinct(#__VA_ARGS__), \
                "a name is declared twice in this list: rename one of them")
