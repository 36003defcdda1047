#include "run/merge.hpp"

#include <map>

#include "core/errors.hpp"
#include "core/signals.hpp"
#include "core/text.hpp"
#include "io/settings.hpp"
#include "run/checkpoint.hpp"

namespace manypaths {
namespace {

Identity shard_identity(const Results& results) {
  Identity identity = identity_of(results);
  identity.push_back(
      {"the back end", results.texts.at("same_bits") == "on" ? "" : results.texts.at("backend")});
  return identity;
}

void require_all(const std::map<std::uint64_t, std::string>& given, std::uint64_t shards) {
  constexpr std::size_t most_named = 20;
  std::vector<std::string> missing;
  for (std::uint64_t shard = 0; shard < shards && missing.size() < most_named; ++shard) {
    if (!given.contains(shard)) {
      missing.push_back(fmt::format("{}/{}", shard, shards));
    }
  }
  if (const std::uint64_t count = shards - given.size(); count > 0) {
    refuse("{} missing: {}{}", count == 1 ? "a shard is" : counted(count, "shard") + " are",
           join(missing), count > most_named ? ", ..." : "");
  }
}

}  // namespace

Results merge_shards(const std::vector<std::string>& files, const ResultOpener& open,
                     OutputFile& output, const std::string& command_line) {
  Results results = open(files[0]).results();
  const Identity identity = shard_identity(results);
  std::map<std::uint64_t, std::string> given;
  Checkpoint sum;
  for (const std::string& name : files) {
    const StoredResult shard = open(name);
    const Design& design = shard.results().design;
    shard.require_whole();
    if (design.shards == 1 && files.size() > 1) {
      refuse("{} is a whole run, not a shard; shards come from run --shard K/N", quote(name));
    }
    if (const std::string mismatch = first_mismatch(shard_identity(shard.results()), identity);
        !mismatch.empty()) {
      refuse("{} is of another run than {}: {}", quote(name), quote(files[0]), mismatch);
    }
    if (const auto [earlier, is_new] = given.emplace(design.shard, name); !is_new) {
      refuse("shard {}/{} is repeated: {} and {}", design.shard, design.shards,
             quote(earlier->second), quote(name));
    }
    if (std::error_code absent; std::filesystem::equivalent(name, output.name(), absent)) {
      refuse("{} is one of the shards; choose another name", quote(output.name().string()));
    }
    Checkpoint part = read_conclusion(shard);
    sum.totals.add(std::move(part.totals), design.leaf());
    sum.outlines = std::move(part.outlines);
    sum.simulate_seconds += part.simulate_seconds;
    sum.wall_seconds += part.wall_seconds;
  }
  require_all(given, results.design.shards);

  const DeferredInterrupts deferred;
  results.design.shard = 0;
  results.design.shards = 1;
  results.texts["command_line"] = command_line;
  results.texts["replaces"] = output.mark_of_target();
  // `results` keeps its quantiles, for a run in one shard has no outlines to find them from again.
  Results blank = results;
  blank.reset_arrays();
  ResultFile file(output, blank, record_sizes(results.design));
  for (const auto& [number, name] : given) {
    const StoredResult shard = open(name);
    send_stored_paths(shard.reader(), shard.results().design,
                      [&](const auto& stretches) { file.write(stretches); });
  }
  save_checkpoint(file, results.design, sum);
  output.begin();

  conclude(std::move(sum), results, &file);
  return results;
}

}  // namespace manypaths
