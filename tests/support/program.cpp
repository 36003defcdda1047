#include "support/program.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include <cstdlib>

#include "core/config.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "model/catalog.hpp"

namespace manypaths::test {

namespace fs = std::filesystem;

Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Words words(const std::string& line) {
  Words result;
  for (const std::string_view word : split(line, ' ')) {
    if (!word.empty()) {
      result.emplace_back(word);
    }
  }
  return result;
}

bool on_gpu() {
  const char* backend = std::getenv("MANYPATHS_TEST_BACKEND");
  return backend != nullptr && std::string(backend) == "cuda";
}

std::string python() {
  const char* chosen = std::getenv("MANYPATHS_PYTHON");
  return chosen != nullptr ? chosen : "/usr/bin/python3";
}

fs::path program() { return installation_folder() / "bin/manypaths"; }

fs::path shipped_plugin(const std::string& name) {
  return installation_folder() / shipped_plugin_folder / (name + ".so");
}

std::string test_file(const std::string& name) { return installation_folder() / "tests" / name; }

Words fixture_lines(const std::string& name) {
  const std::string text = read_file(test_file(name));
  Words lines;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && !line.starts_with('#')) {
      lines.emplace_back(line);
    }
  }
  return lines;
}

Words code_blocks(const std::string& file, const std::string& language) {
  const std::string text = read_file(test_file(file));
  const std::string opening = "```" + language + "\n";
  Words blocks;
  for (std::size_t at = text.find(opening); at != std::string::npos; at = text.find(opening, at)) {
    at += opening.size();
    blocks.push_back(text.substr(at, text.find("```", at) - at));
  }
  return blocks;
}

ScratchFolder::ScratchFolder() {
  fs::current_path(folder_.path());
  static const TemporaryFolder of_this_process(fs::temp_directory_path());
  const std::string kept = environment("MANYPATHS_TEST_CACHE");
  setenv("MANYPATHS_CACHE", kept.empty() ? of_this_process.path().c_str() : kept.c_str(), 1);
}

EmptyCache::EmptyCache() { setenv("MANYPATHS_CACHE", cache_.path().c_str(), 1); }

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::current_path(previous_, ignored);
}

Words ScratchFolder::files() const {
  Words names;
  for (const auto& entry : fs::directory_iterator(folder_.path())) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

Finished manypaths(const Words& arguments) { return execute(Words{program()} + arguments); }

Words run_command(const std::string& arguments) {
  const bool has_method = arguments.starts_with("filter ") || arguments.starts_with("split ");
  Words command = (has_method ? Words{program()} : Words{program(), "run"}) + words(arguments);
  for (std::string& word : command) {
    word = word.starts_with('@') ? test_file(word.substr(1) + ".so")
                                 : replace_all(word, "data/", test_file(""));
  }
  return contains(arguments, "--backend") ? command
                                          : command + Words{"--backend", on_gpu() ? "cuda" : "cpu"};
}

Finished run(const std::string& arguments) { return execute(run_command(arguments)); }

nlohmann::json run_json(const std::string& arguments, int status) {
  const Finished finished = run(arguments + " --json");
  if (finished.status != status) {
    fail("run {} ended with {}: {}", arguments, finished.status, finished.err);
  }
  return nlohmann::json::parse(finished.out);
}

}  // namespace manypaths::test
