// Interrupts and crashes end in a plain line, and say how to go on.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

namespace manypaths {

// From now on, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2 and SIGXCPU end the process at once, with
// status 128 + the signal.
void handle_interrupts();

// From now on, writing to a pipe that nobody reads fails, and does not end the process.
void outlive_broken_pipes();

// From now on, a crash ends the process with this message and status. So does SIGVTALRM.
void on_crash(const std::string& message, int status);

// While this lives, that also holds for an overflow of this thread's stack.
class CrashStack {
 public:
  CrashStack();
  CrashStack(const CrashStack&) = delete;
  CrashStack& operator=(const CrashStack&) = delete;
  ~CrashStack();

 private:
  std::unique_ptr<char[]> memory_;
};

// The line that follows any message of an interrupt, a crash or an error; empty for none.
void set_advice(const std::string& line);
std::string advice();

// For a process whose interrupts another one reports.
void keep_interrupts_quiet();

// While one of these lives, an interrupt is only noted. The process then has 1.5 s to end.
class DeferredInterrupts {
 public:
  DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
  ~DeferredInterrupts();
};

// The signal that has been noted, or 0.
int pending_interrupt();

class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(int signal) : std::runtime_error("interrupted"), signal_(signal) {}
  [[nodiscard]] int status() const { return 128 + signal_; }

 private:
  int signal_;
};

void throw_if_interrupted();

}  // namespace manypaths
