// Interrupts and crashes end in a plain line, and say how to go on.
#pragma once

#include <stop_token>
#include <string>

namespace manypaths {

// From now on, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2 and SIGXCPU end the process at once, with
// status 128 + the signal.
void handle_interrupts();

// From now on, writing to a pipe that nobody reads fails, and does not end the process.
void outlive_broken_pipes();

// From now on, a crash ends the process with this message and status. So does SIGVTALRM.
void on_crash(const std::string& message, int status);

// The line that follows any message of an interrupt, a crash or an error; empty for none.
void set_advice(const std::string& line);
std::string advice();

// Silences the message at an interrupt, where another process reports it.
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

// Says stop once a signal has been noted.
std::stop_token interrupt_token();

}  // namespace manypaths
