// Running the program, and other commands, as a user would.
#pragma once

#include <sys/types.h>

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <string>
#include <vector>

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

std::string read_text(const std::filesystem::path& file);
void write_text(const std::filesystem::path& file, const std::string& text);

// The working folder, fresh and empty, for as long as this lives.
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
  std::filesystem::path folder_;
};

struct Finished {
  int status;  // 128 + the signal, if one ended it
  std::string out;
  std::string err;
};

class Process {
 public:
  explicit Process(const Words& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void signal(int number) const;
  Finished wait();

 private:
  int out_;
  int err_;
  pid_t id_ = 0;
};

Finished execute(const Words& command);

// The program with these arguments.
Finished manypaths(const Words& arguments);

// The command `manypaths run ARGUMENTS` on the back end under test, unless the arguments name one.
// A model written @name is a test plugin.
Words run_command(const std::string& arguments);
Finished run(const std::string& arguments);

// The same with --json; throws unless it ends with `status`.
nlohmann::json run_json(const std::string& arguments, int status = 0);

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

}  // namespace manypaths::test
