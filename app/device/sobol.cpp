#include "device/sobol.hpp"

#include <boost/random/sobol.hpp>

#include <bit>

namespace manypaths {

// Bratley and Fox's recurrence, mirrored. The first dimension is van der Corput's.
std::vector<std::uint32_t> sobol_directions(std::uint32_t dimensions) {
  using Table = boost::random::default_sobol_table;
  static_assert(Table::max_dimension >= sobol_dimensions);
  std::vector<std::uint32_t> directions(std::size_t{dimensions} * sobol_bits);
  for (std::uint32_t dimension = 0; dimension < dimensions; ++dimension) {
    std::uint32_t* own = &directions[std::size_t{dimension} * sobol_bits];
    const std::uint32_t polynomial = dimension == 0 ? 0 : Table::polynomial(dimension - 1);
    const int degree =
        dimension == 0 ? sobol_bits : static_cast<int>(std::bit_width(polynomial)) - 1;
    for (int bit = 0; bit < degree; ++bit) {
      const std::uint32_t initial = dimension == 0 ? 1 : Table::minit(dimension - 1, bit);
      own[bit] = reverse_bits(initial << (sobol_bits - 1 - bit));
    }
    for (int bit = degree; bit < sobol_bits; ++bit) {
      own[bit] = own[bit - degree] << degree;
      for (int back = 1; back <= degree; ++back) {
        own[bit] ^= (polynomial >> (degree - back) & 1) != 0 ? own[bit - back] : 0;
      }
    }
  }
  return directions;
}

}  // namespace manypaths
