// Code below main throws; main prints the message as one line and picks the exit status.
#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <stdexcept>
#include <stop_token>
#include <system_error>
#include <utility>

namespace manypaths {

// The user can mend it, and nothing has been computed or changed. Any other exception is a failure.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause, std::string details = "")
      : std::runtime_error(cause), details_(std::move(details)) {}

  // Further lines, such as a compiler's own.
  [[nodiscard]] const std::string& details() const { return details_; }

 private:
  std::string details_;
};

// A run was told to stop. What it had done is in its partial file, if it has one.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("interrupted") {}
};

inline void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) {
    throw Cancelled();
  }
}

template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) {
  throw InputError(fmt::format(format, std::forward<Values>(values)...));
}

template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> format, Values&&... values) {
  throw std::runtime_error(fmt::format(format, std::forward<Values>(values)...));
}

inline std::string system_reason(int code = errno) { return std::generic_category().message(code); }

}  // namespace manypaths
