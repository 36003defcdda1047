#include "model/fixed_axes.hpp"

#include <boost/test/unit_test.hpp>

namespace manypaths::test {
namespace {

bool is_fixable(const std::string& code) {
  const Header source{"m.cpp",
                      "MP_AXES((n, 1, 9), (m, 1, 9)); MP_STATE(x, a[n], b[3][n]);\n" + code};
  return std::ranges::count(find_fixable_axes({&source, 1}), "n") > 0;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(fixed_axes)

BOOST_AUTO_TEST_CASE(indices_that_count_up_to_the_length_are_understood) {
  for (const char* code : {
           "for (int i = 0; i < p.n_n; ++i) s.a[i] += s.b[k][i] * in.dw(i);",
           "for (auto i = 1; i < c.p.n_n; i++) if (s.a[0] > 0) { s.a[i] = 1; }",
           "for (int i = 0; i < p.n_n; ++i) for (int j = 0; j <= i; ++j) s.a[i] += s.a[j];",
           "const int count = p.n_n; Real u[n], v[n]; for (int i = 0; i < count; ++i) u[i] = v[i];",
           "return {.x = 1.0 / p.n_n, .a = {}};",
           "#ifndef ROOM\n#define ROOM 9\n#endif\nfor (int j = 0; j < m; ++j) x += 1;",
       }) {
    BOOST_TEST(is_fixable(code), code);
  }
}

// Each of these could see the room beyond the length, or the size of that room.
BOOST_AUTO_TEST_CASE(any_other_use_keeps_the_declared_room) {
  for (const char* code : {
           "static constexpr mp::Noise noise{.brownian = n};",
           "s.x /= n;",
           "MP_AXES((k, 1, n));",
           "for (int i = 0; i < n; ++i) s.a[i] = 0;",
           "for (int i = 0; i <= p.n_n; ++i) s.a[i] = 0;",
           "for (int i = 0; i < p.n_n + 1; ++i) s.a[i] = 0;",
           "for (int i = 0; i < p.n_m; ++i) s.a[i] = 0;",
           "for (int i = 0; i < p.n_n; ++i) s.a[i + 1] = 0;",
           "for (int i = 0; i < p.n_n; ++i) { ++i; s.a[i] = 0; }",
           "for (int i = 0; i < p.n_n; ++i) { i += 2; s.a[i] = 0; }",
           "for (int i = 0; i < p.n_n; ++i) { int& j = i; j = 8; s.a[i] = 0; }",
           "for (int i = 0; i < p.n_n; ++i) for (int i = 0; i < 9; ++i) s.a[i] = 0;",
           "for (int i = 0; i < p.n_n; ++i) { } s.a[i] = 0;",
           "for (int i = 0; i < p.n_n; ++i) s.b[i][5] = 0;",
           "for (int i = 0; i < p.n_n; ++i) sum(&s.a[i]);",
           "for (int i = 0; i < p.n_n; ++i) sum(s.b[i]);",
           "int count = p.n_n; count = 9; for (int i = 0; i < count; ++i) s.a[i] = 0;",
           "struct C { int n_n; }; for (int i = 0; i < c.n_n; ++i) s.a[i] = 0;",
           "s.a[int(s.x)] = 1;",
           "s.a[4] = 1;",
           "for (Real value : s.a) s.x += value;",
           "s.x = sizeof(State);",
           "auto& [y, u, v] = s; s.x = u[8];",
           "s.x = ((Real*)&s)[8];",
           "Real u[n + 1];",
           R"(MP_TABLES((curve[n], "t", 0, ""));)",
           "#define LAST s.a[8]\ns.x = LAST;",
           "#define ALL a\ns.x = s.ALL[8];",
           "#define ROOM n\ns.x = ROOM;",
       }) {
    BOOST_TEST(!is_fixable(code), code);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
