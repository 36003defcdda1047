// Every option of a run survives each of the forms that the field table gives it.
#include "plan/option_table.hpp"

#include <boost/test/unit_test.hpp>

#include "store/hdf5_writer.hpp"
#include "store/stored_settings.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

// A valid text that is not the option's default.
std::string sample_of(const RunOption& field) {
  static const std::map<std::string, std::string> special{{"set", "m=1,0.1;0.3,1e-300"},
                                                          {"generator", "sobol"},
                                                          {"precision", "single"},
                                                          {"kinetics", "ode"},
                                                          {"shard", "2/5"},
                                                          {"today", "2027-03-15"},
                                                          {"backend", "cpu"},
                                                          {"simd", "avx2"},
                                                          {"params-memory", "constant"},
                                                          {"draw", "rate=normal(0.05,0.01)"},
                                                          {"event", "fixing=0.5,3M"},
                                                          {"sweep", "spot=90:110:3"},
                                                          {"total-error", "call=0.01"},
                                                          {"tolerance", "call=0.1%"}};
  if (special.contains(field.name)) {
    return special.at(field.name);
  }
  switch (field.codec.kind) {
    case OptionCodec::Kind::flag:
      return "";
    case OptionCodec::Kind::count:
      return "17";
    default:
      return "0.30000000000000004";
  }
}

RunSpec with_only(const RunOption& field) { return RunSpec().set(field.name, sample_of(field)); }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(option_table, ScratchFolder)

BOOST_AUTO_TEST_CASE(an_option_changes_its_own_field_and_no_other) {
  for (const RunOption& field : run_options()) {
    const RunSpec spec = with_only(field);
    for (const RunOption& other : run_options()) {
      const bool is_set =
          &other == &field ||
          (field.name == "fast" && (other.name == "generator" || other.name == "fused"));
      BOOST_TEST(other.is_default(spec) == !is_set, field.name << " and " << other.name);
    }
  }
}

BOOST_AUTO_TEST_CASE(an_option_comes_back_as_the_words_that_set_it) {
  for (const RunOption& field : run_options()) {
    Words expected{"--" + field.name, sample_of(field)};
    std::erase(expected, "");
    BOOST_TEST(option_words(with_only(field), field.role) == expected, field.name);
  }
}

BOOST_AUTO_TEST_CASE(a_stored_option_comes_back_from_a_file) {
  const h5::Lock lock;
  for (const RunOption& field : run_options()) {
    if (field.attribute.empty()) {
      continue;
    }
    const RunSpec spec = with_only(field);
    const Plan plan{{spec.precision}, {},           spec.grid, spec.noise, spec.sampling,
                    spec.outputs,     spec.methods, {},        {}};
    h5::Writer writer(field.name + ".h5");
    write_settings(writer, plan);
    writer.close();
    const RunSpec read = spec_of(read_settings(h5::Reader(field.name + ".h5")));
    BOOST_TEST(field.codec.get(read) == field.codec.get(spec), field.name);
  }
}

BOOST_AUTO_TEST_CASE(the_help_lists_every_option) {
  const std::string help = manypaths({"run", "--help"}).out + manypaths({"filter", "--help"}).out +
                           manypaths({"split", "--help"}).out;
  for (const RunOption& field : run_options()) {
    BOOST_TEST(contains(help, "  --" + field.name + " "), field.name);
  }
}

BOOST_AUTO_TEST_CASE(a_misspelt_option_gets_a_suggestion) {
  check_refuses([] { RunSpec().set("antithetics"); }, "antithetic'");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
