// Other programs, started directly: no shell ever sees their arguments.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/descriptor.hpp"

namespace manypaths {

// An environment variable; empty if it is unset.
std::string environment(const char* name);

struct Finished {
  int status;  // 128 + the signal, if one ended it
  std::string out;
  std::string err;
};

// The destructor kills a process that was not waited for.
class Process {
 public:
  explicit Process(std::vector<std::string> command, const std::filesystem::path& folder = ".");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void signal(int number) const;
  Finished wait();

 private:
  Descriptor out_;
  Descriptor err_;
  pid_t id_ = 0;
};

inline Finished execute(const std::vector<std::string>& command,
                        const std::filesystem::path& folder = ".") {
  return Process(command, folder).wait();
}

}  // namespace manypaths
