#include "core/option_value.hpp"

#include <boost/test/unit_test.hpp>
#include <cmath>

#include "support/refusal.hpp"

namespace manypaths::test {

BOOST_AUTO_TEST_CASE(an_options_numbers_and_its_text_give_the_same_values) {
  const OptionValue numbers{{0.1 + 0.2, std::uint64_t{7}, 1e-300}, "rate"};
  BOOST_TEST(numbers.text() == "rate=0.30000000000000004,7,1e-300");
  const OptionValue written = OptionValue{{numbers.text()}}.named("--sweep", "NAME=A,B");
  BOOST_TEST(written.name == "rate");
  BOOST_TEST(written.reals("it") == numbers.reals("it"));
  BOOST_TEST(to_count(1e6, "it", 1) == 1'000'000U);
  check_refuses([] { to_count(2.5, "--paths", 1); },
                "--paths is '2.5', but must be a whole number");
  check_refuses([] { to_count(std::uint64_t{0}, "--paths", 1); }, "from 1 to");
  check_refuses([] { to_real(std::nan(""), "--dt"); }, "--dt is 'nan'");
}

}  // namespace manypaths::test
