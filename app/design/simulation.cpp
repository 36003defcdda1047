#include "design/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <manypaths/random/counters.hpp>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"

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

Simulation::Simulation(Plugin model) : plugin(std::move(model)), declared_state(plugin.state()) {
  precision = plugin.is_single() ? Precision::float32 : Precision::float64;
  can_stop = plugin.can_stop();
  is_random = plugin.table().normals_per_step + plugin.table().uniforms_per_step > 0 ||
              plugin.draws_on_demand();
  std::ranges::transform(all_elements(plugin.state()), std::back_inserter(state_names),
                         &Element::name);
}

StateBlock Simulation::in_own_layout(const StateBlock& saved) const {
  const std::size_t length = saved.status.size() * plugin.doubles_per_number();
  const bool has_all = saved.numbers.size() == total_capacity(declared_state) * length;
  StateBlock own{std::vector<double>(total_capacity(plugin.state()) * length), saved.status,
                 saved.steps_taken};
  std::size_t used = 0;
  for (std::size_t i = 0; i < declared_state.size(); ++i) {
    const std::vector<std::size_t> from = offsets_in_use(declared_state[i], parameters.lengths);
    const std::vector<std::size_t> to = offsets_in_use(plugin.state()[i], parameters.lengths);
    for (std::size_t k = 0; k < to.size(); ++k, ++used) {
      if (const std::size_t first = (has_all ? from[k] : used) * length;
          first + length <= saved.numbers.size()) {
        std::copy_n(&saved.numbers[first], length, &own.numbers[to[k] * length]);
      }
    }
  }
  if (!has_all && saved.numbers.size() != used * length) {
    refuse("the checkpoint is damaged: its states do not fit the model {}", plugin.name());
  }
  return own;
}

std::size_t Simulation::constant_sets() const {
  return calendar.empty() || plugin.calendar().takes_dt == 0 ? 1 : calendar.step_sizes().size();
}

std::size_t Simulation::pieces_per_row() const {
  return constant_sets() * divide_up(plugin.table().constants_bytes, sizeof(ConstantsPiece));
}

std::uint64_t Simulation::most_steps() const {
  const mp_plugin& table = plugin.table();
  // cuRAND takes two words a normal.
  const std::uint64_t words =
      std::max({table.normals_per_step * (generator == Generator::curand ? 2 : 1),
                table.uniforms_per_step, 1U});
  return std::min<std::uint64_t>(MP_MAX_STEPS, mp::declared_draw_limit / words) >> halvings();
}

std::string Simulation::exemption() const {
  if (generator == Generator::curand) {
    return "--generator curand";
  }
  if (plugin.is_fused()) {
    return "a fused build";
  }
  return plugin.libm_calls().empty() ? ""
                                     : "a model that calls libm's " + join(plugin.libm_calls());
}

}  // namespace manypaths
