// Records: tables to which a path writes a row whenever something happens. run/recorder.hpp
// collects the rows, and store/record_spool.hpp keeps them until the tables' lengths are known.
#include <bit>

#include "core/text.hpp"
#include "plan/codecs.hpp"
#include "report/csv_writer.hpp"
#include "run/recorder.hpp"
#include "store/layout_writer.hpp"
#include "store/record_tables.hpp"

namespace manypaths {
namespace {

std::vector<RecordTable> declared_tables(const Plugin& plugin) {
  std::vector<RecordTable> tables;
  for (const mp_record& record : plugin.records()) {
    tables.push_back({record.name, axis_names(record.columns, record.column_count), record.help});
  }
  return tables;
}

// One line a row. Each column of any record is empty in the rows of a record without it.
void export_records(const StoredResult& stored, CsvWriter& csv) {
  const std::vector<RecordTable>& tables = stored.results().plan.outputs.records;
  std::vector<std::string> names;
  std::vector<std::vector<std::size_t>> places;  // of each record's columns among the names
  for (const RecordTable& table : tables) {
    std::vector<std::size_t>& own = places.emplace_back();
    for (const std::string& column : table.columns) {
      own.push_back(std::ranges::find(names, column) - names.begin());
      if (own.back() == names.size()) {
        names.push_back(column);
      }
    }
  }
  // Nothing is written until the tables have passed their check.
  bool has_header = false;
  const auto write_header = [&] {
    if (!std::exchange(has_header, true)) {
      csv.header({"record", "path", "step"}, names);
    }
  };
  read_tables(stored, [&](const RowBlock& block) {
    write_header();
    std::vector<double> values(names.size(), mp::not_a_number());
    for (std::size_t row = 0; row < block.size(); ++row) {
      for (std::size_t column = RowBlock::first_value;
           const std::size_t place : places[block.record]) {
        values[place] = std::bit_cast<double>(block.columns[column++][row]);
      }
      csv.begin(block.columns[RowBlock::scenario][row]);
      csv.cell(tables[block.record].name);
      csv.cell(block.columns[RowBlock::path][row]);
      csv.cell(block.columns[RowBlock::step][row]);
      std::ranges::for_each(values, [&](double value) { csv.cell(value); });
      csv.end();
    }
  });
  write_header();
}

class Records : public Method {
 public:
  [[nodiscard]] bool is_used() const override { return is_used_; }

  [[nodiscard]] std::vector<RunOption> options() const override {
    return {{"no-records", "", "leave the model's records out", OptionTopic::storage,
             OptionRole::results, codec::flag(&Outputs::stores_records), "stores_records"}};
  }

  void resolve(const RunSpec& spec, Plan& plan) override {
    std::vector<RecordTable> tables = declared_tables(plan.model.plugin);
    is_used_ = !tables.empty() && plan.outputs.stores_records && !spec.is_steered;
    if (is_used_ && !plan.methods.traits().has_plain_sample) {
      refuse(
          "{} cannot keep the record {}, since its paths are no plain sample of the model; add "
          "--no-records",
          plan.methods.leader().leader_name(), tables[0].name);
    }
    if (is_used_) {
      plan.outputs.records = std::move(tables);
    } else if (!tables.empty() && !spec.given.contains("no-records")) {
      plan.notes.note("records_off", spec.is_steered
                                         ? "paths that are steered keep no records"
                                         : "the model's records are not kept; -o FILE keeps them");
    }
  }

  // The tables lose their lengths, since a resumed run counts the rows itself.
  void restore(const h5::Reader& reader, Plan& plan) override {
    const std::vector<RecordTable> tables = plan.outputs.stores_records
                                                ? declared_tables(plan.model.plugin)
                                                : std::vector<RecordTable>{};
    if (!std::ranges::equal(tables, plan.outputs.records, [](const auto& a, const auto& b) {
          return a.name == b.name && a.columns == b.columns;
        })) {
      reader.damaged("the attribute records");
    }
    plan.outputs.records = tables;
  }

  [[nodiscard]] std::uint64_t pass_bytes(const Plan& plan,
                                         const DeviceLimits& /*limits*/) const override {
    return Recorder::path_bytes(plan);
  }

  [[nodiscard]] std::string section_tag() const override { return records_tag; }

  // The checksums, the mark of the spool, and the totals' counts.
  [[nodiscard]] std::uint64_t section_bytes(const Plan& plan) const override {
    constexpr std::uint64_t number_bytes = 10;
    return 128 + number_bytes * plan.outputs.records.size() * (1 + plan.scenarios());
  }

  void summarise(const Results& results, RunSummary& summary) const override {
    for (const RecordTable& table : results.plan.outputs.records) {
      summary.lines.push_back(printable(fmt::format(
          "record {}: {} of {}", table.name, counted(table.rows, "row"), join(table.columns))));
      summary.json.emplace_back("records/" + table.name + "/rows", table.rows);
    }
  }

  [[nodiscard]] std::vector<ExportedTable> exports() const override {
    return {{.name = "records",
             .needs = "a model that has MP_RECORDS, or with --no-records",
             .is_present = [](const Plan& plan) { return !plan.outputs.records.empty(); },
             .write = nullptr,
             .write_from_file = export_records}};
  }

  // The dimensions lie at the root, so that a group holds only its columns.
  std::vector<std::string> write(LayoutWriter& writer, const Plan& plan) const override {
    std::vector<std::string> names;
    std::vector<std::string> groups;
    for (const RecordTable& table : plan.outputs.records) {
      const std::vector<PathDataset> datasets = record_datasets(plan, names.size());
      writer.dimension(datasets[0].axes[0], table.rows);
      writer.group(table.group());
      writer.attribute("description", table.help, table.group());
      writer.attribute("columns", join(table.columns, "\n"), table.group());
      for (const PathDataset& dataset : datasets) {
        writer.dataset(dataset.name, dataset.type, dataset.axes, dataset.description, nullptr);
      }
      names.push_back(table.name);
      groups.push_back(table.group());
    }
    if (!names.empty()) {
      writer.attribute("records", join(names, "\n"));
    }
    return groups;
  }

  // The program's own attribute stores_records tells its list from one that a user has added to an
  // earlier release's file.
  void read(const h5::Reader& reader, Plan& plan) override {
    if (!reader.has_attribute("stores_records")) {
      return;
    }
    for (const std::string& name : reader.lines("records")) {
      RecordTable& table = plan.outputs.records.emplace_back(RecordTable{name, {}, {}});
      table.columns = reader.lines("columns", table.group());
      table.help = reader.text("description", table.group());
      const h5::Shape shape = reader.shape(table.group() + "/path");
      table.rows = shape.empty() ? 0 : shape[0];
      for (const PathDataset& dataset : record_datasets(plan, plan.outputs.records.size() - 1)) {
        if (reader.shape(dataset.name) != h5::Shape{table.rows}) {
          reader.damaged(dataset.name);
        }
      }
      is_used_ = true;
    }
  }

 private:
  bool is_used_ = false;
};

}  // namespace

std::unique_ptr<Method> make_records(const Method* original) {
  return new_or_copy<Records>(original);
}

}  // namespace manypaths
