#include "core/times.hpp"

#include <boost/test/unit_test.hpp>

#include "support/refusal.hpp"

namespace manypaths::test {

BOOST_AUTO_TEST_SUITE(written_times)

BOOST_AUTO_TEST_CASE(each_form_has_its_value) {
  const TimeScale years{"2027-12-31"};
  for (const auto& [text, value] : {std::pair("0.25", 0.25),
                                    {"+1e-3", 0.001},
                                    {"1/365", 1.0 / 365},
                                    {"3M", 91.0 / 365},
                                    {"1.5 Month", 45.5 / 365},
                                    {"O/N", 1.0 / 365},
                                    {"2028/01/02", 2.0 / 365},
                                    {"2-Jan-2028", 2.0 / 365},
                                    {"400 Yr", 146097.0 / 365},
                                    {" 1y6m ", 547.0 / 365},
                                    {"2W", 14.0 / 365},
                                    {"10 D", 10.0 / 365},
                                    {"2028-12-31", 366.0 / 365},
                                    {"2028-01-01T12:00", 1.5 / 365},
                                    {"2027-12-30 00:00:00", -1.0 / 365}}) {
    BOOST_TEST(parse_time(text, "it", years) == value, text);
  }
  BOOST_TEST(parse_time("1Y3M", "it", {}) == 1.25);
  const TimeScale seconds{"2027-01-01T06:00", 1};
  BOOST_TEST(parse_time("2027-01-02", "it", seconds) == 18 * 3600);
  BOOST_TEST(parse_time("1D12H", "it", seconds) == 36 * 3600);
  BOOST_TEST(parse_time("30 min", "it", seconds) == 1800);
}

BOOST_AUTO_TEST_CASE(what_is_unclear_is_refused) {
  for (const char* text :
       {"", "3Q", "M", "1/0", "nan", "inf", "2027-02-30", "15/03/2027", "2027-03-15T25:00",
        "2027-03-15T06:00+02:00", "-3M", "1,5", "3M 6M", "3 Months 2"}) {
    check_refuses([&] { parse_time(text, "it", {"2027-01-01"}); }, "must be a finite number");
  }
  check_refuses([] { parse_time("2027-03-15", "it", {}); }, "--today");
  check_refuses([] { parse_time("30m", "it", {"", 1}); }, "minutes or months");
  check_refuses([] { parse_time("3D", "it", {"", -1}); }, "has no unit");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
