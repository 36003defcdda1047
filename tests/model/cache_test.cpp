#include <csignal>
#include <list>
#include <thread>

#include "model/catalog.hpp"
#include "model/compiler.hpp"
#include "model/toolchain.hpp"
#include "support/estimate.hpp"
#include "support/new_model.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

namespace fs = std::filesystem;

// A model whose result is the START of its header.
void write_model(const fs::path& file, int start) {
  write_file(file, "#include \"start.hpp\"\n" + new_model(".x = 0", ".x = START"));
  write_file(file.parent_path() / "start.hpp", fmt::format("#define START {}\n", start));
}

Words command(const std::string& file, const std::string& options = "") {
  Words words =
      run_command("x --paths 1 --steps 1 --set sigma=0 --set rate=1e-300 --json " + options);
  words[2] = file;
  return words;
}

struct Ran {
  double start;
  bool compiled;
  bool operator==(const Ran&) const = default;
};

Ran outcome(const Finished& finished) {
  BOOST_TEST_REQUIRE(finished.status == 0, finished.err);
  return {outputs_of(nlohmann::json::parse(finished.out))["x"]["mean"],
          contains(finished.err, "compiling")};
}

Ran ran(const std::string& options = "") { return outcome(execute(command("model.cpp", options))); }

}  // namespace

BOOST_FIXTURE_TEST_SUITE(cache, EmptyCache)

BOOST_AUTO_TEST_CASE(only_a_changed_source_include_or_flag_rebuilds) {
  write_model("model.cpp", 1);
  BOOST_CHECK(ran() == (Ran{1, true}));
  BOOST_CHECK(ran("--seed 2") == (Ran{1, false}));
  const auto time = fs::last_write_time("start.hpp");
  write_file("start.hpp", "#define START 2\n");
  fs::last_write_time("start.hpp", time);
  BOOST_CHECK(ran() == (Ran{2, true}));
  BOOST_CHECK(ran("--fused") == (Ran{2, true}));
  BOOST_CHECK(ran() == (Ran{2, false}));
  write_file("model.cpp", new_model(".x = 0", ".x = 3"));
  BOOST_CHECK(ran() == (Ran{3, true}));
  BOOST_TEST(files() == (Words{"model.cpp", "start.hpp"}));
}

BOOST_AUTO_TEST_CASE(kills_concurrent_runs_and_damage_are_survived) {
  write_model("model.cpp", 4);
  const fs::path folder = environment("MANYPATHS_CACHE");
  {
    const Process killed(command("model.cpp"));
    for (int tries = 0; tries < 6000 && fs::is_empty(folder); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }
  std::list<Process> together;
  for (int i = 0; i < 3; ++i) {
    together.emplace_back(command("model.cpp"));
  }
  for (Process& process : together) {
    BOOST_TEST(outcome(process.wait()).start == 4);
  }
  BOOST_CHECK(ran() == (Ran{4, false}));
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".so") {
      fs::resize_file(entry.path(), 5000);
    }
  }
  BOOST_CHECK(ran() == (Ran{4, true}));
}

// Another installation of the same version may have other headers.
BOOST_AUTO_TEST_CASE(a_kernel_is_kept_for_one_installation,
                     *boost::unit_test::precondition([](auto) {
                       return find_nvcc().has_value();
                     })) {
  write_model("model.cpp", 1);
  ModelSource source;
  source.file = "model.cpp";
  BOOST_TEST(
      contains(KernelCompiler(source, {}, {}).fingerprint(), installation_folder().string()));
}

BOOST_AUTO_TEST_CASE(file_names_stay_text) {
  const fs::path file = R"(a b,'c' "d" $(touch ran) #1/-o;`touch ran`.cpp)";
  fs::create_directory(file.parent_path());
  write_model(file, 5);
  BOOST_CHECK(outcome(execute(command(file))) == (Ran{5, true}));
  BOOST_CHECK(outcome(execute(command(file))) == (Ran{5, false}));
  BOOST_TEST(manypaths({"build", file, "-o", "out.so"}).status == 0);
  BOOST_TEST(outcome(execute(command("out.so"))).start == 5);
  BOOST_TEST(files() == (Words{file.parent_path(), "out.so"}));
}

BOOST_AUTO_TEST_CASE(a_cpu_run_never_calls_nvcc_and_an_open_cache_is_refused) {
  write_model("model.cpp", 6);
  BOOST_TEST(
      outcome(execute(Words{"env", "MANYPATHS_NVCC=false"} + command("model.cpp", "--backend cpu")))
          .start == 6);
  fs::permissions(environment("MANYPATHS_CACHE"), fs::perms::all);
  check_refused(execute(command("model.cpp")), "others can write to the cache folder");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
