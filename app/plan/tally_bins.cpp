#include "plan/tally_bins.hpp"

#include <algorithm>
#include <set>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "stats/results.hpp"

namespace manypaths {
namespace {

// By TALLY.AXIS. A tally of one axis may go by its own name.
std::map<std::string, std::string> given_bins(const Simulation& simulation) {
  std::vector<std::string> known;
  std::map<std::string, std::string> full_names;
  for (const mp_tally& tally : simulation.plugin.tallies()) {
    for (const std::string& axis : axis_names(tally)) {
      known.push_back(fmt::format("{}.{}", tally.name, axis));
      full_names[known.back()] = known.back();
      full_names[tally.rank == 1 ? tally.name : known.back()] = known.back();
    }
  }
  std::map<std::string, std::string> given;
  for (const std::string& text : simulation.bins) {
    const auto [name, bins] = split_assignment(text, "--bins", "TALLY.AXIS=FROM:TO:COUNT");
    if (!full_names.contains(name)) {
      refuse("--bins: {} has no tally axis {}; {}", simulation.plugin.name(), quote(name),
             suggest(name, known));
    }
    given[full_names.at(name)] = replace_all(bins, "\n", " ");
  }
  return given;
}

void check_meshes(const Simulation& simulation) {
  std::uint64_t cells = 0;
  for (const Mesh& mesh : simulation.tallies) {
    cells += (mesh.cells() + MP_EXTRA_SUMS) * simulation.scenarios.rows;
  }
  if (cells > most_tally_cells + MP_EXTRA_SUMS) {
    refuse("the tallies have {} over all scenarios, and the limit is {}; use fewer bins",
           counted(cells, "cell"), with_commas(most_tally_cells));
  }
  Design design;
  design.tallies = simulation.tallies;
  std::set<std::string> names;
  for (const ArraySchema& array : schema_for(design).arrays) {
    if (!names.insert(array.name).second) {
      refuse("two tallies would both have the dataset {}; rename one", array.name);
    }
  }
}

}  // namespace

void choose_meshes(Simulation& simulation) {
  const std::map<std::string, std::string> given = given_bins(simulation);
  simulation.bins.clear();
  for (const mp_tally& tally : simulation.plugin.tallies()) {
    std::vector<std::string> texts;
    bool is_scored = false;
    for (const std::string& axis : axis_names(tally)) {
      const std::string name = fmt::format("{}.{}", tally.name, axis);
      is_scored |= given.contains(name);
      texts.push_back(name + "=" + (given.contains(name) ? given.at(name) : one_bin));
    }
    if (is_scored) {
      simulation.bins.insert(simulation.bins.end(), texts.begin(), texts.end());
    } else {
      simulation.notes.note(
          "tally_off",
          fmt::format("the tally {0} is not scored; --bins {0}.{1}=FROM:TO:COUNT turns it on",
                      tally.name, axis_names(tally)[0]),
          {tally.name});
    }
  }
  simulation.tallies = meshes_of(simulation);
  if (!simulation.tallies.empty()) {
    check_meshes(simulation);
  }
}

}  // namespace manypaths
