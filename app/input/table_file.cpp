#include "input/table_file.hpp"

#include <utility>
#include "input/binary_array.hpp"

namespace manypaths {

TableSource::TableSource(const std::string& text) : file(text) {
  std::error_code absent;
  const std::size_t colon = text.rfind(':');
  if (colon != std::string::npos && !std::filesystem::exists(file, absent)) {
    file = text.substr(0, colon);
    for (const std::string_view column : split(std::string_view(text).substr(colon + 1), ',')) {
      columns.emplace_back(trim(column));
    }
  }
}

InputTable read_table_file(const TableSource& source, const TableRequest& request,
                           const TimeScale& scale, Diagnostics& notes) {
  const FileKind kind = kind_of(source.file);
  if (kind == FileKind::text) {
    TableRoles roles = request.axis_names();
    roles.push_back(request.name);
    std::vector<std::string> headers;
    InputTable table = read_csv_table(source, roles, scale, notes, &headers);
    convert_by_headers(table, headers, request, notes);
    return table;
  }
  InputTable table = read_binary_table(source.file, source.columns, request, scale, notes);
  table.source = std::filesystem::absolute(source.file).lexically_normal();
  const char* separator = ":";
  for (const std::string& name : source.columns) {
    table.source += std::exchange(separator, ",");
    table.source +=
        kind == FileKind::npy ? std::filesystem::absolute(name).lexically_normal().string() : name;
  }
  return table;
}

}  // namespace manypaths
