#pragma once

#include <string>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "model/catalog.hpp"
#include "support/program.hpp"

namespace manypaths::test {

// The model that `manypaths new` writes, with one change.
inline std::string new_model(const std::string& from = "", const std::string& to = "") {
  const std::string source = read_file(installation_folder() / "share/manypaths/new_model.cpp");
  if (!contains(source, from)) {
    fail("the new model no longer contains {}", from);
  }
  return from.empty() ? source : replace_all(source, from, to);
}

}  // namespace manypaths::test
