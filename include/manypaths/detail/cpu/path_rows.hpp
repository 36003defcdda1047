// Rows of constants that differ from path to path. Only a build with MP_PATH_ROWS reads them, so
// that other runs pay nothing. Any other build gets one job for each row.
#pragma once

#include <cstring>
#include <manypaths/detail/cpu/lanes.hpp>
#include <manypaths/detail/model/path.hpp>

namespace mp::detail {

#ifdef MP_PATH_ROWS
inline constexpr bool reads_path_rows = true;
#else
inline constexpr bool reads_path_rows = false;
#endif

// Returns a path's own constants. `shared` are those of the job's first row.
template <class Constants>
const Constants& constants_of(const mp_job& job, std::uint64_t path, const Constants& shared) {
  if (!reads_path_rows || job.row_bytes == 0) {
    return shared;  // NOLINT(bugprone-return-const-ref-from-parameter): it is the job's own
  }
  const std::uint64_t offset = path - job.row_first_path;
  const std::uint64_t row = job.replicates == 1 ? offset : offset / job.replicates;
  return *reinterpret_cast<const Constants*>(static_cast<const char*>(job.constants) +
                                             row * job.row_bytes);
}

// The constants of a tile's lanes, where all lanes share them.
template <class Model, bool HasRows = reads_path_rows>
struct LaneConstants {
  using Constants = typename Path<Model>::Constants;
  static constexpr bool may_vectorise = true;

  void load(const mp_job& /*job*/, LaneSet /*set*/, const std::uint64_t* /*paths*/) {}
  void copy_lane(int /*from*/, LaneSet /*set*/) {}
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is the job's own
  static const Constants& of_lane(int /*lane*/, const Constants& shared) { return shared; }
};

// With constants for each path, the lanes hold them as [word][lane], like the states.
template <class Model>
class LaneConstants<Model, true> {
  using Constants = typename Path<Model>::Constants;
  using Word = Plain<typename Traits<Model>::Scalar>;
  static constexpr int count = (sizeof(Constants) + sizeof(Word) - 1) / sizeof(Word);

 public:
  static constexpr bool may_vectorise = count <= max_register_numbers;

  // A job's rows are padded, so a last word that is partly used can be read whole.
  void load(const mp_job& job, LaneSet set, const std::uint64_t* paths) {
    for_each_lane(set, [&](int lane) {
      const auto* row = reinterpret_cast<const char*>(
          &constants_of(job, paths[lane], *static_cast<const Constants*>(job.constants)));
      MP_KEEP_CPU_LOOP
      for (int i = 0; i < count; ++i) {
        std::memcpy(&words_[i][lane], row + i * sizeof(Word), sizeof(Word));
      }
    });
  }

  void copy_lane(int from, LaneSet set) {
    MP_KEEP_CPU_LOOP
    for (Word* row : words_) {
      overwrite(set, row, [copy = row[from]](int /*lane*/) { return copy; });
    }
  }

  // g++ reduces this copy to the loads that the step needs, unless it is indexed at run time.
  struct Copy {
    union {
      Constants constants;
    };
    Copy(const LaneConstants& all, int lane) {
      MP_UNROLL
      for (int i = 0; i < count; ++i) {
        const Word word = all.words_[i][lane];
        std::memcpy(reinterpret_cast<char*>(&constants) + i * sizeof(Word), &word,
                    i + 1 < count ? sizeof(Word) : sizeof(Constants) - i * sizeof(Word));
      }
    }
    operator const Constants&() const { return constants; }  // NOLINT(google-explicit-constructor)
  };
  [[nodiscard]] Copy of_lane(int lane, const Constants& /*shared*/) const { return {*this, lane}; }

 private:
  alignas(64) Word words_[count][lanes];
};

}  // namespace mp::detail
