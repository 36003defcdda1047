// The kernels' shortcuts give the numbers of the CPU, which takes none of them.
#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <nlohmann/json.hpp>

#include <cmath>
#include <limits>

#include "support/program.hpp"

namespace manypaths::test {
namespace {

using Nodes = std::vector<double>;

void check_equals_cpu(const std::string& arguments, const std::string& on_the_gpu = "",
                      int status = 0) {
  const nlohmann::json gpu = run_json(arguments + " " + on_the_gpu, status);
  const nlohmann::json cpu = run_json(arguments + " --backend cpu", status);
  for (const char* part : {"scenarios", "path_steps", "stopped", "failed"}) {
    BOOST_TEST((gpu.at(part) == cpu.at(part)), part << " of " << arguments << " " << on_the_gpu);
  }
}

template <class Number>
void write_npy(const std::string& file, const std::string& shape,
               const std::vector<Number>& values) {
  const std::string header = fmt::format(
      "{:<117}\n", fmt::format("{{'descr': '<f{}', 'fortran_order': False, 'shape': ({},)}}",
                               sizeof(Number), shape));
  write_file(file, std::string("\x93NUMPY\1\0\x76\0", 10) + header +
                       std::string(reinterpret_cast<const char*>(values.data()),
                                   values.size() * sizeof(Number)));
}

Nodes even_nodes(int count) {
  Nodes nodes(count);
  for (int i = 0; i < count; ++i) {
    nodes[i] = i / (count - 1.0);
  }
  return nodes;
}

// Gives the field's option. Among its values are zeros of both signs, and some that are missing.
template <class Number>
std::string write_field(const std::string& name, const std::vector<Nodes>& axes) {
  Words lengths;
  Words files;
  std::size_t size = 1;
  for (const Nodes& nodes : axes) {
    files.push_back(fmt::format("{}{}.npy", name, files.size()));
    write_npy(files.back(), lengths.emplace_back(std::to_string(nodes.size())), nodes);
    size *= nodes.size();
  }
  std::vector<Number> values(size);
  for (std::size_t i = 0; i < size; ++i) {
    const auto wave = static_cast<Number>(std::sin(static_cast<double>(i + name[0])));
    values[i] = i % 97 == 96 ? std::numeric_limits<Number>::quiet_NaN()
                : i % 5 < 2  ? 0 * wave
                             : wave;
  }
  write_npy(name + ".npy", fmt::format("{}", fmt::join(lengths, ",")), values);
  return fmt::format(" --table {0}={0}.npy:{1}", name, fmt::join(files, ","));
}

template <class Number>
void check_fields(const std::vector<Nodes>& axes, const std::vector<Nodes>& axes_of_v) {
  std::string arguments = "@field_points --paths 20000" + write_field<Number>("v", axes_of_v) +
                          write_field<Number>("line", {axes[2]});
  for (const char* name : {"u", "cells", "ring", "band"}) {
    arguments += write_field<Number>(name, axes);
  }
  check_equals_cpu(arguments);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(shortcuts, ScratchFolder)

BOOST_AUTO_TEST_CASE(fields_on_any_axes) {
  const std::vector<Nodes> even{even_nodes(3), even_nodes(11), even_nodes(31)};
  const std::vector<Nodes> odd{{0.5}, {1, 0.75, 0.5, 0.25, 0}, {0, 0.1, 0.15, 0.7, 1}};
  const std::vector<Nodes> nearly_even{{0, 1}, {0, 0.3, 0.5, 0.7, 1}, {1, 0.6, 0.3, 0}};
  check_equals_cpu("@field_points --paths 2000");
  for (const std::vector<Nodes>& axes : {even, odd, nearly_even}) {
    check_fields<float>(axes, axes);
    check_fields<double>(axes, even);
  }
}

BOOST_AUTO_TEST_CASE(fields_too_large_for_a_copy_of_their_corners) {
  const std::vector<Nodes> large{even_nodes(371), even_nodes(371), even_nodes(31)};
  check_fields<float>(large, large);
  check_fields<double>(large, large);
}

// The largest weights overflow a block's sums, or do not fit them at all.
BOOST_AUTO_TEST_CASE(tallies_with_few_cells_and_with_many) {
  for (const std::string cells : {"5", "150", "3000"}) {
    const std::string scored =
        "@scored --paths 300002 --bins signs.x=-1:0.5:7 --bins visits.x=0:1:";
    check_equals_cpu(scored + cells + " --sweep weight=1,-3,1e5,3e6,1e9");
    check_equals_cpu(scored + cells + " --antithetic --bins corners.a=0:2:2", "--block-size 100");
  }
}

// There are enough paths for a warp to keep spare ones.
BOOST_AUTO_TEST_CASE(short_paths_from_the_queue) {
  const std::string endings = "@endings --paths 5000001 --steps 100 --set hazard=";
  check_equals_cpu(endings + "0.9");
  check_equals_cpu(endings + "0.2 --generator fast", "--block-size 33");
  check_equals_cpu(endings + "0.2 --observe-at 0.03,0.1");
  check_equals_cpu(endings + "0.2 --sweep says_failed=-1,-3");
}

BOOST_AUTO_TEST_CASE(samplers_that_decide_in_floats) {
  const std::string draws = "@sampler_ranges --paths 65536 --steps 200";
  for (const char* options : {"", " --fast", " --precision single", " --set high=14"}) {
    check_equals_cpu(draws + options);
  }
}

BOOST_AUTO_TEST_CASE(long_lists) {
  check_equals_cpu("@lists --paths 5000 --steps 30");
  check_equals_cpu("@lists --paths 5000 --steps 30 --observe-at 0.5 --outputs state");
}

// There are enough paths for batches to outgrow the room for their states.
BOOST_AUTO_TEST_CASE(batches_that_store_no_states) {
  const std::string chains = "data/users/fission_chain.cpp --steps 1e5 --bins flux=-1.5:1.5:10";
  check_equals_cpu(chains + " --paths 12000001");
  check_equals_cpu(chains + " --paths 6000001 --sweep half_width=0.5,1 --quantiles 0.9");
}

BOOST_AUTO_TEST_CASE(a_calendar_of_short_segments) {
  for (const std::string model : {"gbm", "gbm --generator fast", "barrier", "heston"}) {
    check_equals_cpu(model + " --paths 5000 --times 0.1,0.2,0.3,0.6,0.7,0.8,0.85,1,1.1,1.2,2");
  }
}

BOOST_AUTO_TEST_CASE(every_math_function_in_both_arithmetics) {
  check_equals_cpu("@all_math --paths 65536 --steps 500");
  check_equals_cpu("@all_math --paths 65536 --steps 500 --fused");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
