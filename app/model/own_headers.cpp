#include "model/own_headers.hpp"

#include <fmt/format.h>

#include <set>

#include "core/files.hpp"
#include "model/catalog.hpp"
#include "model/compiler_reports.hpp"

namespace manypaths {
namespace {

namespace fs = std::filesystem;

// Empty unless the file lies under the folder.
fs::path name_under(const fs::path& folder, const fs::path& file) {
  const fs::path name = file.lexically_relative(folder);
  return name.string().starts_with("../") ? fs::path() : name;
}

}  // namespace

std::string embed_headers(const fs::path& source, const std::string& rule) {
  const fs::path sdk = fs::weakly_canonical(installation_folder() / "include/manypaths");
  std::set<fs::path> seen{fs::weakly_canonical(source)};
  std::string bytes;
  for (const fs::path& header : read_dependencies(rule)) {
    const fs::path real = fs::weakly_canonical(header);
    if (name_under(sdk, real).empty() && seen.insert(real).second) {
      const fs::path name = name_under(source.parent_path(), header);
      bytes += (name.empty() ? header.filename() : name).string() + '\0' + read_file(header) + '\0';
    }
  }
  std::string literal;
  for (const unsigned char byte : bytes) {
    literal += fmt::format("\\x{:02x}", byte);
  }
  return fmt::format(
      "#include <manypaths/extensions.h>\n"
      "static const char bytes[] = \"{}\";\n"
      "const mp_headers mp_model_headers = {{bytes, sizeof bytes - 1}};\n",
      literal);
}

}  // namespace manypaths
