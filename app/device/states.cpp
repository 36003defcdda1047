#include "device/states.hpp"

#include <cmath>

#include "core/errors.hpp"

namespace manypaths {

void check_list_sizes(const Plugin& plugin, std::span<const std::uint8_t> status,
                      const std::function<std::vector<double>(std::size_t)>& row,
                      const std::function<std::string(std::size_t)>& place) {
  for (const ListSize& list : list_sizes(plugin.state())) {
    const std::vector<double> sizes = row(list.offset);
    const std::vector<double> keys =
        list.first_offset == list.offset ? sizes : row(list.first_offset);
    for (std::size_t i = 0; i < status.size(); ++i) {
      const double size = sizes[i];
      const bool is_possible =
          size >= 0 && size <= static_cast<double>(list.capacity) && size == std::floor(size);
      if (status[i] != MP_FAILED && !is_possible) {
        refuse("{}: {} is {}, but must be a whole number from 0 to {}", place(i), list.name, size,
               list.capacity);
      }
      if (status[i] != MP_FAILED && size != keys[i]) {
        refuse("{}: {} is {}, but a map has as many values as keys", place(i), list.name, size);
      }
    }
  }
}

}  // namespace manypaths
