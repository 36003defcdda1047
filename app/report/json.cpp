#include "report/json.hpp"

namespace manypaths {

std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Json nested(std::span<const double> values, std::span<const std::size_t> shape) {
  if (shape.empty()) {
    return values[0];
  }
  Json list = Json::array();
  const std::size_t size = values.size() / shape[0];
  for (std::size_t i = 0; i < shape[0]; ++i) {
    list.push_back(nested(values.subspan(i * size, size), shape.subspan(1)));
  }
  return list;
}

}  // namespace manypaths
