// Turns the text of --bins and --tally-scale into meshes.
#include "methods/tallies/method.hpp"

#include <algorithm>
#include <cmath>
#include <manypaths/math/basic.hpp>

#include "core/errors.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

double parse_edge(std::string_view text, const std::string& what) {
  text = trim(text);
  return text == "inf" ? mp::infinity : text == "-inf" ? -mp::infinity : parse_real(text, what);
}

MeshAxis parse_axis(const std::string& full_name, const std::string& bins) {
  const std::string what = "--bins: an edge of " + printable(full_name);
  MeshAxis axis{full_name.substr(full_name.find('.') + 1), {}};
  if (const auto range = split(bins, ':'); range.size() == 3) {
    const double from = parse_real(trim(range[0]), what);
    const double to = parse_real(trim(range[1]), what);
    const std::uint64_t count =
        parse_count(trim(range[2]), "--bins: the count", 1, max_score_cells);
    for (std::uint64_t i = 0; i < count; ++i) {
      axis.edges.push_back(from +
                           (to - from) * static_cast<double>(i) / static_cast<double>(count));
    }
    axis.edges.push_back(to);
    axis.is_even = true;
  } else {
    for (const std::string_view edge : split(bins, ',')) {
      axis.edges.push_back(parse_edge(edge, what));
    }
  }
  if (axis.edges.size() < 2 || !strictly_rises(axis.edges)) {
    refuse("--bins: {} needs FROM:TO:COUNT with TO above FROM, or at least two edges that rise",
           printable(full_name));
  }
  return axis;
}

void apply_scale(const std::string& text, std::vector<Mesh>& meshes) {
  const auto [name, value] = split_assignment(text, "--tally-scale", "TALLY=WEIGHT");
  const auto mesh = std::ranges::find(meshes, name, &Mesh::name);
  if (mesh == meshes.end()) {
    refuse("--tally-scale: --bins gives no bins to a tally {}", quote(name));
  }
  const double scale = parse_real(value, "--tally-scale");
  if (!(scale >= 1e-250 && scale <= 1e250)) {
    refuse("--tally-scale is {}, but must lie between 1e-250 and 1e250", scale);
  }
  mesh->quantum = std::ldexp(Mesh().quantum, std::ilogb(scale));
}

}  // namespace

std::vector<Mesh> meshes_of(const Tallies& tallies) {
  std::vector<Mesh> meshes;
  for (const std::string& text : tallies.bins) {
    const auto [name, bins] = split_assignment(text, "--bins", "TALLY.AXIS=FROM:TO:COUNT");
    if (const std::string tally = name.substr(0, name.find('.'));
        meshes.empty() || meshes.back().name != tally) {
      meshes.push_back({.name = tally,
                        .title = "the tally " + tally,
                        .axes = {},
                        .first_sum = meshes.empty() ? 0 : meshes.back().end_sum()});
    }
    meshes.back().axes.push_back(parse_axis(name, bins));
  }
  for (const std::string& text : tallies.scales) {
    apply_scale(text, meshes);
  }
  return meshes;
}

}  // namespace manypaths
