// One thread's declared noise, from whichever generator and in whichever shape its kernel has.
#pragma once

#include <manypaths/detail/cuda/layout.cuh>
#include <manypaths/detail/cuda/shaped_noise.cuh>

namespace mp::detail {

// The declared draws of a group of steps, as [step][slot].
template <class Layout, int Steps>
struct GroupDraws {
  typename Layout::Scalar normals[Layout::normals == 0 ? 1 : Steps * Layout::normals]{};
  typename Layout::Scalar uniforms[Layout::uniforms == 0 ? 1 : Steps * Layout::uniforms]{};
};

template <class Layout>
class PathNoise {
 public:
  using Scalar = typename Layout::Scalar;

  MP_DEVICE PathNoise(const typename Layout::Arguments& arguments,
                      const typename Layout::NormalTable& table)
      : arguments_(arguments),
        job_(arguments.job),
        philox_(arguments.settings.philox),
        table_(table) {}

  // Readies the fast generator for the steps from this one to the next multiple of 64.
  MP_DEVICE void seek(std::uint64_t path, std::uint32_t step, bool is_first) {
    if (step % steps_per_seed == 0 || is_first || level() > 0) {
      const auto seed = [&](std::uint64_t of, Purpose purpose, std::uint32_t at) {
        return philox_(fast_seed_counter(of, purpose, at));
      };
      if constexpr (Layout::normals > 0) {
        normal_words_ = Sfc32::before(seed(source(path), Purpose::normals, step >> level()),
                                      step >> level(), Layout::normals);
      }
      if constexpr (Layout::uniforms > 0) {
        uniform_words_ =
            Sfc32::before(seed(source(path), Purpose::uniforms, step), step, Layout::uniforms);
      }
      if constexpr (Layout::on_demand) {
        const PhiloxBlock block = seed(path & ~job_.mirror, Purpose::step_demand, step);
        demand_words_ = Sfc32::before(block, step, 1);
        demand_key_ = fast_demand_key(block.word[0], block.word[1]);
      }
    }
  }

  // Draws for the steps from `first`, of which only [needed.x, needed.y) will be taken. Under
  // Philox, `first` is a multiple of Steps. The fast generator's steps come in order, and singly if
  // they are halved.
  template <int Steps>
  MP_DEVICE void draw(std::uint64_t path, std::uint32_t index, std::uint32_t first,
                      [[maybe_unused]] uint2 needed, GroupDraws<Layout, Steps>& draws) {
    if constexpr (Layout::uses_table && Layout::shaped) {
      draw_shaped<Steps>(path, index, first, draws.normals);
    } else if constexpr (Layout::uses_table) {
      draw_base<Steps>(path, first, draws.normals);
    } else if constexpr (Layout::normals > 0) {
      MP_UNROLL
      for (int i = 0; i < Steps * Layout::normals; ++i) {
        const std::uint32_t at = first + i / Layout::normals;
        if (at >= needed.x && at < needed.y) {
          const std::uint64_t row = (at - job_.first_step) * Layout::normals + i % Layout::normals;
          draws.normals[i] = arguments_.normals[row * job_.stride + index];
        }
      }
    }
    if constexpr (Layout::uniforms > 0) {
      std::uint32_t words[Steps * Layout::uniforms];
      fill_words(uniform_words_, source(path), Purpose::uniforms, first / Steps, words);
      MP_UNROLL
      for (int i = 0; i < Steps * Layout::uniforms; ++i) {
        const std::uint32_t word = words[i] ^ (is_mirrored(path) ? ~0U : 0U);
        if constexpr (is_single<Scalar>) {
          draws.uniforms[i] = float_uniform(static_cast<float>(word));
        } else {
          draws.uniforms[i] = uniform_from_word(word);
          __builtin_assume(is_positive_normal(draws.uniforms[i]));  // which mp::log would test
        }
      }
    }
  }

  // Opens a step's stream under the fast generator. Each step must call it exactly once.
  MP_DEVICE void open(Stream& stream) { open_with(next_demand_word(), stream); }

  // These are the two halves of `open`, for a step that is called several times.
  MP_DEVICE std::uint32_t next_demand_word() { return demand_words_.next(); }
  MP_DEVICE void open_with(std::uint32_t word, Stream& stream) const {
    stream.open_fast(word, demand_key_);
  }

  // Undoes `open` for the last few steps, which are to be taken again.
  MP_DEVICE void take_back_demand(std::uint32_t steps) {
    MP_KEEP_LOOP
    for (; Layout::fast && steps > 0; --steps) {
      demand_words_.step_back();
    }
  }

  [[nodiscard]] MP_DEVICE std::uint32_t level() const {
    return Layout::shaped ? static_cast<std::uint32_t>(job_.level) : 0;
  }

 private:
  // Returns the path whose counters this one uses. A mirrored path uses its partner's.
  [[nodiscard]] MP_DEVICE std::uint64_t source(std::uint64_t path) const {
    return Layout::shaped ? path & ~job_.mirror : path;
  }
  [[nodiscard]] MP_DEVICE bool is_mirrored(std::uint64_t path) const {
    return Layout::shaped && (path & job_.mirror) != 0;
  }

  template <int Count>
  MP_DEVICE void fill_words([[maybe_unused]] Sfc32& generator, std::uint64_t path, Purpose purpose,
                            std::uint32_t group, std::uint32_t (&words)[Count]) const {
    if constexpr (Layout::fast) {
      MP_UNROLL
      for (std::uint32_t& word : words) {
        word = generator.next();
      }
    } else {
      draw_words(philox_, path, purpose, group, words);
    }
  }

  // Draws the normals of the base steps that hold the steps from `first`.
  template <int Steps, class Number, int Count>
  MP_DEVICE void draw_base(std::uint64_t path, std::uint32_t first, Number (&normals)[Count]) {
    const std::uint32_t base_step = first >> level();
    if constexpr (Layout::float_normals) {
      // The two halves of a base step take the same words.
      Sfc32 generator = normal_words_;
      std::uint32_t words[Count];
      fill_words(generator, source(path), Purpose::normals, base_step / Steps, words);
      if (Steps > 1 || level() == 0 || (first + 1) >> level() != base_step) {
        normal_words_ = generator;
      }
      const auto first_draw = [&] {
        return std::uint64_t{Layout::fast ? base_step : base_step / Steps * Steps} *
               Layout::normals;
      };
      float narrow[Count];
      table_.convert(words, job_.seed, source(path), first_draw, narrow);
      MP_UNROLL
      for (int i = 0; i < Count; ++i) {
        normals[i] = narrow[i];
      }
    } else {
      draw_normals(table_, philox_, source(path), base_step / Steps, normals);
    }
  }

  // Sobol's offsets and the halving of steps work in doubles, and on Philox's float64 normals.
  template <int Steps, int Count>
  MP_DEVICE void draw_shaped(std::uint64_t path, std::uint32_t index, std::uint32_t first,
                             Scalar (&normals)[Count]) {
    const bool has_blocks = Layout::takes_blocks && job_.block_steps != 0;
    if ((Layout::fast && Steps > 1) || (is_single<Scalar> && !has_blocks && level() == 0)) {
      draw_base<Steps>(path, first, normals);
    } else {
      const auto& exact = exact_table();
      const ShapedNormals<Steps, Layout::normals, std::remove_cvref_t<decltype(exact)>> shaped{
          job_, exact, philox_, source(path)};
      const std::uint32_t base_group = first / Steps >> level();
      double wide[Count]{};
      if (Layout::float_normals && !has_blocks) {
        draw_base<Steps>(path, first, wide);
      } else if (!has_blocks || job_.block_steps > 1) {
        draw_normals(exact, philox_, source(path), base_group, wide);
      }
      if (has_blocks) {
        shaped.add_offsets(base_group, arguments_.normals + index,
                           Layout::calendar ? job_.calendar.bridge_weights : nullptr, wide);
      }
      shaped.refine(first / Steps, wide);
      MP_UNROLL
      for (int i = 0; i < Count; ++i) {
        normals[i] = wide[i];
      }
    }
    using Bits = decltype(to_bits(normals[0]));
    const Bits sign = is_mirrored(path) ? ~Bits{0} : 0;
    MP_UNROLL
    for (Scalar& normal : normals) {
      normal = flip_sign(normal, sign);
    }
  }

  MP_DEVICE decltype(auto) exact_table() const {
    if constexpr (Layout::float_normals) {
      return GlobalNormalTable{};
    } else {
      return table_;
    }
  }

  const typename Layout::Arguments& arguments_;
  const mp_job& job_;
  const Philox& philox_;
  const typename Layout::NormalTable& table_;
  Sfc32 normal_words_{};
  Sfc32 uniform_words_{};
  Sfc32 demand_words_{};
  std::uint64_t demand_key_ = 0;
};

}  // namespace mp::detail
