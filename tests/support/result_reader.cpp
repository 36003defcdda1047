#include "support/result_reader.hpp"

#include <algorithm>

#include "core/digest.hpp"
#include "core/errors.hpp"

namespace manypaths::test {
namespace {

constexpr const char* action = "read a result";

h5::Handle open_file(const std::string& file) {
  const h5::Lock lock;
  return {H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT), H5Fclose, action};
}

template <class Item>
std::vector<Item> read_all(hid_t file, const std::string& name, hid_t type) {
  const h5::Handle dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT), H5Dclose, action);
  const h5::Handle space(H5Dget_space(dataset), H5Sclose, action);
  std::vector<Item> items(H5Sget_simple_extent_npoints(space));
  h5::check(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, static_cast<void*>(items.data())),
            action);
  return items;
}

std::string take_text(char* text) {
  std::string copy = text;
  H5free_memory(text);
  return copy;
}

}  // namespace

ResultReader::ResultReader(const std::string& file) : file_(open_file(file)) {}

bool ResultReader::has(const std::string& dataset) const {
  // To HDF5 it is an error to ask about a member of a group that is missing.
  const std::size_t slash = dataset.rfind('/');
  return (slash == std::string::npos || has(dataset.substr(0, slash))) &&
         H5Lexists(file_, dataset.c_str(), H5P_DEFAULT) > 0;
}

std::vector<double> ResultReader::numbers(const std::string& dataset) const {
  return read_all<double>(file_, dataset, H5T_NATIVE_DOUBLE);
}

std::vector<std::string> ResultReader::labels(const std::string& dataset) const {
  std::vector<std::string> result;
  std::ranges::transform(read_all<char*>(file_, dataset, h5::text_type()),
                         std::back_inserter(result), take_text);
  return result;
}

std::string ResultReader::text_attribute(const std::string& name) const {
  const h5::Handle attribute(H5Aopen(file_, name.c_str(), H5P_DEFAULT), H5Aclose, action);
  char* text = nullptr;
  h5::check(H5Aread(attribute, h5::text_type(), static_cast<void*>(&text)), action);
  return take_text(text);
}

std::vector<double> ResultReader::final(const std::string& output, std::size_t scenario) const {
  const std::vector<std::string> names = labels("output");
  const auto row = std::ranges::find(names, output) - names.begin();
  if (row == std::ssize(names)) {
    fail("the result has no output {}", output);
  }
  const std::vector<double> all = numbers("final");
  const auto paths = std::ssize(all) / std::ssize(names) / std::ssize(numbers("scenario"));
  const auto first =
      all.begin() + (static_cast<std::ptrdiff_t>(scenario) * std::ssize(names) + row) * paths;
  return {first, first + paths};
}

std::string ResultReader::hash() const {
  std::string bytes;
  for (const char* dataset : {"final",
                              "status",
                              "stop_step",
                              "stopped",
                              "failed",
                              "final_mean",
                              "final_std_error",
                              "final_variance",
                              "final_min",
                              "final_max",
                              "final_count",
                              "final_covariance",
                              "final_quantile",
                              "final_tail_mean",
                              "final_histogram",
                              "final_histogram_edges",
                              "difference_mean",
                              "difference_std_error",
                              "time_mean",
                              "time_std_error",
                              "time_variance",
                              "time_count",
                              "time_quantile",
                              "time_tail_mean",
                              "time_histogram",
                              "time_running",
                              "trajectory",
                              "state",
                              "final_plain_mean",
                              "final_plain_std_error",
                              "control_coefficient",
                              "sensitivity_mean",
                              "sensitivity_std_error",
                              "step_difference_mean",
                              "step_difference_std_error",
                              "tally_absorbed_mean",
                              "tally_absorbed_std_error",
                              "tally_residence_mean",
                              "tally_signs_mean",
                              "tally_visits_outside",
                              "log_likelihood_mean",
                              "time_effective_sample_size",
                              "level_probability_mean",
                              "island_level",
                              "exercise/coefficients",
                              "sensitivity_volatility_mean",
                              "sensitivity_volatility_std_error",
                              "second_order_mean",
                              "level_count",
                              "level_mean"}) {
    if (has(dataset)) {
      const std::vector<double> values = numbers(dataset);
      bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
    }
  }
  return sha256(bytes).substr(0, 16);
}

}  // namespace manypaths::test
