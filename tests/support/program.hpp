// Running the program, and other commands, as a user would.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "core/process.hpp"

namespace manypaths::test {

using Words = std::vector<std::string>;

Words operator+(Words a, const Words& b);

// Splits at spaces.
Words words(const std::string& line);

// Whether MANYPATHS_TEST_BACKEND=cuda asks for the GPU.
bool on_gpu();

// A Python with h5py and xarray: MANYPATHS_PYTHON, or else the system's.
std::string python();

std::filesystem::path program();
std::filesystem::path shipped_plugin(const std::string& name);

// A test plugin or fixture, which the build puts beside the test programs.
std::string test_file(const std::string& name);

// A fixture's lines, less blank ones and # comments.
Words fixture_lines(const std::string& name);

// The fenced blocks of one language in a Markdown fixture.
Words code_blocks(const std::string& file, const std::string& language);

// A fresh working folder, for as long as this lives. Tests share a cache of compiled code, which
// MANYPATHS_TEST_CACHE may name.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  // Sorted.
  [[nodiscard]] Words files() const;

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  TemporaryFolder folder_{std::filesystem::temp_directory_path()};
};

// The same with a cache of its own.
class EmptyCache : public ScratchFolder {
 public:
  EmptyCache();

 private:
  TemporaryFolder cache_{std::filesystem::temp_directory_path()};
};

// The program with these arguments.
Finished manypaths(const Words& arguments);

// The command `manypaths run ARGUMENTS` on the back end under test, unless the arguments name one.
// A model written @name is a test plugin, and data/ holds the example files.
Words run_command(const std::string& arguments);
Finished run(const std::string& arguments);

// The same with --json; throws unless it ends with `status`.
nlohmann::json run_json(const std::string& arguments, int status = 0);

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace manypaths::test
