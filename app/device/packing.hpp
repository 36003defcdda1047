// A program's tables, calendar and meshes, as abi.h lays them out.
#pragma once

#include "device/path_program.hpp"

namespace manypaths {

// A curve or surface is quickest with its index, but that is several times its size.
inline constexpr std::uint64_t max_indexed_values = 1 << 22;

// Whether jobs read the table as an mp_grid, with no index.
bool goes_as_grid(const Plugin& plugin, std::size_t slot, const InputTable& table);

// The tables, followed by the plugin's index of them, if it makes one. A table that goes as a grid
// has a placeholder here.
struct PackedTables {
  std::vector<double> numbers;
  std::size_t plain_count = 0;        // without the index
  std::vector<std::string> searched;  // the tables that need a bisection even so

  [[nodiscard]] const double* index() const {
    return numbers.size() > plain_count ? &numbers[plain_count] : nullptr;
  }
};

PackedTables pack_tables(const Plugin& plugin, const std::vector<NamedTable>& tables,
                         const mp_job* gpu_job = nullptr);

// Gives the address at which jobs can read some data, which it may leave where it is.
using Placer = std::function<const void*(std::span<const std::byte>)>;

inline const void* leave_in_place(std::span<const std::byte> data) { return data.data(); }

// One for each table, or none if no table goes as a grid.
std::vector<mp_grid> pack_grids(const Plugin& plugin, const std::vector<NamedTable>& tables,
                                const Placer& place = leave_in_place);

// Even steps are one segment.
struct PackedCalendar {
  explicit PackedCalendar(const PathProgram& program);
  [[nodiscard]] mp_calendar placed(const Placer& place = leave_in_place) const;

  std::vector<mp_segment> segments;
  std::vector<std::uint32_t> event_counts;
  std::uint64_t constant_sets;
};

// One for each of the model's tallies. `edges` gains those that the meshes point to.
std::vector<mp_mesh> pack_meshes(const PathProgram& program,
                                 std::vector<std::vector<double>>& edges, const Placer& place);

}  // namespace manypaths
