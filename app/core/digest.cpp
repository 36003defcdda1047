#include "core/digest.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>

#include "core/errors.hpp"

namespace manypaths {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data()) ==
      nullptr) {
    fail("OpenSSL could not compute a SHA-256 hash");
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace manypaths
