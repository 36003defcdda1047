#include "store/merge.hpp"

#include <map>

#include <set>
#include "core/errors.hpp"
#include "core/text.hpp"
#include "stats/failures.hpp"
#include "stats/series_layout.hpp"
#include "store/checkpoint.hpp"
#include "store/identity.hpp"
#include "store/record_tables.hpp"
#include "store/stored_settings.hpp"

namespace manypaths {
namespace {

// Returns how the two differ, or an empty string if they are shards of one run.
std::string mismatch_between(const Results& shard, const Results& other) {
  const auto backend = [](const Results& results) {
    return Identity{
        {"the back end", results.texts.at("same_bits") == "on" ? "" : results.texts.at("backend")}};
  };
  const std::string mismatch = first_mismatch(shard, other);
  return mismatch.empty() ? first_mismatch(backend(shard), backend(other)) : mismatch;
}

// Where shards come from two versions, the later describes the merged file.
bool is_later(const Results& shard, const Results& other) {
  return (shard.headers && !other.headers) || vouches_for(shard, other);
}

void require_all(const std::map<std::uint64_t, std::string>& given, std::uint64_t shards) {
  constexpr std::size_t max_named = 20;
  std::vector<std::string> missing;
  for (std::uint64_t shard = 0; shard < shards && missing.size() < max_named; ++shard) {
    if (!given.contains(shard)) {
      missing.push_back(fmt::format("{}/{}", shard, shards));
    }
  }
  if (const std::uint64_t count = shards - given.size(); count > 0) {
    refuse("{} missing: {}{}", count == 1 ? "a shard is" : counted(count, "shard") + " are",
           join(missing), count > max_named ? ", ..." : "");
  }
}

// Takes out the sums that `plainer` lacks, for totals that are to join some of an earlier release.
void drop_added_sums(const Plan& plan, const Plan& plainer, Totals& totals,
                     std::vector<HistogramGrid>& grids) {
  const SeriesLayout without(plainer);
  const std::vector<bool> is_kept = SeriesLayout(plan).shared_with(without);
  for (Subtree& subtree : totals.subtrees) {
    std::vector<Moments> kept;
    for (std::size_t i = 0; i < subtree.moments.size(); ++i) {
      if (is_kept[i]) {
        kept.push_back(subtree.moments[i]);
      }
    }
    subtree.moments = std::move(kept);
  }
  for (HistogramGrid& grid : grids) {
    grid.quantiles.resize(without.pilot_probabilities().size());
  }
}

}  // namespace

Results merge_shards(const std::vector<std::string>& files, const ResultOpener& open,
                     OutputFile& output, const std::string& command_line, const Events& events,
                     const std::stop_token& stop) {
  Results results = open(files[0]).results();
  std::string described_by = files[0];
  Diagnostics notes;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::string>
      reasons;  // by position and scenario
  std::map<std::uint64_t, std::string> given;
  Progress sum;
  // The whole run gets only those of these sums that every shard has.
  std::set<std::string> lacking;
  for (const std::string& name : files) {
    for (const StoredResult shard = open(name); const Fact& fact : facts_of(shard.results().plan)) {
      if (fact.role == Fact::Role::optional_sums && !*std::get<bool*>(fact.member)) {
        lacking.insert(fact.attribute);
      }
    }
  }
  const auto with_common_sums = [&](Plan plan) {
    for (const Fact& fact : facts_of(plan)) {
      if (lacking.contains(fact.attribute)) {
        *std::get<bool*>(fact.member) = false;
      }
    }
    return plan;
  };
  for (const std::string& name : files) {
    const StoredResult shard = open(name);
    const Plan& plan = shard.results().plan;
    shard.require_whole();
    if (plan.sampling.shards == 1 && files.size() > 1) {
      refuse("{} is a whole run, not a shard; shards come from run --shard K/N", quote(name));
    }
    if (const std::string mismatch = mismatch_between(shard.results(), results);
        !mismatch.empty()) {
      refuse("{} is of another run than {}: {}", quote(name), quote(described_by), mismatch);
    }
    if (is_later(shard.results(), results)) {
      results = shard.results();
      described_by = name;
    }
    warn_of_unknown_headers(shard.results(), notes);
    if (const auto [earlier, is_new] = given.emplace(plan.sampling.shard, name); !is_new) {
      refuse("shard {}/{} is repeated: {} and {}", plan.sampling.shard, plan.sampling.shards,
             quote(earlier->second), quote(name));
    }
    if (std::error_code absent; std::filesystem::equivalent(name, output.name(), absent)) {
      refuse("{} is one of the shards; choose another name", quote(output.name().string()));
    }
    Progress part = read_conclusion(shard);
    drop_added_sums(plan, with_common_sums(plan), part.totals, part.grids);
    for (std::size_t i = 0; i < part.totals.first_failures.size(); ++i) {
      const FailedPath& failure = part.totals.first_failures[i];
      reasons[{failure.position, failure.scenario}] = failure_reason(shard.results(), i);
    }
    sum.totals.add(std::move(part.totals), plan.sampling.leaf());
    sum.grids = std::move(part.grids);
    sum.simulate_seconds += part.simulate_seconds;
    sum.wall_seconds += part.wall_seconds;
  }
  require_all(given, results.plan.sampling.shards);

  events.computing();
  results.plan.notes.add(notes);
  results.failure_reasons.clear();
  for (const FailedPath& failure : sum.totals.first_failures) {
    results.failure_reasons.push_back(reasons.at({failure.position, failure.scenario}));
  }
  results.plan = with_common_sums(std::move(results.plan));
  results.plan.sampling.shard = 0;
  results.plan.sampling.shards = 1;
  size_tables(sum.totals, results.plan);
  results.texts["command_line"] = command_line;
  results.texts["replaces"] = output.mark_of_target();
  // `results` keeps its quantiles, for a run in one shard has no histogram grids to find them from
  // again.
  Results blank = results;
  blank.reset_arrays();
  for (const auto& [name, values] : blank.arrays) {
    // Format 1.0 lacks some, and those along the islands grow.
    results.arrays[name] =
        results.arrays[name].size() == values.size() ? results.arrays[name] : values;
  }
  std::erase_if(results.arrays, [&](const auto& array) { return !blank.has(array.first); });
  results.schema = blank.schema;
  ResultFile file(output, blank, record_sizes(results.plan));
  sum.totals.checksums = {};
  const PathSink store = [&](const std::vector<DatasetSlice>& slices) {
    throw_if_stopped(stop);
    file.write(slices);
  };
  for (const auto& [number, name] : given) {
    const StoredResult shard = open(name);
    sum.totals.checksums += read_checked_paths(shard, read_conclusion(shard).totals, store);
  }
  const RowSource shards_rows = [&](const RowSink& sink) {
    for (const auto& [number, name] : given) {
      read_tables(open(name), sink);
    }
  };
  if (!results.plan.outputs.records.empty()) {
    fill_tables(results.plan, shards_rows, store, sum);
  }
  save_checkpoint(file, results.plan, sum);
  output.begin();

  conclude(std::move(sum), results, &file);
  return results;
}

}  // namespace manypaths
