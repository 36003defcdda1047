// show, export and plot, and the manual's worked examples.
#include <nlohmann/json.hpp>

#include <random>

#include "core/text.hpp"
#include "support/black_scholes.hpp"
#include "support/new_model.hpp"
#include "support/refusal.hpp"
#include "support/result_reader.hpp"

namespace manypaths::test {
namespace {

namespace fs = std::filesystem;

Finished call(const std::string& arguments) { return manypaths(words(arguments)); }

void edit_copy(const std::string& statement) {
  fs::copy_file("r.h5", "edited.h5", fs::copy_options::overwrite_existing);
  const Finished finished = execute(
      {python(), "-c", "import h5py\nwith h5py.File('edited.h5', 'r+') as f: " + statement});
  BOOST_TEST_REQUIRE(finished.status == 0, finished.err);
}

void check_all_refuse(const std::string& file, const std::string& cause) {
  for (const std::string command : {"show ", "export ", "plot "}) {
    check_refused(call(command + file), cause);
  }
}

struct Study : ScratchFolder {
  Study() {
    write_file("s.csv", "label,hazard\n\"=SUM(A1),x\",0.01\n$a^$,0.03\n");
    ran =
        run("@endings --scenarios s.csv --paths 300 --steps 40 --observe-every 20 --keep-paths 2 "
            "--quantiles 0.5 --tail-means 0.9 --covariance -o r.h5 --json");
  }
  Finished ran;
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(analysis, Study)

BOOST_AUTO_TEST_CASE(show_repeats_the_runs_results) {
  BOOST_TEST(call("show r.h5 --json").out == ran.out);
  const std::string shown = call("show r.h5").out;
  for (const char* part : {"--scenarios s.csv", "2 scenarios of 300 paths", "difference from first",
                           "unfinished", "█"}) {
    BOOST_TEST(contains(shown, part), part);
  }
}

BOOST_AUTO_TEST_CASE(export_writes_exact_numbers_and_no_formulas) {
  const auto lines = [](const std::string& part) {
    const std::string text = call("export r.h5 --what " + part).out;
    const auto views = split(trim(text), '\n');
    return Words(views.begin(), views.end());
  };
  const double mean = nlohmann::json::parse(ran.out)["scenarios"][0]["outputs"]["x"]["mean"];
  BOOST_TEST(lines("summary")[1].starts_with(fmt::format("0,\"'=SUM(A1),x\",0.01,x,{},", mean)));
  BOOST_TEST(lines("paths")[0] == "scenario,label,hazard,path,status,stop_step,x,steps,stopped");
  BOOST_TEST(lines("summary")[0].ends_with(
      ",difference_std_error,failed,stopped,quantile_std_error_0.5,tail_mean_std_error_0.9"));
  BOOST_TEST(contains(call("export r.h5").err, "had not stopped"));
  BOOST_TEST(lines("paths").size() == 601U);
  BOOST_TEST(lines("time")[0].ends_with(
      "output,step,time,mean,std_error,variance,count,quantile_0.5,tail_mean_0.9,running,"
      "quantile_std_error_0.5,tail_mean_std_error_0.9"));
  BOOST_TEST(lines("time").size() == 19U);
  BOOST_TEST(lines("trajectories").size() == 13U);
  BOOST_TEST(call("export r.h5 -o out.csv").status == 0);
  BOOST_TEST(read_file("out.csv") == call("export r.h5").out);
  check_refused(call("export r.h5 -o out.csv"), "--force");
  check_refused(call("export r.h5 -o r.h5 --force"), "the result itself");
}

BOOST_AUTO_TEST_CASE(no_two_exported_columns_share_a_name) {
  write_file("model.cpp", replace_all(new_model("above_level", "time"), "sigma", "time"));
  run_json("model.cpp --paths 2 --steps 1 --sweep time=1,2 --keep-paths 1 -o t.h5");
  BOOST_TEST(call("export t.h5 --what trajectories")
                 .out.starts_with("scenario,swept_time,path,time,x,output_time\n"));
}

BOOST_AUTO_TEST_CASE(plot_draws_every_kind_in_every_format) {
  for (const auto& [file, start] :
       {std::pair("p.png", "\x89PNG"), {"p.svg", "<?xml"}, {"p.pdf", "%PDF"}}) {
    const Finished plotted =
        call(std::string("plot r.h5 --kind histogram,fan,survival,sweep --outputs x -o ") + file);
    BOOST_TEST_REQUIRE(plotted.status == 0, plotted.err);
    BOOST_TEST(read_file(file).starts_with(start));
  }
  BOOST_TEST(contains(read_file("p.svg"), "share of paths still running"));
  check_refused(call("plot r.h5 --outputs y --kind fan"), "there is no output 'y'");
  check_refused(call("plot r.h5 -o p.jpg"), ".png, .svg or .pdf");
  write_file("matplotlib.py", "raise ImportError(name='matplotlib')");
  const Finished lacking =
      execute({"env", "PYTHONPATH=.", "MANYPATHS_PYTHON=" + python(), program(), "plot", "r.h5"});
  BOOST_TEST((lacking.status == 1 && contains(lacking.err, "pip install h5py matplotlib")),
             lacking.err);
}

BOOST_AUTO_TEST_CASE(a_partial_file_says_how_far_it_got) {
  edit_copy("f['progress'][:] = [75, 2**64 - 76]");
  BOOST_TEST(contains(call("show edited.h5").out, "got to 75 of 300 paths (25.0%)"));
  BOOST_TEST(std::ranges::count(call("export edited.h5 --what paths").out, '\n') == 151);
  check_refused(call("export edited.h5"), "got to 75 of 300");
  fs::rename("edited.h5", "r.h5.partial");
  BOOST_TEST(contains(call("show r.h5").err, "not the unfinished run in 'r.h5.partial'"));
  fs::remove("r.h5");
  BOOST_TEST(contains(call("show r.h5").out, "got to 75 of 300 paths"));
}

BOOST_AUTO_TEST_CASE(foreign_later_and_damaged_files_get_a_message) {
  check_all_refuse("none.h5", "No such file");
  check_all_refuse("s.csv", "not an HDF5 file");
  edit_copy("del f.attrs['format']");
  check_all_refuse("edited.h5", "not a manypaths result");
  edit_copy("f.attrs['format_version'] = '2.0'");
  check_all_refuse("edited.h5", "format version '2.0'");
  edit_copy("f.attrs['format_version'] = '1.7'; f['later'] = 1");
  BOOST_TEST(call("show edited.h5 --json").out == ran.out);
  edit_copy("del f['final_min']");
  check_all_refuse("edited.h5", "final_min");
  edit_copy("del f['final_max']; f['final_max'] = [1.0]");
  check_all_refuse("edited.h5", "final_max");

  const std::string whole = read_file("r.h5");
  write_file("edited.h5", whole.substr(0, whole.size() / 2));
  check_all_refuse("edited.h5", "damaged or truncated");
  std::mt19937 engine(8);
  for (int trial = 0; trial < 150; ++trial) {
    std::string bytes = whole;
    // Every second trial hits the heap of texts, which has no checksum.
    const std::size_t at =
        trial % 2 == 0 ? whole.find("GCOL") + engine() % 4096 : engine() % (bytes.size() - 8);
    for (std::size_t i = at; i < at + 8; ++i) {
      bytes[i] = static_cast<char>(engine());
    }
    write_file("edited.h5", bytes);
    const Finished shown = execute({"timeout", "60", program(), "show", "edited.h5"});
    BOOST_TEST((shown.status == 0 || (shown.status == 2 && contains(shown.err, "edited.h5"))),
               "at " << at << ": " << shown.status << " " << shown.err);
  }
}

BOOST_AUTO_TEST_CASE(states_resampled_in_xarray_can_be_continued) {
  BOOST_TEST_REQUIRE(run("double_well --paths 50 --save-state -o saved.h5").status == 0);
  const Finished resampled = execute(
      {python(), "-c",
       "import xarray; xarray.load_dataset('saved.h5').isel(path=[0, 0, 7]).to_netcdf('few.h5')"});
  BOOST_TEST_REQUIRE(resampled.status == 0, resampled.err);
  const auto json = run_json("double_well --initial few.h5 --steps 5");
  BOOST_TEST((json["paths"] == 3 && json["first_step"] == 2000 &&
              contains(json["warnings"].dump(), "resampled")));
}

// Each page's commands run as typed, but on fewer paths; then its Python runs.
BOOST_AUTO_TEST_CASE(the_worked_examples_run) {
  fs::create_directory_symlink(test_file(""), "data");
  const std::string preamble = "set -e; manypaths() { \"$0\" \"$@\"; }\n";
  int blocks = 0;
  for (const char* page : {"example-risk.md", "statistics.md", "inputs.md", "running.md"}) {
    for (std::string block : code_blocks(page, "sh")) {
      for (const auto& [full, reduced] : {std::pair("--paths 1e6", "--paths 300"),
                                          {"--paths 2e5", "--paths 300"},
                                          {"--replicates 500", "--replicates 2"},
                                          {"=0.1%", "=2%"},
                                          {"--steps 250", "--steps 10"},
                                          {"--steps 20000", "--steps 1000"},
                                          {"--steps 200 ", "--steps 40 "}}) {
        block = replace_all(block, full, reduced);
      }
      const Finished finished = execute({"sh", "-c", preamble + block, program()});
      BOOST_TEST(finished.status == 0, block << finished.err);
      BOOST_TEST((contains(finished.out, "95% interval") && !contains(finished.out, "nan")),
                 block << finished.out);
      ++blocks;
    }
    for (const std::string& block : code_blocks(page, "python")) {
      const Finished finished = execute({python(), "-c", block});
      BOOST_TEST(finished.status == 0, block << finished.err);
      ++blocks;
    }
  }
  BOOST_TEST(blocks >= 7);
  for (const char* picture :
       {"risk.png", "vega.png", "exposure.png", "escape.png", "forecast.png"}) {
    BOOST_TEST(read_file(picture).starts_with("\x89PNG"), picture);
  }
  BOOST_TEST(read_file("study.pdf").starts_with("%PDF"));
  BOOST_TEST(ResultReader("risk.h5").numbers("scenario").size() == 27);
  // A header, and a row for each of the three strikes and six outputs.
  BOOST_TEST(std::ranges::count(read_file("summary.csv"), '\n') == 1 + 3 * 6);
  const ResultReader study("study.h5");
  BOOST_TEST(std::abs(study.numbers("final_mean").at(6 + 1) - black_scholes::call()) <
             4 * study.numbers("final_std_error").at(6 + 1));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
