#include "device/packing.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "core/numbers.hpp"

namespace manypaths {
namespace {

double inverse_of_even_step(const std::vector<double>& nodes) {
  const double step = (nodes.back() - nodes[0]) / static_cast<double>(nodes.size() - 1);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (!(std::abs(nodes[0] + static_cast<double>(i) * step - nodes[i]) < step / 4)) {
      return 0;
    }
  }
  return std::isnormal(1 / step) ? 1 / step : 0;
}

// NumPy's linspace divides the range, and its arange takes the first gap.
double exact_spacing(const std::vector<double>& nodes) {
  const std::size_t cells = nodes.size() - 1;
  if (inverse_of_even_step(nodes) == 0) {
    return 0;
  }
  for (const double spacing :
       {(nodes.back() - nodes[0]) / static_cast<double>(cells), nodes[1] - nodes[0]}) {
    std::size_t i = 0;
    while (i < cells && nodes[i] == nodes[0] + static_cast<double>(i) * spacing) {
      ++i;
    }
    if (i == cells) {
      return spacing;
    }
  }
  return 0;
}

template <class Item>
const Item* placed_items(const std::vector<Item>& items, const Placer& place) {
  return items.empty() ? nullptr : static_cast<const Item*>(place(std::as_bytes(std::span(items))));
}

// A point that falls short of an edge by rounding, as a sum of steps may, belongs to the bin above.
// The last edge belongs to the last bin.
mp_mesh_axis pack_axis(const MeshAxis& axis, std::vector<std::vector<double>>& kept,
                       const Placer& place) {
  constexpr double slack = 1e-9;  // of a bin
  const auto count = static_cast<std::uint32_t>(axis.bins());
  const double range = axis.edges.back() - axis.edges[0];
  if (count == 1 && std::isinf(axis.edges[0]) && std::isinf(axis.edges[1])) {
    return {0, 0, nullptr, 1, 1};
  }
  if (axis.is_even) {
    return {axis.edges[0] - slack * range / count, count / range, nullptr, count,
            count + 2 * slack};
  }
  std::vector<double>& edges = kept.emplace_back(axis.edges);
  for (std::size_t i = 0; i <= count; ++i) {
    const double below = i > 0 ? axis.edges[i] - axis.edges[i - 1] : range;
    const double above = i < count ? axis.edges[i + 1] - axis.edges[i] : range;
    const double shift = slack * std::min({below, above, std::abs(edges[i])});
    edges[i] += !std::isfinite(shift) ? 0 : i < count ? -shift : shift;
  }
  return {0, mp::not_a_number(), placed_items(edges, place), count, 0};
}

}  // namespace

bool goes_as_grid(const Plugin& plugin, std::size_t slot, const InputTable& table) {
  return plugin.is_field(slot) || (table.size() > max_indexed_values && !table.is_copied());
}

PackedTables pack_tables(const Plugin& plugin, const std::vector<NamedTable>& tables,
                         const mp_job* gpu_job) {
  std::vector<double> packed(tables.size());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const InputTable& table = tables[i].table;
    packed[i] = static_cast<double>(packed.size());
    if (goes_as_grid(plugin, i, table)) {
      packed.insert(packed.end(), {1, 1, 0, 0, 0});
      continue;
    }
    if (packed.size() + table.size() > 1 << 27) {
      refuse("the table {} takes the copied tables past 2^27 values; give it as a binary file",
             tables[i].name);
    }
    const std::vector<double>& rows = table.axes[0].nodes;
    const std::vector<double> columns =
        table.axes.size() > 1 ? table.axes[1].nodes : std::vector{0.0};
    const std::vector<double> values = table.in_order();
    packed.push_back(static_cast<double>(rows.size()));
    packed.push_back(static_cast<double>(columns.size()));
    for (const std::vector<double>* part : {&rows, &columns, &values}) {
      packed.insert(packed.end(), part->begin(), part->end());
    }
  }
  // The index starts at a multiple of 16 bytes.
  packed.resize(divide_up(packed.size(), 2) * 2);
  PackedTables result{{}, packed.size(), {}};
  if (const auto* index = plugin.extension<mp_table_index>(MP_EXTENSION_TABLE_INDEX)) {
    std::uint64_t searched = 0;
    packed.resize(result.plain_count +
                  index->build(packed.data(), result.plain_count, gpu_job, nullptr, &searched));
    index->build(packed.data(), result.plain_count, gpu_job, &packed[result.plain_count],
                 &searched);
    for (std::size_t i = 0; i < tables.size(); ++i) {
      if ((searched >> std::min<std::size_t>(i, 63) & 1) != 0) {
        result.searched.push_back(tables[i].name);
      }
    }
  }
  result.numbers = std::move(packed);
  return result;
}

std::vector<mp_grid> pack_grids(const Plugin& plugin, const std::vector<NamedTable>& tables,
                                const Placer& place) {
  std::vector<mp_grid> grids;
  std::map<const void*, const void*> places;  // the tables of an array may share their values
  std::map<std::vector<double>, const double*> node_places;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const InputTable& table = tables[i].table;
    if (!goes_as_grid(plugin, i, table)) {
      continue;
    }
    grids.resize(tables.size());
    const void*& values = places[table.values.data()];
    values = values != nullptr ? values : place(table.values.bytes());
    grids[i].values = static_cast<const char*>(values) + table.origin * table.values.value_bytes();
    grids[i].is_float = table.values.is_float() ? 1 : 0;
    grids[i].likely = std::max(table.least, std::min(1.0, table.most));
    for (std::size_t axis = 0; axis < table.axes.size(); ++axis) {
      const auto& [nodes, stride, period] = table.axes[axis];
      const double*& placed = node_places[nodes];
      placed = placed != nullptr ? placed : placed_items(nodes, place);
      grids[i].axes[axis] = {placed,        std::ssize(nodes),    stride,
                             nodes.front(), nodes.back(),         inverse_of_even_step(nodes),
                             period,        exact_spacing(nodes), nullptr};
    }
  }
  return grids;
}

PackedCalendar::PackedCalendar(const PathProgram& program)
    : constant_sets(program.constant_sets()) {
  const Calendar& calendar = program.grid.calendar;
  std::vector<Calendar::Segment> own = calendar.empty()
                                           ? std::vector{Calendar::Segment{0, 0, program.grid.dt}}
                                           : calendar.segments();
  // An event at the start ends a segment of no steps, which is the one that init sees.
  if (std::ranges::any_of(calendar.events(),
                          [&](const auto& event) { return event.second[0] == own[0].start; })) {
    own.insert(own.begin(), calendar.segments()[0]);
  }
  const std::vector<double> no_times;
  for (std::size_t i = 0; i < own.size(); ++i) {
    const auto& [first_step, start, dt] = own[i];
    const bool is_last = i + 1 == own.size();
    const std::size_t set = constant_sets > 1 ? calendar.constant_set_of(dt) : 0;
    mp_segment segment{
        .start = start,
        .end = is_last ? start : own[i + 1].start,
        .dt = dt,
        .sqrt_dt = std::sqrt(dt),
        .first_step = static_cast<std::uint32_t>(first_step),
        .end_step = is_last ? ~0U : static_cast<std::uint32_t>(own[i + 1].first_step),
        .constant_set = static_cast<std::uint32_t>(set),
        .events = 0};
    std::uint32_t bit = 1;
    for (const mp_event& event : program.plugin.events()) {
      const auto found = calendar.events().find(event.name);
      const std::vector<double>& times =
          found != calendar.events().end() ? found->second : no_times;
      const auto [next, later] = std::ranges::equal_range(times, segment.end);
      event_counts.push_back((is_last ? later : next) - times.begin());
      segment.events |= next != later && !is_last ? bit : 0;
      bit <<= 1;
    }
    segments.push_back(segment);
  }
}

mp_calendar PackedCalendar::placed(const Placer& place) const {
  return {placed_items(segments, place), segments.size(), constant_sets,
          placed_items(event_counts, place), nullptr};
}

std::vector<mp_mesh> pack_meshes(const PathProgram& program,
                                 std::vector<std::vector<double>>& edges, const Placer& place) {
  std::vector<mp_mesh> meshes(program.plugin.tallies().size());
  for (const Mesh& mesh : program.meshes) {
    mp_mesh& packed = meshes[mesh.slot];
    std::ranges::transform(mesh.axes, packed.axes,
                           [&](const MeshAxis& axis) { return pack_axis(axis, edges, place); });
    packed.units_per_weight = 1 / mesh.quantum;
    packed.first_sum = static_cast<std::uint32_t>(mesh.first_sum);
    packed.cells = static_cast<std::uint32_t>(mesh.cells());
  }
  return meshes;
}

}  // namespace manypaths
