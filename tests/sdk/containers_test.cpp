#include <manypaths/containers.hpp>

#include <boost/test/unit_test.hpp>

#include <map>
#include <random>
#include <vector>

BOOST_AUTO_TEST_SUITE(containers)

BOOST_AUTO_TEST_CASE(a_vector_follows_std_vector) {
  std::mt19937 engine(1);
  mp::Vector<double, 8> ours{};
  std::vector<double> theirs;
  for (int round = 1; round < 5000; ++round) {
    const unsigned action = engine() % 100;
    const int index = theirs.empty() ? 0 : static_cast<int>(engine() % theirs.size());
    if (action == 0) {
      ours.clear();
      theirs.clear();
    } else if (ours.empty() || (action < 50 && !ours.full())) {
      ours.push_back(round);
      theirs.push_back(round);
    } else if (action < 65) {
      ours.set(index, -round);
      theirs[index] = -round;
    } else if (action < 80) {
      BOOST_TEST_REQUIRE(ours.pop_back() == theirs.back());
      theirs.pop_back();
    } else {
      BOOST_TEST_REQUIRE(ours.erase(index) == theirs[index]);
      theirs.erase(theirs.begin() + index);
    }
    BOOST_TEST_REQUIRE(ours.size() == theirs.size());
    for (std::size_t i = 0; i < theirs.size(); ++i) {
      BOOST_TEST_REQUIRE((ours[i] == theirs[i] && ours.find(theirs[i]) == i));
    }
    BOOST_TEST_REQUIRE((mp::is_nan(ours[ours.size()]) && ours.find(0) == -1));
  }
}

BOOST_AUTO_TEST_CASE(a_map_follows_std_map) {
  std::mt19937 engine(2);
  mp::Map<double, 8> ours{};
  std::map<double, double> theirs;
  for (int round = 0; round < 5000; ++round) {
    const double key = engine() % 8 - 2.0;
    if (engine() % 4 == 0) {
      ours.erase(key);
      theirs.erase(key);
    } else {
      ours.set(key, ours.get(key) + round);
      theirs[key] += round;
    }
    BOOST_TEST_REQUIRE(
        (ours.size() == theirs.size() && ours.contains(key) == theirs.contains(key)));
    for (const auto& [known, value] : theirs) {
      BOOST_TEST_REQUIRE(ours.get(known) == value);
    }
  }
  BOOST_TEST(ours.get(99, -5) == -5);
}

BOOST_AUTO_TEST_CASE(misuse_leaves_the_size_nan_for_good) {
  using Pair = mp::Vector<double, 2>;
  void (*misuses[])(Pair&) = {[](Pair& v) { v.push_back(3); }, [](Pair& v) { v.set(2, 0); },
                              [](Pair& v) { v.set(0.5, 0); }, [](Pair& v) { v.erase(-1); },
                              [](Pair& v) {
                                v.clear();
                                v.pop_front();
                              }};
  for (const auto misuse : misuses) {
    Pair pair{};
    pair.push_back(1);
    pair.push_back(2);
    misuse(pair);
    pair.clear();
    pair.push_back(1);
    BOOST_TEST((mp::is_nan(pair.size()) && mp::is_nan(pair[0])));
  }
  mp::Map<double, 1> map{};
  map.set(1, 1);
  map.set(2, 1);
  BOOST_TEST((mp::is_nan(map.size()) && mp::is_nan(map.get(1))));
}

BOOST_AUTO_TEST_SUITE_END()
