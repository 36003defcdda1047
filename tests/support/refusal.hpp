#pragma once

#include <boost/test/unit_test.hpp>

#include <string>

#include "core/errors.hpp"
#include "support/program.hpp"

namespace manypaths::test {

// The action must throw an InputError whose message has `cause` in it.
inline void check_refuses(const auto& action, const std::string& cause) {
  std::string message = "(nothing was refused)";
  try {
    action();
  } catch (const InputError& error) {
    message = error.what();
  }
  BOOST_TEST(contains(message, cause), "expected '" << cause << "' in: " << message);
}

// The program must have ended with status 2 and one line that has `cause` in it.
inline void check_refused(const Finished& finished, const std::string& cause) {
  BOOST_TEST_CONTEXT("expected '" << cause << "' in: " << finished.err) {
    BOOST_TEST(finished.status == 2);
    BOOST_TEST(finished.out == "");
    BOOST_TEST(contains(finished.err, cause));
    BOOST_TEST(finished.err.find('\n') + 1 == finished.err.size());
  }
}

}  // namespace manypaths::test
