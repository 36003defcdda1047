#include "store/stored_notes.hpp"

#include <fmt/format.h>

#include <array>

namespace manypaths {
namespace {

// Format 1.0 stored no codes. These pieces tell apart the sentences that it could store, and so
// stay as they are when the wording changes.
constexpr std::array<std::pair<std::string_view, std::string_view>, 11> codes_of_format_1_0{
    {{"were resampled or edited", codes::resampled_states},
     {"were made under Sobol", codes::sobol_states},
     {"a pathwise derivative is wrong", codes::output_jumps},
     {"were searched for jumps", "jump_search_incomplete"},
     {"refused the trial", "jump_search_incomplete"},
     {"are not those under which", "changed_parameters"},
     {"were saved under --generator", "changed_generator"},
     {"has lost its parameters", "lost_parameters"},
     {"a run with seed 0", "reused_seed"},
     {"overrides its --set", "overridden_setting"},
     {"difference is one-sided", "one_sided_difference"}}};

Diagnostic migrate(const std::string& sentence) {
  Diagnostic diagnostic{true, "other", sentence, {}};
  for (const auto& [piece, code] : codes_of_format_1_0) {
    if (sentence.find(piece) != std::string::npos) {
      diagnostic.code = code;
    }
  }
  if (diagnostic.code == codes::output_jumps) {
    for (const std::string_view name : split(split(sentence, ':').back(), ',')) {
      diagnostic.subjects.emplace_back(trim(name));
    }
  }
  return diagnostic;
}

}  // namespace

void write_notes(LayoutWriter& writer, const Diagnostics& notes) {
  std::vector<std::string> sentences;
  std::vector<std::string> lines;
  for (const Diagnostic& note : notes) {
    sentences.push_back(note.message);
    lines.emplace_back(
        trim(fmt::format("{} {} {}", note.level(), note.code, join(note.subjects, " "))));
  }
  writer.attribute("notes", join(sentences, "\n"));
  writer.attribute("note_codes", join(lines, "\n"));
}

Diagnostics read_notes(const h5::Reader& reader) {
  const std::vector<std::string> sentences = reader.lines("notes");
  const std::vector<std::string> lines = reader.lines("note_codes");
  Diagnostics notes;
  for (std::size_t i = 0; i < sentences.size(); ++i) {
    const std::vector<std::string_view> words =
        lines.size() == sentences.size() ? split(lines[i], ' ') : std::vector<std::string_view>{};
    notes.add(words.size() < 2 ? migrate(sentences[i])
                               : Diagnostic{words[0] != "note",
                                            std::string(words[1]),
                                            sentences[i],
                                            {words.begin() + 2, words.end()}});
  }
  return notes;
}

}  // namespace manypaths
