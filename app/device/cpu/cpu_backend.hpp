#pragma once

#include <memory>

#include "device/backend.hpp"

namespace manypaths {

std::unique_ptr<Backend> make_cpu_backend(const Workload& work, const Resources& resources);

}  // namespace manypaths
