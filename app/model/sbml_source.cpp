#include "model/sbml_source.hpp"

#include "core/errors.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "model/catalog.hpp"

namespace manypaths {

bool is_sbml(const std::string& model) {
  const std::string name = lower_case(model);
  return name.ends_with(".xml") || name.ends_with(".sbml");
}

std::string translate_sbml(const std::string& file, Kinetics kinetics, const std::string& name) {
  Finished reader = execute({installation_folder() / "libexec/manypaths/sbml_reader", file,
                             kinetics_names[static_cast<int>(kinetics)], name});
  if (reader.status == 2) {
    refuse("{}: {}", printable(file), reader.err);
  }
  if (reader.status != 0) {
    fail("the reader of {} ended with status {}: {}", quote(file), reader.status,
         printable(trim(reader.err)));
  }
  return std::move(reader.out);
}

}  // namespace manypaths
