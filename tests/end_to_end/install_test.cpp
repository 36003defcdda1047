// Each kind of installation, moved elsewhere, runs a shipped model and a new source.
#include <boost/test/unit_test.hpp>

#include "device/cuda/gpu.hpp"
#include "support/new_model.hpp"

namespace manypaths::test {
namespace {

namespace fs = std::filesystem;

void must(const Words& command) {
  const Finished finished = execute(command);
  BOOST_TEST_REQUIRE(finished.status == 0, shell_command(command) << "\n"
                                                                  << finished.out << finished.err);
}

fs::path entry_ending_in(const std::string& ending) {
  for (const auto& entry : fs::directory_iterator(".")) {
    if (entry.path().string().ends_with(ending)) {
      return entry.path();
    }
  }
  fail("no file ends in {}", ending);
}

void use_installation(const fs::path& prefix) {
  fs::rename(prefix, "moved");
  for (const auto& entry : fs::recursive_directory_iterator("moved")) {
    BOOST_TEST(!entry.is_symlink(), entry.path() << " may lead back to the checkout");
  }
  must({"moved/bin/manypaths", "run", "heston", "--paths", "99", "--params",
        "moved/share/manypaths/data/heston_long_dated.toml"});
  must({"moved/bin/manypaths", "new", "mine"});
  must({"moved/bin/manypaths", "run", "mine.cpp", "--paths", "99"});
  for (const auto& entry : fs::directory_iterator(environment("MANYPATHS_CACHE"))) {
    if (entry.path().extension() == ".inputs") {
      BOOST_TEST(contains(read_file(entry.path()), "moved/include/manypaths/model.hpp"));
    }
  }
  BOOST_TEST(fs::exists("moved/share/bash-completion/completions/manypaths"));
}

void pack(const std::string& generator) {
  must({"cpack", "--config", installation_folder() / "CPackConfig.cmake", "-G", generator, "-B",
        fs::current_path()});
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(installing, EmptyCache)

BOOST_AUTO_TEST_CASE(cmake_install_and_find_package) {
  must({"cmake", "--install", installation_folder(), "--prefix", "prefix"});
  use_installation("prefix");
  write_file("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.22)
project(mine CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(manypaths 0.1 REQUIRED)
manypaths_add_plugin(mine mine.cpp)
target_compile_definitions(mine PRIVATE ON "TEXT=\"a b\"" )
)");
  write_file("it's mine.hpp", "// before\n");
  write_file("mine.cpp", "#include \"it's mine.hpp\"\n" + read_file("mine.cpp"));
  must({"cmake", "-S", ".", "-B", "build", "-DCMAKE_PREFIX_PATH=" + fs::absolute("moved").string(),
        built_with_cuda() ? "-DMANYPATHS_CUDA=ON" : "-DMANYPATHS_CUDA=OFF",
        "-DCMAKE_CUDA_ARCHITECTURES=75-virtual"});
  must({"cmake", "--build", "build"});
  write_file("it's mine.hpp", "// after\n");
  must({"cmake", "--build", "build"});
  must({"moved/bin/manypaths", "run", "build/mine.so", "--paths", "99", "-o", "r.h5"});
  BOOST_TEST(manypaths({"show", "r.h5", "--header", "it's mine.hpp"}).out == "// after\n");
  must({"moved/bin/manypaths", "verify", "r.h5", "--model", "mine.cpp"});
  BOOST_TEST((Plugin("build/mine.so").table().gpu_binary != nullptr) == built_with_cuda());
  BOOST_TEST(Plugin("build/mine.so").table().definitions == "#define ON 1\n#define TEXT \"a b\"\n");
}

BOOST_AUTO_TEST_CASE(the_manuals_program_links_with_the_installed_engine) {
  must({"cmake", "--install", installation_folder(), "--prefix", "prefix"});
  fs::rename("prefix", "moved");
  write_file("CMakeLists.txt", code_blocks("engine.md", "cmake").at(0));
  write_file("implied.cpp", code_blocks("engine.md", "cpp").at(0));
  must(
      {"cmake", "-S", ".", "-B", "build", "-DCMAKE_PREFIX_PATH=" + fs::absolute("moved").string()});
  must({"cmake", "--build", "build"});
  const Finished finished = execute({"build/implied"});
  BOOST_TEST(finished.out == code_blocks("engine.md", "text").at(0), finished.out);
  BOOST_TEST(finished.err == "");
}

BOOST_AUTO_TEST_CASE(tarball) {
  pack("TGZ");
  must({"tar", "xf", entry_ending_in(".tar.gz")});
  use_installation(entry_ending_in("-Linux"));
}

BOOST_AUTO_TEST_CASE(debian_package, *boost::unit_test::precondition([](auto) {
                       return fs::exists("/etc/debian_version");
                     })) {
  pack("DEB");
  const std::string needs =
      execute({"dpkg-deb", "--field", entry_ending_in(".deb"), "Depends"}).out;
  BOOST_TEST((contains(needs, "libhdf5") && contains(needs, "g++")), needs);
  must({"dpkg-deb", "--extract", entry_ending_in(".deb"), "root"});
  const auto has_kernels = [](const fs::path& plugin) {
    return contains(read_file(plugin), "mp_gpu_codes");
  };
  BOOST_TEST(has_kernels("root/usr/lib/manypaths/plugins/heston.so") == built_with_cuda());
  BOOST_TEST(!has_kernels(shipped_plugin("heston")));
  use_installation("root/usr");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
