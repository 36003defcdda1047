#include "input/parameter_file.hpp"

#include <random>

#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

using Rows = std::vector<std::vector<double>>;

std::vector<ParameterValue> read_settings(const std::string& text) {
  write_file("p.toml", text);
  return read_parameter_file("p.toml");
}

std::string repeated(const std::string& piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) {
    text += piece;
  }
  return text;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(parameter_files, ScratchFolder)

BOOST_AUTO_TEST_CASE(numbers_flags_lists_and_matrices) {
  const auto settings =
      read_settings("a = 1_000\nb = true\nc = [1, 2.5e-1]\n\nd = [[1, 2],\n [3, 4]]");
  BOOST_TEST_REQUIRE(settings.size() == 4U);
  BOOST_CHECK(settings[0].rows == Rows{{1000}} && settings[1].rows == Rows{{1}});
  BOOST_CHECK(settings[2].rows == (Rows{{1, 0.25}}) && settings[3].rows == (Rows{{1, 2}, {3, 4}}));
  BOOST_TEST(settings[3].origin == "p.toml:5");
}

BOOST_AUTO_TEST_CASE(encodings_and_line_ends_do_not_matter) {
  using namespace std::string_literals;
  for (const std::string& text : {"\xef\xbb\xbfx=1\r\n"s, "# caf\xe9\rx=1"s, "\xff\xfex\0=\0001\0"s,
                                  "\xfe\xff\0x\0=\0001"s}) {
    const auto settings = read_settings(text);
    BOOST_CHECK(settings.size() == 1 && settings[0].name == "x" && settings[0].rows == Rows{{1}});
  }
}

BOOST_AUTO_TEST_CASE(errors_give_file_and_line) {
  const std::pair<std::string, const char*> cases[] = {
      {"a = 1\nb = 0,5", "p.toml:2:"},
      {"a = 1\na = 2", "p.toml:2:"},
      {"\na = '5'", "p.toml:2: a value of a must be a finite number, but is of type string"},
      {"a = [1,\nnan]", "p.toml:2: a value of a must be a finite number"},
      {"", "sets no parameter"},
      {"a = []", "p.toml:1: a needs a list"},
      {"a = [[1, 2],\n[3]]", "p.toml:2: this row of a has 1 value, but the first has 2"},
      {"a = [[[1]]]", "of type array"},
      {"\n[parameters]\na = 1", "p.toml:2: 'parameters' is a table"},
      {repeated("a.", 100000) + "a = 1", "p.toml:1: keys are nested more than 256 deep"},
      {"a = " + repeated("[", 100000), "p.toml:1:"},
      {repeated(" ", 4000001), "larger than the limit of 4 MB"},
      {std::string("PK\3\4\0\0", 6), "not a text file"}};
  for (const auto& pair : cases) {
    check_refuses([&] { read_settings(pair.first); }, pair.second);
  }
  const Plugin basket(shipped_plugin("basket"));
  check_refuses([&] { resolve_parameters(basket, read_settings("spots = [100]")); },
                "takes 2 to 12");
  check_refuses([&] { resolve_parameters(basket, read_settings("rate = 0\nstrik = 1")); },
                "p.toml:2: basket has no parameter 'strik'");
  check_refuses([&] { resolve_parameters(basket, read_settings("\n\nspots = [1, -1]")); },
                "p.toml:3: spots[1] is -1");
}

BOOST_AUTO_TEST_CASE(a_damaged_file_is_read_or_refused) {
  const std::string whole = read_file(test_file("enzyme.toml"));
  const Plugin reactions(shipped_plugin("reactions"));
  std::mt19937 engine(4);
  int refused = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text = whole;
    text[engine() % text.size()] = static_cast<char>(engine());
    try {
      prepare_constants(reactions, resolve_parameters(reactions, read_settings(text)), 1);
    } catch (const InputError& error) {
      BOOST_TEST_REQUIRE(contains(error.what(), "p.toml") + contains(error.what(), "reactions: ") +
                                 contains(error.what(), "the default of") >
                             0,
                         error.what());
      ++refused;
    }
  }
  BOOST_TEST((refused > 500 && refused < 2000));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
