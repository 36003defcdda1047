#include "cli/json.hpp"

namespace manypaths {

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json parameter_json(const Field& field, const Parameters& parameters) {
  const std::vector<double> values = parameters.of(field);
  if (field.rank < 2) {
    return field.rank == 0 ? Json(values[0]) : Json(values);
  }
  const auto columns = static_cast<std::ptrdiff_t>(field.shape(parameters.lengths)[1]);
  Json rows = Json::array();
  for (auto row = values.begin(); row != values.end(); row += columns) {
    rows.push_back(std::vector<double>(row, row + columns));
  }
  return rows;
}

}  // namespace manypaths
