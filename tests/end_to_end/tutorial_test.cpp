// Follows the tutorial from top to bottom, and compares what is printed with what it shows.
#include <boost/test/unit_test.hpp>

#include <cstring>

#include <regex>
#include "core/text.hpp"
#include "support/program.hpp"

namespace manypaths::test {
namespace {

// The lines shown must be printed in that order, and "..." stands for any lines.
void check_shows(const std::string& printed, const std::string& shown) {
  std::size_t at = 0;
  for (const std::string_view line : split(shown, '\n')) {
    if (!line.empty() && line != "...") {
      at = printed.find(std::string(line) + "\n", at);
      BOOST_TEST(at != std::string::npos, line << "\nis not in\n" << printed);
    }
  }
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(tutorial, ScratchFolder)

BOOST_AUTO_TEST_CASE(it_shows_what_the_program_prints) {
  const Words sessions = code_blocks("tutorial.md", "console");
  BOOST_TEST(sessions.size() >= 10);
  for (const std::string& session : sessions) {
    const std::size_t end = session.find('\n');
    const Finished finished = manypaths(
        words(session.substr(std::strlen("$ manypaths "), end - std::strlen("$ manypaths "))));
    BOOST_TEST(finished.status == 0, session << finished.err);
    check_shows(replace_all(finished.out, program().string(), "manypaths"),
                session.substr(end + 1));
    if (session.starts_with("$ manypaths new")) {
      write_file("growth.cpp", code_blocks("tutorial.md", "cpp").at(0));
    }
  }
  const Finished read = execute({python(), "-c", code_blocks("tutorial.md", "python").at(0)});
  BOOST_TEST(read.status == 0, read.err);
  check_shows(std::regex_replace(read.out, std::regex(" +\n"), "\n"),
              code_blocks("tutorial.md", "text").at(0));
  BOOST_TEST(read_file("growth.png").starts_with("\x89PNG"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
