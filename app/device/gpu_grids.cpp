#include "device/gpu_grids.hpp"

#include <array>
#include <limits>
#include <map>

namespace manypaths {
namespace {

// With its cells' corners side by side, a look-up takes a half or a quarter of the loads. The
// fields of a run get that for up to this many values, whose corners a GPU's second cache can
// nearly hold.
constexpr std::size_t max_cornered_values = 1 << 22;

std::vector<double> cells_of(const std::vector<double>& nodes) {
  std::vector<double> cells = nodes;
  cells.push_back(nodes.back());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const double gap = cells[i + 1] - cells[i];
    const bool is_ordinary = gap >= 0x1p-255 && gap <= 0x1p255;
    cells.push_back(is_ordinary ? 1 / gap : std::numeric_limits<double>::quiet_NaN());
  }
  return cells;
}

// For the values from `at`, along the axes from this one on. `step` leads to the next node of the
// axis before.
template <class Number, std::size_t Count>
void fill_corners(const InputTable& table, const Number* values, std::array<Number, Count>* corners,
                  std::size_t axis = 0, std::int64_t at = 0, std::int64_t step = 0) {
  const std::int64_t stride = table.axes[axis].stride;
  for (std::size_t left = table.axes[axis].nodes.size(); left > 0; --left, at += stride) {
    const std::int64_t own_step = left > 1 ? stride : 0;
    if (axis + 1 < table.axes.size()) {
      fill_corners(table, values, corners, axis + 1, at, own_step);
      continue;
    }
    for (std::size_t i = 0; i < Count; ++i) {
      corners[at][i] = values[at + (i % 2 == 1 ? own_step : 0) + (i >= 2 ? step : 0)];
    }
  }
}

const void* place_corners(const InputTable& table, const Placer& place) {
  const void* first = nullptr;
  table.values.visit([&]<class Number>(std::span<Number> values) {
    using Corners = std::array<Number, 16 / sizeof(Number)>;
    std::vector<Corners> corners(values.size());
    fill_corners(table, values.data() + table.origin, corners.data() + table.origin);
    first = static_cast<const Corners*>(place(std::as_bytes(std::span(corners)))) + table.origin;
  });
  return first;
}

}  // namespace

void add_kernel_parts(std::vector<mp_grid>& grids, const PathProgram& program,
                      const Placer& place) {
  using Form = std::vector<std::tuple<const double*, std::int64_t, double>>;
  std::map<Form, std::uint32_t> forms;
  std::map<const double*, const double*> cells;  // by nodes
  std::size_t cornered_values = 0;
  for (std::size_t slot = 0; slot < grids.size(); ++slot) {
    const InputTable& table = program.tables[slot].table;
    if (!program.plugin.is_field(slot) ||
        table.values.size() > std::numeric_limits<std::int32_t>::max()) {
      continue;
    }
    mp_grid& grid = grids[slot];
    Form form;
    for (std::size_t i = 0; i < table.axes.size(); ++i) {
      mp_grid_axis& axis = grid.axes[i];
      const double*& placed = cells[axis.nodes];
      if (placed == nullptr) {
        const std::vector<double> own = cells_of(table.axes[i].nodes);
        placed = static_cast<const double*>(place(std::as_bytes(std::span(own))));
      }
      axis.cells = placed;
      form.emplace_back(axis.nodes, axis.stride, axis.period);
    }
    grid.form = forms.try_emplace(form, forms.size() + 1).first->second;
    if (cornered_values + table.values.size() <= max_cornered_values) {
      cornered_values += table.values.size();
      grid.corners = place_corners(table, place);
    }
  }
}

}  // namespace manypaths
