#include "model/parameters.hpp"

#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

using Values = std::vector<double>;

struct Basket {
  Plugin plugin{shipped_plugin("basket")};

  [[nodiscard]] Values resolve(const std::string& name, const std::string& line) const {
    std::vector<ParameterValue> settings;
    for (const std::string& text : words(line)) {
      settings.push_back(parse_parameter_value(text));
    }
    return resolve_parameters(plugin, settings)
        .of(*std::ranges::find(plugin.parameters(), name, &Field::name));
  }

  void refuses(const std::string& line, const std::string& cause) const {
    check_refuses([&] { return resolve("rate", line); }, cause);
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(parameters, Basket)

BOOST_AUTO_TEST_CASE(the_first_list_sets_the_length_and_one_value_fills) {
  BOOST_TEST(resolve("spots", "spots=90") == Values(12, 90));
  BOOST_TEST(resolve("volatilities", "volatilities=0.3 spots=1,2,3") == Values(3, 0.3));
  BOOST_TEST(resolve("weights", "spots=1,2,3,4") == Values(4, 0.25));
  BOOST_TEST(resolve("rate", "rate=1 rate=2") == Values{2});
}

BOOST_AUTO_TEST_CASE(a_correlation_is_a_number_or_a_matrix) {
  const Values expected{1, -0.25, -0.25, 1};
  BOOST_TEST(resolve("correlation", "spots=1,2 correlation=-0.25") == expected);
  BOOST_TEST(resolve("correlation", "spots=1,2 correlation=1,-0.25,-0.25,1") == expected);
  BOOST_TEST(resolve("correlation", "spots=1,2 correlation=1,-0.25;-0.25,1") == expected);
}

BOOST_AUTO_TEST_CASE(one_element_can_be_set_until_the_whole_is_set_again) {
  BOOST_TEST(resolve("spots", "spots=1,2,3 spots[1]=9") == (Values{1, 9, 3}));
  BOOST_TEST(resolve("spots", "spots[1]=9 spots=1,2,3") == (Values{1, 2, 3}));
  BOOST_TEST(resolve("correlation", "spots=1,2 correlation[0][1]=0") == (Values{1, 0, 0, 1}));
  refuses("spots=1,2 spots[2]=9", "elements count from 0");
  refuses("spots[0]=1,2", "takes one value");
  refuses("spots[0]=0", "must be above 0");
}

BOOST_AUTO_TEST_CASE(errors_name_the_value_and_the_rule) {
  refuses("strik=1", "no parameter 'strik'; did you mean 'strike'?");
  refuses("strike", "must be NAME=VALUE");
  refuses("strike=1,2", "strike has 2 values, but needs one");
  refuses("spots=1,0", "spots[1] is 0, but must be above 0");
  refuses("spots=1,,2", "a value of spots is ''");
  refuses("spots=1,1,1,1,1,1,1,1,1,1,1,1,1", "13 assets, but the model takes 2 to 12");
  refuses("spots=1,2 weights=1,2,3",
          "has 3 values, but needs one, or a list of 2; spots sets the number of assets");
  refuses("correlation=1.5", "correlation is 1.5, but must be from -1 to 1");
  refuses("spots=1,2 correlation=1,0.5,0.4,1", "symmetric");
  refuses("spots=1,2 correlation=1,0.5,0.5,0.9", "diagonal");
  refuses("spots=1,2 correlation=1,0.5;0.5", "differ in length");
  refuses("spots=1,2 correlation=1;0;0;1", "has 4 rows of 1, but needs one, or 2 rows of 2");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
