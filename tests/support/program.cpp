#include "support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "core/config.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"
#include "plugin/catalog.hpp"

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

std::string read_text(const fs::path& file) {
  const std::ifstream stream(file, std::ios::binary);
  if (!stream) {
    fail("cannot read {}", file.string());
  }
  std::ostringstream text;
  text << stream.rdbuf();
  return text.str();
}

void write_text(const fs::path& file, const std::string& text) {
  if (!(std::ofstream(file, std::ios::binary) << text << std::flush)) {
    fail("cannot write {}", file.string());
  }
}

ScratchFolder::ScratchFolder() {
  std::string name = fs::temp_directory_path() / "manypaths-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    fail("cannot make a scratch folder: {}", system_reason());
  }
  folder_ = name;
  fs::current_path(folder_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::current_path(previous_, ignored);
  fs::remove_all(folder_, ignored);
}

Words ScratchFolder::files() const {
  Words names;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  return names;
}

Process::Process(const Words& command)
    : out_(memfd_create("out", MFD_CLOEXEC)), err_(memfd_create("err", MFD_CLOEXEC)) {
  Words owned = command;
  std::vector<char*> arguments;
  for (std::string& word : owned) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, out_, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, err_, STDERR_FILENO);
  const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail("cannot start {}: {}", command[0], system_reason(error));
  }
}

Process::~Process() {
  if (id_ != 0) {
    signal(SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  close(out_);
  close(err_);
}

void Process::signal(int number) const { kill(id_, number); }

Finished Process::wait() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_text(fmt::format("/proc/self/fd/{}", out_)),
          read_text(fmt::format("/proc/self/fd/{}", err_))};
}

Finished execute(const Words& command) { return Process(command).wait(); }

Finished manypaths(const Words& arguments) { return execute(Words{program()} + arguments); }

Words run_command(const std::string& arguments) {
  Words command = Words{program(), "run"} + words(arguments);
  if (command[2].starts_with('@')) {
    command[2] = test_file(command[2].substr(1) + ".so");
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
