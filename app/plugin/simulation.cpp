#include "plugin/simulation.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "core/text.hpp"

namespace manypaths {

Simulation::Simulation(Plugin model) : plugin(std::move(model)) {
  precision = plugin.is_single() ? Precision::float32 : Precision::float64;
  can_stop = plugin.can_stop();
  is_random = plugin.table().normals_per_step + plugin.table().uniforms_per_step > 0 ||
              plugin.draws_on_demand();
  std::ranges::transform(all_elements(plugin.state()), std::back_inserter(state_names),
                         &Element::name);
}

std::size_t Simulation::pieces_per_row() const {
  return divide_up(plugin.table().constants_bytes, sizeof(ConstantsPiece));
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

PackedTables Simulation::packed_tables() const {
  std::vector<double> packed(tables.size());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const InputTable& table = tables[i].table;
    packed[i] = static_cast<double>(packed.size());
    packed.push_back(static_cast<double>(table.rows.size()));
    packed.push_back(static_cast<double>(table.columns.size()));
    for (const std::vector<double>* part : {&table.rows, &table.columns, &table.values}) {
      packed.insert(packed.end(), part->begin(), part->end());
    }
  }
  // The index starts at a multiple of 16 bytes.
  packed.resize(divide_up(packed.size(), 2) * 2);
  PackedTables result{{}, packed.size(), {}};
  if (const auto* index = plugin.extension<mp_table_index>(MP_EXTENSION_TABLE_INDEX)) {
    std::uint64_t searched = 0;
    packed.resize(result.plain_count +
                  index->build(packed.data(), result.plain_count, nullptr, &searched));
    index->build(packed.data(), result.plain_count, &packed[result.plain_count], &searched);
    for (std::size_t i = 0; i < tables.size(); ++i) {
      if ((searched >> std::min<std::size_t>(i, 63) & 1) != 0) {
        result.searched.push_back(tables[i].name);
      }
    }
  }
  result.numbers = std::move(packed);
  return result;
}

}  // namespace manypaths
