#include "core/text.hpp"

#include <cmath>

#include "core/digest.hpp"
#include "core/numbers.hpp"
#include "stats/rounding.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {

BOOST_AUTO_TEST_SUITE(text)

BOOST_AUTO_TEST_CASE(counts_are_read_exactly) {
  BOOST_TEST(parse_count("0", "n", 0) == 0U);
  BOOST_TEST(parse_count("1e6", "n", 0) == 1000000U);
  BOOST_TEST(parse_count("2.50E+3", "n", 0) == 2500U);
  BOOST_TEST(parse_count("1200e-2", "n", 0) == 12U);
  BOOST_TEST(parse_count("2^22", "n", 0) == 4194304U);
  BOOST_TEST(parse_count("9.007199254740993e15", "n", 0) == 9007199254740993U);
  BOOST_TEST(parse_count("18446744073709551615", "n", 0) == 18446744073709551615U);
  for (const char* bad :
       {"", "-1", "1.5", "1e-1", "nan", "inf", "1,000", "0x10", "1e20", "2^64", "e3", ".", "1e",
        "1 2", "18446744073709551616", "1e99999", "1.0.0", "2^-1"}) {
    check_refuses([&] { parse_count(bad, "--n", 0); }, "--n is '" + std::string(bad) + "'");
  }
  check_refuses([] { parse_count("9", "n", 1, 8); }, "from 1 to 8");
}

BOOST_AUTO_TEST_CASE(reals_must_be_finite_and_whole_words) {
  BOOST_TEST(parse_real(" +1.5e-3", "x") == 1.5e-3);
  BOOST_TEST(parse_real("-.5", "x") == -0.5);
  for (const char* bad : {"", "nan", "inf", "1e999", "1x", "5%", "+-1"}) {
    check_refuses([&] { parse_real(bad, "x"); }, "must be a finite number");
  }
}

BOOST_AUTO_TEST_CASE(a_shell_gives_the_words_back) {
  const Words tricky{"a b", "it's", "$HOME", "`id`", "", "x;y", "*", "new\nline"};
  const Finished echoed = execute({"sh", "-c", shell_command(Words{"printf", "%s|"} + tricky)});
  BOOST_TEST(echoed.out == join(tricky, "|") + "|");
}

BOOST_AUTO_TEST_CASE(messages) {
  BOOST_TEST(suggest("Strik", {"rate", "strike"}) == "did you mean 'strike'?");
  BOOST_TEST(suggest("zzzzzz", {"x", "rate"}) == "the choices are x, rate");
  BOOST_TEST(quote("a\nb\033") == "'a\\x0ab\\x1b'");
  BOOST_TEST(counted(1234567, "path") == "1,234,567 paths");
  BOOST_TEST(byte_size(999.9e6) == "1 GB");
  BOOST_TEST(sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

BOOST_AUTO_TEST_CASE(figures_keep_the_digits_that_mean_something) {
  BOOST_TEST(rounded(8.47234, 0.0432, 2) == "8.472");
  BOOST_TEST(rounded(1e9 + 1.23e-5, 3.9e-6, 2) == "1000000000.0000123");
  BOOST_TEST(rounded(123456, 450, 2) == "123460");
  BOOST_TEST(rounded(1.23456e30, 2e27, 2) == "1.2346e+30");
  BOOST_TEST(rounded(1.23456e-12, 2e-14, 2) == "1.235e-12");
  BOOST_TEST(rounded(-0.00001, 0.5, 2) == "0.00");
  BOOST_TEST(rounded(2.5, 0, 2) == "2.5");
  BOOST_TEST(rounded(std::nan(""), 1, 2) == "-");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
