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
  static auto fields(Is<Progress> auto& c) {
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

// These sections hold one member of the totals, and then that of each batch.
constexpr const char* checksums_tag = "path_checksums";
constexpr const char* islands_tag = "islands";
constexpr const char* record_rows_tag = "record_rows";

template <class Member>
std::string pack_member(const Progress& progress, Member Totals::* member) {
  std::vector<Member> all{progress.totals.*member};
  for (const BatchState& batch : progress.in_flight) {
    all.push_back(batch.so_far.*member);
  }
  return pack(all);
}

template <class Member>
void read_member(const Section& section, Progress& progress, Member Totals::* member) {
  auto all = unpack<std::vector<Member>>(section.bytes);
  if (all.size() != 1 + progress.in_flight.size()) {
    throw MalformedBytes();
  }
  progress.totals.*member = std::move(all[0]);
  for (std::size_t i = 0; i < progress.in_flight.size(); ++i) {
    progress.in_flight[i].so_far.*member = std::move(all[i + 1]);
  }
}

bool has_any(const Progress& progress, auto member) {
  return !(progress.totals.*member).empty() ||
         (!progress.in_flight.empty() && !(progress.in_flight[0].so_far.*member).empty());
}

// Holds the scores of the totals, and then those of each batch, as their bytes in memory.
Section scores_section(const Progress& progress) {
  Section section{scores_tag, true, {}};
  const auto append = [&](const ScoreSums& sums) {
    section.bytes += pack(sums.size());
    section.bytes.append(reinterpret_cast<const char*>(sums.data()), sums.size() * sizeof(WideSum));
  };
  append(progress.totals.scores);
  for (const BatchState& batch : progress.in_flight) {
    append(batch.so_far.scores);
  }
  return section;
}

void read_scores(std::string_view bytes, Progress& progress) {
  const auto take = [&](ScoreSums& sums) {
    const auto count = unpack<std::size_t>(bytes);
    bytes.remove_prefix(std::min(pack(count).size(), bytes.size()));
    if (count > bytes.size() / sizeof(WideSum)) {
      throw MalformedBytes();
    }
    sums.resize(count);
    bytes.remove_prefix(bytes.copy(reinterpret_cast<char*>(sums.data()), count * sizeof(WideSum)));
  };
  take(progress.totals.scores);
  for (BatchState& batch : progress.in_flight) {
    take(batch.so_far.scores);
  }
}

bool is_of_a_method(const std::string& tag) {
  const Methods methods;
  return std::ranges::any_of(methods.all(),
                             [&](const Method* method) { return method->section_tag() == tag; });
}

}  // namespace

std::string encode_checkpoint(const Progress& progress) {
  Packer<Format10> packer;
  packer.put(progress);
  std::vector<Section> sections{{checksums_tag, false, pack_member(progress, &Totals::checksums)}};
  if (has_any(progress, &Totals::islands)) {
    sections.push_back({islands_tag, true, pack_member(progress, &Totals::islands)});
  }
  if (has_any(progress, &Totals::scores)) {
    sections.push_back(scores_section(progress));
  }
  if (has_any(progress, &Totals::record_rows)) {
    sections.push_back({record_rows_tag, true, pack_member(progress, &Totals::record_rows)});
  }
  for (const auto& [tag, bytes] : progress.sections) {
    sections.push_back({tag, true, bytes});
  }
  packer.put(pack(sections));
  return packer.take();
}

Progress decode_checkpoint(std::string_view record) {
  Unpacker<Format10> unpacker(record);
  Progress progress;
  unpacker.get(progress);
  if (unpacker.at_end()) {
    return progress;
  }
  std::string_view sections;
  unpacker.get(sections);
  for (const Section& section : unpack<std::vector<Section>>(sections)) {
    if (section.tag == checksums_tag) {
      read_member(section, progress, &Totals::checksums);
    } else if (section.tag == islands_tag) {
      read_member(section, progress, &Totals::islands);
    } else if (section.tag == record_rows_tag) {
      read_member(section, progress, &Totals::record_rows);
    } else if (section.tag == scores_tag) {
      read_scores(section.bytes, progress);
    } else if (is_of_a_method(section.tag)) {
      progress.sections[section.tag] = section.bytes;
    } else if (section.is_essential) {
      refuse("the file's totals have a section {}, which needs a newer manypaths",
             quote(section.tag));
    }
  }
  return progress;
}

}  // namespace manypaths
