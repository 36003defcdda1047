// The one decoder of gridded data: a variable and its coordinates, as a table of the model's.
#pragma once

#include "core/diagnostic.hpp"
#include "core/times.hpp"
#include "input/stored_variable.hpp"
#include "model/plugin.hpp"

namespace manypaths {

// What a model declares of a table. Units are empty where it declares none.
struct TableRequest {
  struct Axis {
    std::string name;
    std::string units;
    bool is_cyclic = false;  // with a period that the model gives
  };

  std::string name;
  std::string units;
  std::vector<Axis> axes;

  [[nodiscard]] std::vector<std::string> axis_names() const;
};

TableRequest request_for(const Plugin& plugin, std::size_t slot);

// `chosen` is empty, or the user's name of each axis's coordinate. The table is still to be
// surveyed.
InputTable decode_table(const VariableSet& set, const StoredVariable& variable,
                        const std::vector<std::string>& chosen, const TableRequest& request,
                        const TimeScale& scale, Diagnostics& notes);

// Converts a table from a CSV file whose headers state units, as "u (cm/s)" does. They are those of
// each axis and then of the values; there may be none. A time axis has been converted already.
void convert_by_headers(InputTable& table, const std::vector<std::string>& headers,
                        const TableRequest& request, Diagnostics& notes);

// Refuses dates and durations, which stand for no fixed numbers.
void require_plain_numbers(const StoredVariable& variable, const std::string& what);

// Refuses nodes that are not finite, or that neither rise nor fall throughout.
void check_nodes(const std::vector<double>& nodes, const std::string& axis,
                 const std::string& what);

}  // namespace manypaths
