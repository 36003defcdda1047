#include "methods/tallies/method.hpp"

#include <manypaths/kernels.h>
#include <ranges>
#include <set>

#include "core/text.hpp"
#include "plan/codecs.hpp"
#include "report/csv_writer.hpp"
#include "store/hdf5_reader.hpp"

namespace manypaths {
namespace {

// The bins of an axis that is summed over.
constexpr const char* one_bin = "-inf,inf";

// Returns the text of each axis's bins, under the key TALLY.AXIS. A tally of one axis may go by its
// own name.
std::map<std::string, std::string> given_bins(const Tallies& tallies, const Plan& plan) {
  std::vector<std::string> known;
  std::map<std::string, std::string> full_names;
  for (const mp_tally& tally : plan.model.plugin.tallies()) {
    for (const std::string& axis : axis_names(tally)) {
      known.push_back(fmt::format("{}.{}", tally.name, axis));
      full_names[known.back()] = known.back();
      full_names[tally.rank == 1 ? tally.name : known.back()] = known.back();
    }
  }
  std::map<std::string, std::string> given;
  for (const std::string& text : tallies.bins) {
    const auto [name, bins] = split_assignment(text, "--bins", "TALLY.AXIS=FROM:TO:COUNT");
    if (!full_names.contains(name)) {
      refuse("--bins: {} has no tally axis {}; {}", plan.model.plugin.name(), quote(name),
             suggest(name, known));
    }
    given[full_names.at(name)] = replace_all(bins, "\n", " ");
  }
  return given;
}

void check_meshes(const Plan& plan) {
  std::uint64_t cells = 0;
  for (const Mesh& mesh : plan.outputs.meshes) {
    cells += (mesh.cells() + MP_EXTRA_SUMS) * plan.scenarios();
  }
  if (cells > max_score_cells + MP_EXTRA_SUMS) {
    refuse("the tallies have {} over all scenarios, and the limit is {}; use fewer bins",
           counted(cells, "cell"), with_commas(max_score_cells));
  }
  Plan meshes_alone;
  meshes_alone.outputs.meshes = plan.outputs.meshes;
  std::set<std::string> names;
  for (const ArraySchema& array : schema_for(meshes_alone).arrays) {
    if (!names.insert(array.name).second) {
      refuse("two tallies would both have the dataset {}; rename one", array.name);
    }
  }
}

// The parts of a run compare their bins as text, in which 0.0 must be 0.
std::string without_zero_fractions(std::string_view bins) {
  std::vector<std::string> edges;
  for (const std::string_view edge : split(bins, ',')) {
    edges.emplace_back(edge.ends_with(".0") && edge.find_first_of("0123456789") < edge.size() - 1
                           ? edge.substr(0, edge.size() - 2)
                           : edge);
  }
  return join(edges, ",");
}

void set_meshes(Tallies& tallies, Outputs& outputs) {
  std::ranges::transform(tallies.bins, tallies.bins.begin(), without_zero_fractions);
  outputs.meshes = meshes_of(tallies);
  for (const Mesh& mesh : outputs.meshes) {
    outputs.score_ranges.push_back(
        {mesh.first_sum, mesh.cells(),
         fmt::format("the tally {0} would overflow: it takes weights below {1:.2g}, and sums below "
                     "{2:.2g}; give the size of its weights as --tally-scale {0}=WEIGHT",
                     mesh.name, 0x1p96 * mesh.quantum, 0x1p115 * mesh.quantum)});
  }
}

// Gives each mesh the slot of its tally. Returns false if the model lacks one of them.
bool find_slots(Plan& plan) {
  const std::span<const mp_tally> declared = plan.model.plugin.tallies();
  return std::ranges::all_of(plan.outputs.meshes, [&](Mesh& mesh) {
    mesh.slot = std::ranges::find(declared, mesh.name, &mp_tally::name) - declared.begin();
    return mesh.slot < declared.size() && declared[mesh.slot].rank == mesh.axes.size();
  });
}

// One line a cell. Each axis of any tally has two columns, which are empty for a tally without it.
void export_tallies(const Results& results, CsvWriter& csv) {
  std::vector<std::string> axes;
  std::vector<std::string> names{"tally"};
  for (const Mesh& mesh : results.plan.outputs.meshes) {
    for (const MeshAxis& axis : mesh.axes) {
      if (std::ranges::count(axes, axis.name) == 0) {
        axes.push_back(axis.name);
        names.insert(names.end(), {axis.name + "_low", axis.name + "_high"});
      }
    }
  }
  names.insert(names.end(), {"mean", "std_error", "hits"});
  csv.header(names);
  for (const Mesh& mesh : results.plan.outputs.meshes) {
    for (std::size_t i = 0; i < results.scenarios() * mesh.cells(); ++i) {
      std::vector<std::array<double, 2>> bounds(axes.size(), {NAN, NAN});
      std::size_t rest = i;
      for (const MeshAxis& axis : std::views::reverse(mesh.axes)) {
        const std::size_t bin = std::exchange(rest, rest / axis.bins()) % axis.bins();
        bounds[std::ranges::find(axes, axis.name) - axes.begin()] = {axis.edges[bin],
                                                                     axis.edges[bin + 1]};
      }
      csv.begin(rest);
      csv.cell(mesh.name);
      std::ranges::for_each(bounds, [&](const auto& pair) { csv.cell(pair); });
      for (const char* suffix : {"_mean", "_std_error", "_hits"}) {
        csv.cell(results.arrays.at("tally_" + mesh.name + suffix)[i]);
      }
      csv.end();
    }
  }
}

}  // namespace

void Tallies::add_traits(RunTraits& traits) const { traits.kernel_features |= MP_KERNEL_SCORES; }

std::vector<RunOption> Tallies::options() const {
  using namespace codec;
  using enum OptionTopic;
  using enum OptionRole;
  return {
      {"bins", "TALLY.AXIS=BINS",
       "score a tally over FROM:TO:COUNT or a list of edges; its other axes are summed over",
       statistics, results, texts(&Tallies::bins), "bins"},
      {"tally-scale", "TALLY=WEIGHT", "the size of its weights, if that is far from 1", statistics,
       results, texts(&Tallies::scales), "tally_scales"},
  };
}

void Tallies::complete(RunSpec& spec) {
  if (is_used()) {
    require_statistics(spec);
  }
}

void Tallies::resolve(const RunSpec& /*spec*/, Plan& plan) {
  const std::map<std::string, std::string> given = given_bins(*this, plan);
  bins.clear();
  for (const mp_tally& tally : plan.model.plugin.tallies()) {
    std::vector<std::string> texts;
    bool is_scored = false;
    for (const std::string& axis : axis_names(tally)) {
      const std::string name = fmt::format("{}.{}", tally.name, axis);
      is_scored |= given.contains(name);
      texts.push_back(name + "=" + (given.contains(name) ? given.at(name) : one_bin));
    }
    if (is_scored) {
      bins.insert(bins.end(), texts.begin(), texts.end());
    } else {
      plan.notes.note(
          "tally_off",
          fmt::format("the tally {0} is not scored; --bins {0}.{1}=FROM:TO:COUNT turns it on",
                      tally.name, axis_names(tally)[0]),
          {tally.name});
    }
  }
  set_meshes(*this, plan.outputs);
  if (is_used()) {
    find_slots(plan);
    check_meshes(plan);
  }
}

void Tallies::restore(const h5::Reader& reader, Plan& plan) {
  if (!find_slots(plan)) {
    reader.damaged("bins");
  }
}

std::vector<ExportedTable> Tallies::exports() const {
  return {{"tallies", "--bins", [](const Plan& plan) { return !plan.outputs.meshes.empty(); },
           export_tallies}};
}

void Tallies::read(const h5::Reader& /*reader*/, Plan& plan) { set_meshes(*this, plan.outputs); }

std::unique_ptr<Method> make_tallies(const Method* original) {
  return new_or_copy<Tallies>(original);
}

}  // namespace manypaths
