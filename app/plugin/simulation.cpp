#include "plugin/simulation.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "core/text.hpp"

namespace manypaths {

std::size_t Simulation::pieces_per_row() const {
  return divide_up(plugin.table().constants_bytes, sizeof(ConstantsPiece));
}

std::uint64_t Simulation::step_at(std::size_t time) const {
  return std::clamp((first_step / observe_every + time) * observe_every, first_step, last_step());
}

std::size_t Simulation::time_index(std::uint64_t step) const {
  return step <= first_step ? 0 : divide_up(step, observe_every) - first_step / observe_every;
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

std::vector<double> Simulation::packed_tables() const {
  std::vector<double> packed(tables.size());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const InputTable& table = tables[i];
    packed[i] = static_cast<double>(packed.size());
    packed.push_back(static_cast<double>(table.rows.size()));
    packed.push_back(static_cast<double>(table.columns.size()));
    for (const std::vector<double>* part : {&table.rows, &table.columns, &table.values}) {
      packed.insert(packed.end(), part->begin(), part->end());
    }
  }
  return packed;
}

}  // namespace manypaths
