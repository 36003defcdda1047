// sbml_reader FILE exact|ode NAME prints the source of an SBML model. With an empty NAME, the model
// is named by its id. A refusal goes to standard error, with the exit status 2.
//
// This is a separate program because libSBML takes 7 ms to load, changes the locale while it reads,
// and could clash with another copy loaded in the user's Python.
#include <cstdio>

#include "core/errors.hpp"
#include "sbml/source.hpp"

int main(int argc, char** argv) {
  using namespace manypaths;
  try {
    if (argc != 4) {
      refuse("usage: sbml_reader FILE exact|ode NAME");
    }
    sbml::Network network = sbml::read_network(argv[1], std::string_view(argv[2]) == "exact");
    if (network.is_exact) {
      sbml::check_exact_kinetics(network);
    }
    const std::string name = *argv[3] != '\0' ? argv[3] : network.id.empty() ? "sbml" : network.id;
    fmt::print("{}", sbml::write_source(std::move(network), name));
    return std::fflush(stdout) == 0 ? 0 : 1;
  } catch (const InputError& error) {
    std::fputs(error.what(), stderr);
    return 2;
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
