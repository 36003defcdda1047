#include "input/text_file.hpp"

#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <array>
#include <optional>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

using namespace std::string_view_literals;

// Files that users are likely to give in place of a CSV, by their first bytes.
constexpr std::array<std::pair<std::string_view, const char*>, 12> other_formats{
    {{"\x89HDF"sv, "an HDF5 or NetCDF-4 file"},
     {"CDF\x01"sv, "a NetCDF file"},
     {"CDF\x02"sv, "a NetCDF file"},
     {"\x93NUMPY"sv, "a NumPy .npy file"},
     {"PK\x03\x04"sv, "a zip archive, such as an Excel .xlsx workbook or a NumPy .npz"},
     {"\xd0\xcf\x11\xe0"sv, "an Excel .xls workbook"},
     {"PAR1\x15"sv, "a Parquet file"},
     {"\x1f\x8b"sv, "a gzip archive"},
     {"BZh91AY"sv, "a bzip2 archive"},
     {"\3757zXZ"sv, "an xz archive"},
     {"\x80\x04\x95"sv, "a Python pickle"},
     {"\x80\x05\x95"sv, "a Python pickle"}}};

}  // namespace

std::string read_text_file(const std::filesystem::path& file, std::size_t max_bytes) {
  const std::optional<std::string> bytes = try_read_file(file, max_bytes);
  if (!bytes) {
    refuse("cannot read {}: {}", quote(file.string()),
           errno == EFBIG
               ? "it is larger than the limit of " + byte_size(static_cast<double>(max_bytes))
               : system_reason());
  }
  for (const auto& [signature, format] : other_formats) {
    if (bytes->starts_with(signature)) {
      refuse("{} is not a text file, but {}; save its contents as text", quote(file.string()),
             format);
    }
  }
  // Without a byte-order mark the name is null, which ICU takes for UTF-8.
  UErrorCode status = U_ZERO_ERROR;
  const auto size = static_cast<int>(bytes->size());
  const icu::UnicodeString decoded(
      bytes->data(), size, ucnv_detectUnicodeSignature(bytes->data(), size, nullptr, &status));
  if (decoded.indexOf(u'\0') >= 0) {
    refuse("{} is not a text file; save it as UTF-8", quote(file.string()));
  }
  std::string text;
  decoded.tempSubString(decoded[0] == u'\ufeff' ? 1 : 0).toUTF8String(text);
  return replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
}

}  // namespace manypaths
