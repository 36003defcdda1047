#include "io/text_file.hpp"

#include <iconv.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

using namespace std::string_view_literals;

// Nothing if the bytes are not in that encoding.
std::optional<std::string> to_utf8(std::string bytes, const char* encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(opened) == -1) {
    return std::nullopt;
  }
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, iconv_close);
  std::string text(3 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  text.resize(text.size() - out_left);
  return in_left == 0 ? std::optional(text) : std::nullopt;
}

// By the byte-order mark, or by the zero byte beside a first ASCII letter.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) {
    return "UTF-32";
  }
  if (bytes.starts_with("\xff\xfe") || (bytes.size() >= 2 && bytes[1] == '\0')) {
    return "UTF-16LE";
  }
  return bytes.starts_with("\xfe\xff") || bytes.starts_with('\0') ? "UTF-16BE" : nullptr;
}

std::string with_plain_line_ends(std::string_view text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") {
      result += text[i] == '\r' ? '\n' : text[i];
    }
  }
  return result;
}

}  // namespace

std::string read_text_file(const std::filesystem::path& file, std::size_t most_bytes) {
  const std::optional<std::string> bytes = try_read_file(file, most_bytes);
  if (!bytes) {
    refuse("cannot read {}: {}", quote(file.string()),
           errno == EFBIG
               ? "it is larger than the limit of " + byte_size(static_cast<double>(most_bytes))
               : system_reason());
  }
  const char* wide = wide_encoding(*bytes);
  std::optional<std::string> text = to_utf8(*bytes, wide != nullptr ? wide : "UTF-8");
  if (!text && wide == nullptr) {
    text = to_utf8(*bytes, "WINDOWS-1252");
  }
  if (!text || text->find('\0') != std::string::npos) {
    refuse("{} is not a text file; save it as UTF-8", quote(file.string()));
  }
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return with_plain_line_ends(
      std::string_view(*text).substr(text->starts_with(mark) ? mark.size() : 0));
}

}  // namespace manypaths
