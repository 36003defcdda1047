#include "methods/draws/batch_draws.hpp"

#include <algorithm>

#include "core/numbers.hpp"
#include "device/preparer.hpp"

namespace manypaths {
namespace {

class BatchDraws : public BatchConstants {
 public:
  BatchDraws(const DrawSource& source, Backend& backend, std::span<const PathProgram> programs,
             std::uint64_t capacity)
      : source_(source),
        backend_(backend),
        programs_(programs),
        samples_(std::ranges::any_of(programs, &PathProgram::row_variant) ? 2 : 1),
        sets_(source.design.scenario_path_step != 0 ? programs[0].scenarios : 1),
        capacity_(divide_up(divide_up(capacity, source.paths_per_row()), 32) * 32),
        draws_(place(source.set.draws)),
        tables_(place(source.set.tables)),
        directions_(place(source.directions)),
        values_(allocate<double>(value_count())),
        is_out_of_range_(allocate<std::uint32_t>(1)) {
    for (const PathProgram& program : programs) {
      rows_.push_back({allocate<ConstantsPiece>(piece_count(program))});
      if (const bool has_prepare = program.plugin.calendar().takes_dt != 0; !has_prepare) {
        plan_writing(program, rows_.back());
      }
    }
  }

  void make(Worker& worker, Range batch, const Control& control) override {
    batch_ = {programs_[0].first_path + batch.first, batch.count};
    host_values_ = nullptr;
    run(worker, sets_, row_count(),
        DrawValues{source_.design, draws_, tables_, directions_, samples_, batch_.first, values_,
                   stride(), is_out_of_range_});
    for (std::size_t program = 0; program < programs_.size(); ++program) {
      if (rows_[program].targets != nullptr) {
        write_rows(worker, programs_[program], rows_[program]);
      }
    }
    // This also waits for the work above, which other workers' jobs are about to read.
    std::uint32_t is_out_of_range = 0;
    worker.copy({&is_out_of_range, is_out_of_range_, sizeof is_out_of_range});
    if (is_out_of_range != 0) {
      refuse_out_of_range(worker);
    }
    for (std::size_t program = 0; program < programs_.size(); ++program) {
      if (rows_[program].targets == nullptr) {
        prepare_rows(worker, programs_[program], rows_[program].pieces, control);
      }
    }
  }

  [[nodiscard]] const void* rows_of(std::size_t program) const override {
    return rows_[program].pieces;
  }
  [[nodiscard]] std::uint64_t rows_per_scenario() const override { return capacity_; }

  std::vector<const double*> fetch_draws(Worker& worker, std::uint64_t scenario_stride) override {
    const double* const values = fetch_values(worker);
    const std::size_t scenarios = programs_[0].scenarios;
    const std::uint64_t repeats = source_.paths_per_row();
    std::vector<const double*> rows(source_.design.parameters);
    by_path_.resize(scenarios * repeats > 1 ? rows.size() * scenarios * scenario_stride : 0);
    for (std::size_t parameter = 0; parameter < rows.size(); ++parameter) {
      rows[parameter] = by_path_.empty() ? values + parameter * stride()
                                         : &by_path_[parameter * scenarios * scenario_stride];
      for (std::size_t scenario = 0; !by_path_.empty() && scenario < scenarios; ++scenario) {
        const double* from = values + parameter * stride() + scenario % sets_ * capacity_;
        double* const to = &by_path_[(parameter * scenarios + scenario) * scenario_stride];
        for (std::uint64_t path = 0; path < batch_.count; path += repeats, ++from) {
          std::fill_n(to + path, std::min(repeats, batch_.count - path), *from);
        }
      }
    }
    return rows;
  }

 private:
  // One program's rows. A model without a prepare has targets, and its rows never leave the device.
  struct Rows {
    ConstantsPiece* pieces;
    std::vector<DrawTarget> host_targets{};
    const DrawTarget* targets = nullptr;
    const ConstantsPiece* blanks = nullptr;
    std::uint64_t written = 0;  // the rows that have their other numbers
  };

  struct HostRows {
    ConstantsPiece* pieces;
    std::uint64_t scenario_rows;
  };

  template <class Item>
  const Item* place(const std::vector<Item>& items) {
    return static_cast<const Item*>(
        placed_.emplace_back(backend_.place(std::as_bytes(std::span(items)))).get());
  }

  template <class Item>
  Item* allocate(std::size_t count) {
    return static_cast<Item*>(memory_.emplace_back(backend_.allocate(count * sizeof(Item))).get());
  }

  [[nodiscard]] std::uint64_t stride() const { return sets_ * capacity_; }
  [[nodiscard]] std::uint64_t value_count() const {
    return stride() * samples_ * source_.design.parameters;
  }
  [[nodiscard]] std::uint64_t piece_count(const PathProgram& program) const {
    return program.scenarios * capacity_ * program.pieces_per_row();
  }
  [[nodiscard]] std::uint64_t row_count() const {
    return divide_up(batch_.count, source_.paths_per_row());
  }
  [[nodiscard]] std::uint32_t dimension_in(const PathProgram& program,
                                           std::uint32_t parameter) const {
    return source_.design.dimension(parameter,
                                    row_variants::sample_of(program.row_variant, parameter));
  }

  // Without a prepare, a model's constants are the lengths of its axes, and then its parameters.
  void plan_writing(const PathProgram& program, Rows& rows) {
    const std::size_t first = program.plugin.axes().size() * (program.plugin.is_single() ? 2 : 1);
    for (std::uint32_t i = 0; i < source_.design.parameters; ++i) {
      for (const std::size_t offset : source_.set.parameters[i].offsets) {
        rows.host_targets.push_back(
            {static_cast<std::uint32_t>(first + offset), dimension_in(program, i)});
      }
    }
    rows.targets = place(rows.host_targets);
    rows.blanks = place(*program.constants);
  }

  void run(Worker& worker, std::uint64_t scenarios, std::uint64_t rows, const auto& task) const {
    constexpr std::uint32_t lanes = 256;
    mp_job job{};
    job.paths = rows;
    job.scenarios = scenarios;
    job.scenario_stride = capacity_;
    worker.interact(job, {std::uint64_t{2} * lanes, lanes, 0, 0, nullptr, IslandTask(task)});
  }

  void write_rows(Worker& worker, const PathProgram& program, Rows& rows) const {
    const bool are_new = row_count() > rows.written;
    rows.written = std::max(rows.written, row_count());
    run(worker, program.scenarios, row_count(),
        WriteRows{values_, stride(), sets_ > 1, rows.targets,
                  static_cast<std::uint32_t>(rows.host_targets.size()), program.plugin.is_single(),
                  are_new ? reinterpret_cast<const std::uint64_t*>(rows.blanks) : nullptr,
                  program.pieces_per_row() * (sizeof(ConstantsPiece) / sizeof(std::uint64_t)),
                  reinterpret_cast<std::uint64_t*>(rows.pieces)});
  }

  const double* fetch_values(Worker& worker) {
    if (backend_.uses_host_memory()) {
      return values_;
    }
    if (host_values_ == nullptr) {
      const std::size_t bytes = value_count() * sizeof(double);
      value_copy_ = value_copy_ ? value_copy_ : backend_.allocate_on_host(bytes);
      worker.copy({value_copy_.get(), values_, bytes});
      host_values_ = static_cast<const double*>(value_copy_.get());
    }
    return host_values_;
  }

  // The source names the first path that has a value outside its parameter's range.
  void refuse_out_of_range(Worker& worker) {
    const double* const values = fetch_values(worker);
    const std::vector<Draw>& draws = source_.set.draws;
    for (std::uint64_t i = 0; i < row_count() * sets_; ++i) {
      for (std::size_t dimension = 0; dimension < samples_ * draws.size(); ++dimension) {
        const double value = values[dimension * stride() + i % sets_ * capacity_ + i / sets_];
        const Draw& draw = draws[dimension % draws.size()];
        if (value < draw.least || value > draw.most) {
          static_cast<void>(
              source_.parameters_of(i % sets_, batch_.first + i / sets_ * source_.paths_per_row(),
                                    dimension / draws.size()));
        }
      }
    }
    fail("a drawn value is out of its range on the device, but not on the host");
  }

  // A GPU gets the rows in pieces, since host memory that it can read quickly is scarce.
  void prepare_rows(Worker& worker, const PathProgram& program, ConstantsPiece* rows,
                    const Control& control) {
    const double* const values = fetch_values(worker);
    if (backend_.uses_host_memory()) {
      prepare_on_host(program, values, {0, row_count()}, {rows, capacity_}, control);
      return;
    }
    const std::size_t row_bytes = program.pieces_per_row() * sizeof(ConstantsPiece);
    const std::uint64_t room =
        std::clamp<std::uint64_t>((16 << 20) / (row_bytes * program.scenarios), 1, capacity_);
    if (const std::size_t bytes = room * row_bytes * program.scenarios; bytes > row_copy_bytes_) {
      row_copy_ = backend_.allocate_on_host(bytes);
      row_copy_bytes_ = bytes;
    }
    auto* const on_host = static_cast<ConstantsPiece*>(row_copy_.get());
    for (std::uint64_t first = 0; first < row_count() && !control.cancelled; first += room) {
      const Range piece = Range{0, row_count()}.overlap({first, room});
      prepare_on_host(program, values, piece, {on_host, room}, control);
      worker.copy({rows + first * program.pieces_per_row(), on_host, piece.count * row_bytes,
                   program.scenarios, capacity_ * row_bytes, room * row_bytes});
    }
  }

  // A model's prepare runs only on the host.
  void prepare_on_host(const PathProgram& program, const double* values, Range rows, HostRows to,
                       const Control& control) const {
    const std::size_t pieces = program.pieces_per_row();
    const Preparer preparer(program.plugin, program.grid, program.tables);
    constexpr std::uint64_t share = 256;
    backend_.share_on_host(divide_up(rows.count, share) * program.scenarios, [&](std::uint64_t i) {
      const std::size_t scenario = i % program.scenarios;
      const Range own = rows.overlap({rows.first + i / program.scenarios * share, share});
      Parameters parameters = source_.parameters_of(scenario);
      for (std::uint64_t row = own.first; row < own.end() && !control.cancelled; ++row) {
        const double* const drawn = values + scenario % sets_ * capacity_ + row;
        for (std::uint32_t k = 0; k < source_.design.parameters; ++k) {
          for (const std::size_t offset : source_.set.parameters[k].offsets) {
            parameters.values[offset] = drawn[dimension_in(program, k) * stride()];
          }
        }
        try {
          preparer.write_row(parameters,
                             to.pieces + (scenario * to.scenario_rows + row - rows.first) * pieces);
        } catch (const InputError& error) {
          source_.refuse_path(parameters, batch_.first + row * source_.paths_per_row(), error);
        }
      }
    });
  }

  const DrawSource& source_;
  Backend& backend_;
  std::span<const PathProgram> programs_;
  std::uint32_t samples_;
  std::uint64_t sets_;      // of values: one for each independent scenario, or one for all
  std::uint64_t capacity_;  // in rows of one scenario
  std::vector<std::shared_ptr<const void>> placed_;
  std::vector<Memory> memory_;
  const Draw* draws_;
  const double* tables_;
  const std::uint32_t* directions_;
  double* values_;  // [sample][parameter][set][row]
  std::uint32_t* is_out_of_range_;
  std::vector<Rows> rows_;

  Range batch_{};      // by the paths' own numbers
  Memory value_copy_;  // on a GPU, this and row_copy_ are staging buffers on the host
  Memory row_copy_;
  std::size_t row_copy_bytes_ = 0;
  const double* host_values_ = nullptr;  // once they have been fetched for this batch
  std::vector<double> by_path_;
};

}  // namespace

std::unique_ptr<BatchConstants> make_batch_draws(const DrawSource& source, Backend& backend,
                                                 std::span<const PathProgram> programs,
                                                 std::uint64_t capacity) {
  return std::make_unique<BatchDraws>(source, backend, programs, capacity);
}

}  // namespace manypaths
