#include "store/checkpoint_record.hpp"

#include "core/bytes.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace manypaths {
namespace {

template <class Value, class Struct>
concept Is = std::is_same_v<std::remove_const_t<Value>, Struct>;

// Released files hold exactly these members, in this order, whatever the structs gain later.
struct Format10 {
  static auto fields(Is<Checkpoint> auto& c) {
    return std::tie(c.totals, c.grids, c.in_flight, c.simulate_seconds, c.wall_seconds);
  }
  static auto fields(Is<Totals> auto& t) {
    return std::tie(t.subtrees, t.path_counts, t.first_failures, t.running, t.cells, t.first_leaf,
                    t.state_checksum);
  }
  static auto fields(Is<Subtree> auto& s) { return std::tie(s.paths, s.moments); }
  static auto fields(Is<Range> auto& r) { return std::tie(r.first, r.count); }
  static auto fields(Is<Moments> auto& m) {
    return std::tie(m.count, m.nonzero, m.weight, m.mean_high, m.mean_low, m.squares, m.min, m.max);
  }
  static auto fields(Is<PathCounts> auto& t) { return std::tie(t.stopped, t.failed, t.path_steps); }
  static auto fields(Is<FailedPath> auto& f) { return std::tie(f.position, f.scenario, f.step); }
  static auto fields(Is<HistogramGrid> auto& o) {
    return std::tie(o.edges, o.bins, o.quantiles, o.centre, o.whole);
  }
  static auto fields(Is<BatchState> auto& f) {
    return std::tie(f.paths, f.step, f.states, f.so_far, f.loaded_steps);
  }
  static auto fields(Is<StateBlock> auto& b) {
    return std::tie(b.numbers, b.status, b.steps_taken);
  }
};

struct Section {
  std::string tag;
  bool is_essential = false;  // a program that does not know the tag would get a wrong result
  std::string bytes;

  static auto fields(auto& self) { return std::tie(self.tag, self.is_essential, self.bytes); }
};

constexpr const char* level_spans_tag = "level_spans";

// These sections hold one member of the totals, and then that of each batch.
constexpr const char* checksums_tag = "path_checksums";
constexpr const char* islands_tag = "islands";

template <class Member>
std::string pack_member(const Checkpoint& checkpoint, Member Totals::* member) {
  std::vector<Member> all{checkpoint.totals.*member};
  for (const BatchState& batch : checkpoint.in_flight) {
    all.push_back(batch.so_far.*member);
  }
  return pack(all);
}

template <class Member>
void read_member(const Section& section, Checkpoint& checkpoint, Member Totals::* member) {
  auto all = unpack<std::vector<Member>>(section.bytes);
  if (all.size() != 1 + checkpoint.in_flight.size()) {
    throw MalformedBytes();
  }
  checkpoint.totals.*member = std::move(all[0]);
  for (std::size_t i = 0; i < checkpoint.in_flight.size(); ++i) {
    checkpoint.in_flight[i].so_far.*member = std::move(all[i + 1]);
  }
}

bool has_any(const Checkpoint& checkpoint, auto member) {
  return !(checkpoint.totals.*member).empty() ||
         (!checkpoint.in_flight.empty() && !(checkpoint.in_flight[0].so_far.*member).empty());
}

// Holds the tallies of the totals, and then those of each batch, as their bytes in memory.
constexpr const char* tallies_tag = "tallies";

Section tallies_section(const Checkpoint& checkpoint) {
  Section section{tallies_tag, true, {}};
  const auto append = [&](const TallySums& sums) {
    section.bytes += pack(sums.size());
    section.bytes.append(reinterpret_cast<const char*>(sums.data()), sums.size() * sizeof(WideSum));
  };
  append(checkpoint.totals.tallies);
  for (const BatchState& batch : checkpoint.in_flight) {
    append(batch.so_far.tallies);
  }
  return section;
}

void read_tallies(std::string_view bytes, Checkpoint& checkpoint) {
  const auto take = [&](TallySums& sums) {
    const auto count = unpack<std::size_t>(bytes);
    bytes.remove_prefix(std::min(pack(count).size(), bytes.size()));
    if (count > bytes.size() / sizeof(WideSum)) {
      throw MalformedBytes();
    }
    sums.resize(count);
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(sums.data()), count * sizeof(WideSum)));
  };
  take(checkpoint.totals.tallies);
  for (BatchState& batch : checkpoint.in_flight) {
    take(batch.so_far.tallies);
  }
}

}  // namespace

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  Packer<Format10> packer;
  packer.put(checkpoint);
  std::vector<Section> sections{
      {checksums_tag, false, pack_member(checkpoint, &Totals::checksums)}};
  if (has_any(checkpoint, &Totals::islands)) {
    sections.push_back({islands_tag, true, pack_member(checkpoint, &Totals::islands)});
  }
  if (has_any(checkpoint, &Totals::tallies)) {
    sections.push_back(tallies_section(checkpoint));
  }
  if (!checkpoint.level_spans.empty()) {
    sections.push_back({level_spans_tag, true, pack(checkpoint.level_spans)});
  }
  packer.put(pack(sections));
  return packer.take();
}

Checkpoint decode_checkpoint(std::string_view record) {
  Unpacker<Format10> unpacker(record);
  Checkpoint checkpoint;
  unpacker.get(checkpoint);
  if (unpacker.at_end()) {
    return checkpoint;
  }
  std::string_view sections;
  unpacker.get(sections);
  for (const Section& section : unpack<std::vector<Section>>(sections)) {
    if (section.tag == checksums_tag) {
      read_member(section, checkpoint, &Totals::checksums);
    } else if (section.tag == islands_tag) {
      read_member(section, checkpoint, &Totals::islands);
    } else if (section.tag == tallies_tag) {
      read_tallies(section.bytes, checkpoint);
    } else if (section.tag == level_spans_tag) {
      checkpoint.level_spans = unpack<std::vector<LevelSpan>>(section.bytes);
      for (BatchState& batch : checkpoint.in_flight) {
        batch.step_level = checkpoint.step_level_at(batch.paths.first);
      }
    } else if (section.is_essential) {
      refuse("the file's totals have a section {}, which needs a newer manypaths",
             quote(section.tag));
    }
  }
  return checkpoint;
}

}  // namespace manypaths
