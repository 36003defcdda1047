#include "cli/signals.hpp"

#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>

#include "core/text.hpp"

namespace manypaths {
namespace {

// A signal handler can reach only static data, and call neither stdio nor malloc.
class Line {
 public:
  void set(const std::string& text) {
    size_ = 0;
    const std::string line = printable(text).substr(0, characters_.size());
    std::memcpy(characters_.data(), line.data(), line.size());
    size_ = line.size();
  }
  [[nodiscard]] std::string_view text() const { return {characters_.data(), size_}; }

 private:
  std::array<char, 8192> characters_{};
  std::atomic<std::size_t> size_ = 0;
};

Line crash_line;
Line advice_line;
std::atomic<int> crash_status = 1;
std::atomic<int> deferrals = 0;
std::atomic<int> noted_signal = 0;
std::atomic<bool> quiet = false;
std::atomic_flag ending;
// Nothing registers a stop_callback, so a spec only sets an atomic flag, as a handler may.
std::stop_source interrupts;  // NOLINT(cert-err58-cpp)

void say(std::string_view text) {
  for (const std::string_view part : {std::string_view("manypaths: "), text, {"\n", 1}}) {
    [[maybe_unused]] const auto written =
        text.empty() ? 0 : write(STDERR_FILENO, part.data(), part.size());
  }
}

// Of several threads that crash together, one speaks.
[[noreturn]] void end_with(std::string_view text, int status) {
  while (ending.test_and_set()) {
    pause();
  }
  say(text);
  say(advice_line.text());
  _exit(status);
}

void end_interrupted(int /*signal*/) { end_with(quiet ? "" : "interrupted", 128 + noted_signal); }

void end_crashed(int /*signal*/) { end_with(crash_line.text(), crash_status); }

void note_interrupt(int signal) {
  if (int none = 0; noted_signal.compare_exchange_strong(none, signal)) {
    if (deferrals == 0) {
      end_interrupted(signal);
    }
    interrupts.request_stop();
    const itimerval grace{{0, 0}, {1, 500'000}};
    setitimer(ITIMER_REAL, &grace, nullptr);
  }
}

// No handler may break into another on the same thread, where it would wait for ever.
void install(int signal, void (*handler)(int)) {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  sigaction(signal, &action, nullptr);
}

}  // namespace

void handle_interrupts() {
  install(SIGINT, note_interrupt);
  install(SIGTERM, note_interrupt);
  // Terminals and schedulers send these. One that is ignored, as under nohup, stays so.
  for (const int signal : {SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU}) {
    if (struct sigaction present{};
        sigaction(signal, nullptr, &present) == 0 && present.sa_handler != SIG_IGN) {
      install(signal, note_interrupt);
    }
  }
  install(SIGALRM, [](int signal) {
    if (noted_signal != 0) {
      end_interrupted(signal);
    }
  });
}

// Unlike SIG_IGN, a handler is not handed on to the compilers.
void outlive_broken_pipes() {
  install(SIGPIPE, [](int /*signal*/) {});
}

void on_crash(const std::string& message, int status) {
  crash_line.set(message);
  crash_status = status;
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM}) {
    install(fault, end_crashed);
  }
}

void set_advice(const std::string& line) { advice_line.set(line); }
std::string advice() { return std::string(advice_line.text()); }
void keep_interrupts_quiet() { quiet = true; }

DeferredInterrupts::DeferredInterrupts() { ++deferrals; }
DeferredInterrupts::~DeferredInterrupts() { --deferrals; }

int pending_interrupt() { return noted_signal; }

std::stop_token interrupt_token() { return interrupts.get_token(); }

}  // namespace manypaths
