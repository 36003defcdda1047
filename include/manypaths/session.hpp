// Runs models from a C++ program. Link with the CMake target manypaths::engine. Models themselves
// include model.hpp, and not this file.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace mp {

// Named columns of numbers, with the values given row by row. No names stand for no table.
struct Columns {
  std::vector<std::string> names;
  std::vector<double> values;
};

// A surface has its values row by row. A curve has no columns.
struct Grid {
  std::vector<double> rows;
  std::vector<double> columns;
  std::vector<double> values;
};

struct Run {
  std::string model;  // an installed model's name, a plugin or a .cpp source
  // Options of `manypaths run`, as a name without its dashes and a text. A flag's text is empty.
  std::vector<std::pair<std::string, std::string>> options{};
  std::map<std::string, std::vector<double>> parameters{};  // one value fills an array
  std::map<std::string, std::vector<std::vector<double>>> matrices{};
  std::map<std::string, Grid> tables{};
  Columns scenarios{};
  Columns path_parameters{};
  Columns initial_states{};
  std::string file{};  // a new result file, which then takes the arrays of single paths
};

struct Array {
  std::vector<std::string> axes;
  std::vector<std::size_t> shape;
  std::vector<double> values;  // the last axis runs fastest
};

struct Result {
  std::vector<std::string> outputs;     // the labels of the axis "output"
  std::map<std::string, Array> arrays;  // by their names in a result file
  std::vector<std::string> warnings;    // and what is known of any paths that failed

  // An output's entry in an array such as "final_mean". Throws std::out_of_range if there is none.
  [[nodiscard]] double at(const std::string& array, const std::string& output,
                          std::size_t scenario = 0) const;
};

// Bad input, which is refused before anything is computed.
struct InputError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// The run was told to stop. If it has a file, `manypaths resume` can finish it.
struct Cancelled : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Keeps models, threads and GPU memory warm between runs. It carries out one run at a time, so give
// each thread its own.
class Session {
 public:
  Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  Result run(const Run& run, const std::stop_token& stop = {});

 private:
  struct Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace mp

#pragma GCC visibility pop
