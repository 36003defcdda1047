#include <algorithm>
#include <boost/test/unit_test.hpp>
#include <cmath>
#include <manypaths/detail/tables/index.hpp>
#include <manypaths/detail/tables/interpolation.hpp>

namespace manypaths::test {
namespace {

using Nodes = std::vector<double>;

// A curve on these nodes, laid out as in abi.h and followed by its index.
struct IndexedCurve {
  explicit IndexedCurve(const Nodes& nodes) : numbers{1, static_cast<double>(nodes.size()), 1} {
    numbers.insert(numbers.end(), nodes.begin(), nodes.end());
    numbers.resize(2 * numbers.size() - 2);
    const std::size_t length = numbers.size();
    const mp_job job{};
    const mp::detail::TableIndex<double> index(numbers, {{1, -1}}, &job);
    numbers.resize(length + index.write(nullptr, &searched));
    index.write(&numbers[length], &searched);
    std::memcpy(&layout, mp::detail::layouts_in(&numbers[length]), sizeof layout);
  }

  std::vector<double> numbers;
  std::uint64_t searched = 0;
  mp::detail::TableLayout<double> layout{};
};

Nodes nodes_at(int count, const auto& position) {
  Nodes nodes(count);
  for (int i = 0; i < count; ++i) {
    nodes[i] = position(i);
  }
  return nodes;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(table_index)

BOOST_AUTO_TEST_CASE(a_guide_finds_the_rank_that_a_search_does) {
  for (const Nodes& nodes :
       {Nodes{5}, Nodes{-1, 1}, Nodes{1 / 365.0, 1 / 52.0, 1 / 12.0, 0.25, 1, 2, 10, 50},
        nodes_at(32, [](int i) { return i / 31.0; }),
        nodes_at(1000, [](int i) { return 1e9 + 0.1 * i; }),
        nodes_at(200, [](int i) { return 1e-5 * std::pow(1.15, i); }),
        nodes_at(41, [](int i) { return std::sinh((i - 20) / 5.0); })}) {
    const IndexedCurve curve(nodes);
    const auto& axis = curve.layout.axes[0];
    BOOST_TEST_REQUIRE((curve.searched == 0 && curve.layout.has_gpu_index));
    BOOST_TEST(axis.last_entry - axis.first_entry < 4096);
    Nodes points{-mp::infinity, mp::infinity, 0, -1e300, 1e300};
    for (const double node : nodes) {
      points.insert(points.end(),
                    {node, std::nextafter(node, -1e300), std::nextafter(node, 1e300), 1.01 * node});
    }
    for (const double point : points) {
      const double x = mp::detail::held_inside(axis, point);
      BOOST_TEST_REQUIRE(mp::detail::rank_inside<true>(curve.numbers.data(), axis, x).rank ==
                         std::ranges::upper_bound(nodes, x) - nodes.begin());
    }
  }
}

BOOST_AUTO_TEST_CASE(nodes_that_no_guide_can_part_are_searched) {
  const IndexedCurve curve({0, 0.5, 0.5 + 1e-12, 1});
  BOOST_TEST((curve.searched == 1 && !curve.layout.has_gpu_index));
  for (const auto& [x, rank] : {std::pair(0.0, 1), {0.5, 2}, {0.7, 3}, {1.0, 4}}) {
    BOOST_TEST(mp::detail::rank_inside<false>(curve.numbers.data(), curve.layout.axes[0], x).rank ==
               rank);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
