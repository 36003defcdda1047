// Reading what the compilers write.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace manypaths {

// The files after the colon of a make rule.
std::vector<std::filesystem::path> read_dependencies(const std::string& rule);

// The first error, as one line. One of the SDK's own checks loses its place in the SDK.
std::string first_error(const std::string& messages);

// Less the vectoriser's remarks.
std::string without_remarks(const std::string& messages);

// The first warning that the model reads what is unset or out of range; empty if there is none.
std::string first_grave_warning(const std::string& messages);

struct KernelResources {
  int registers;
  int local_bytes;
  int spilled_bytes;
};

// This needs BuildOptions::reports. Of the kernel with the least local memory, since the others run
// only if they need little more.
std::optional<KernelResources> kernel_resources(const std::string& messages);

}  // namespace manypaths
