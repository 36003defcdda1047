// The declared noise of a path that is stepped alone, and that may change its number on the way.
#pragma once

#include <manypaths/detail/model/traits.hpp>
#include <manypaths/random/fast_normal.hpp>
#include <manypaths/random/sfc32.hpp>

namespace mp::detail {

// Where the processor finds the two tables of normals.
struct NormalTables {
  const NormalRow* exact;
  const FastNormalRow* fast;
};

// One of a path's declared streams, read at any place.
template <Purpose Use>
class DeclaredWords {
 public:
  MP_FN std::uint32_t word(const Philox& philox, std::uint64_t path, std::uint64_t draw) {
    if (draw / 4 != block_ || path != path_) {
      block_ = draw / 4;
      path_ = path;
      words_ = philox(counter(path, Use, static_cast<std::uint32_t>(block_)));
    }
    const std::uint32_t low = draw % 2 == 0 ? words_.word[0] : words_.word[1];
    const std::uint32_t high = draw % 2 == 0 ? words_.word[2] : words_.word[3];
    return draw % 4 < 2 ? low : high;
  }

 private:
  std::uint64_t block_ = ~std::uint64_t{0};
  std::uint64_t path_ = 0;
  PhiloxBlock words_{};
};

template <class Model, Generators Served>
class LoneNoise {
 public:
  MP_FN LoneNoise(const mp_job& job, const Philox& philox, NormalTables tables)
      : job_(job), philox_(philox), tables_(tables) {}

  // Draws a step's declared noise. A path's steps must come in order.
  MP_FN void draw(std::uint64_t path, std::uint32_t step, double* normals, double* uniforms) {
    if (is_fast() && (!is_seeded_ || path != path_ || step % steps_per_seed == 0)) {
      seed(path, step);
    }
    MP_UNROLL
    for (int slot = 0; slot < normal_count; ++slot) {
      const std::uint64_t draw = std::uint64_t{step} * normal_count + slot;
      normals[slot] = normal(
          path, draw, is_fast() ? fast_normals_.next() : normal_words_.word(philox_, path, draw));
    }
    MP_UNROLL
    for (int slot = 0; slot < uniform_count; ++slot) {
      const std::uint64_t draw = std::uint64_t{step} * uniform_count + slot;
      uniforms[slot] = uniform_from_word(is_fast() ? fast_uniforms_.next()
                                                   : uniform_words_.word(philox_, path, draw));
    }
  }

  // Opens a step's stream of draws on demand. Each step must call it once, after `draw`.
  MP_FN void open(Stream& stream) {
    if (is_fast()) {
      stream.open_fast(fast_demand_.next(), demand_key_);
    }
  }

 private:
  static constexpr int normal_count = Traits<Model>::normals;
  static constexpr int uniform_count = Traits<Model>::uniforms;

  [[nodiscard]] MP_FN bool is_fast() const {
    return Served == Generators::both ? (job_.features & MP_FEATURE_FAST_NOISE) != 0
                                      : Served == Generators::fast;
  }

  MP_FN void seed(std::uint64_t path, std::uint32_t step) {
    const auto block = [&](Purpose use) { return philox_(fast_seed_counter(path, use, step)); };
    if constexpr (normal_count > 0) {
      fast_normals_ = Sfc32::before(block(Purpose::normals), step, normal_count);
    }
    if constexpr (uniform_count > 0) {
      fast_uniforms_ = Sfc32::before(block(Purpose::uniforms), step, uniform_count);
    }
    if constexpr (Traits<Model>::on_demand) {
      const PhiloxBlock words = block(Purpose::step_demand);
      fast_demand_ = Sfc32::before(words, step, 1);
      demand_key_ = fast_demand_key(words.word[0], words.word[1]);
    }
    path_ = path;
    is_seeded_ = true;
  }

  [[nodiscard]] MP_FN double normal(std::uint64_t path, std::uint64_t draw,
                                    std::uint32_t word) const {
    if (is_fast() || is_single<typename Traits<Model>::Scalar>) {
      const float found = fast_table_normal(tables_.fast, word);
      return is_marked(found) ? finish_far_tail(job_.seed, path, draw, found) : found;
    }
    return in_far_tail(word) ? draw_far_tail(philox_, path, draw / 4, draw % 4, word)
                             : table_normal(tables_.exact, word);
  }

  const mp_job& job_;
  const Philox& philox_;
  NormalTables tables_;
  DeclaredWords<Purpose::normals> normal_words_;
  DeclaredWords<Purpose::uniforms> uniform_words_;
  Sfc32 fast_normals_{};
  Sfc32 fast_uniforms_{};
  Sfc32 fast_demand_{};
  std::uint64_t demand_key_ = 0;
  std::uint64_t path_ = 0;
  bool is_seeded_ = false;
};

}  // namespace mp::detail
