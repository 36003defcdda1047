#include <random>

#include "core/text.hpp"
#include "input/array_file.hpp"
#include "input/named_columns.hpp"
#include "input/table_file.hpp"
#include "input/units.hpp"
#include "support/refusal.hpp"

namespace manypaths::test {
namespace {

using Values = std::vector<double>;

Diagnostics notes;  // of the last file that was read

ParameterTable read(const std::string& text,
                    const Words& known = {"spot", "dividend_yield", "spots[0]"}) {
  write_file("t.csv", text);
  return read_named_columns("t.csv", {known}, notes = {});
}

InputTable read_table(const std::string& text, unsigned rank, const std::string& columns = "") {
  write_file("t.csv", text);
  return read_csv_table(TableSource("t.csv" + columns),
                        rank == 1 ? Words{"time", "rate"} : Words{"time", "price", "volatility"},
                        {}, notes = {});
}

std::vector<Values> read_array(const std::string& text) {
  write_file("t.csv", text);
  return read_array_file("t.csv", notes = {});
}

// Rows of numbers under the header spot, dividend_yield, saved in a way chosen at random.
std::string save_somehow(const Values& values, std::mt19937& engine) {
  const auto pick = [&](const Words& choices) { return choices[engine() % choices.size()]; };
  const std::string delimiter = pick({",", ";", "\t", ", "});
  const std::string mark = delimiter[0] == ',' ? "." : pick({".", ","});
  const std::string quote_mark = pick({"", "\""});
  const std::string end = pick({"", delimiter}) + pick({"\n", "\r\n", "\r", "\n\n"});
  const bool has_index = engine() % 2 == 0;
  const auto row = [&](const std::string& index, const std::string& a, const std::string& b) {
    return (has_index ? index + delimiter : "") + quote_mark + a + quote_mark + delimiter +
           quote_mark + b + quote_mark + end;
  };
  std::string text = pick({"", "\xef\xbb\xbf"}) +
                     pick({"", "Inputs of May 2024" + end, "# saved by hand" + end + end});
  text += row("", pick({"spot", "SPOT", " Spot "}), pick({"dividend_yield", "Dividend yield"}));
  for (std::size_t i = 0; i < values.size(); i += 2) {
    text += row(std::to_string(i / 2), replace_all(fmt::format("{}", values[i]), ".", mark),
                replace_all(fmt::format("{:.17e}", values[i + 1]), ".", mark));
  }
  return text;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(csv, ScratchFolder)

BOOST_AUTO_TEST_CASE(what_programs_write_reads_like_a_clean_file) {
  for (const char* text :
       {"spot,dividend_yield\n1200.5,0.07\n-3,0\n",
        "sep=;\nspot;dividend_yield\n1.200,5;7 %\n\u22123;0\n;\n",
        "Report,,\ncreated,2024,\n,,\nSpot,Dividend Yield,\n\"1,200.50\",7%,\n-3,0%,\n",
        "created,2024\nspot,dividend_yield\n1200.5,0.07\n-3,0\n",
        "label,spot,dividend_yield,Notes\nup; then down,1200.5,0.07,see;5\nb,-3,0,\n",
        ",spot,dividend_yield\n0,1200.5,0.07\n1,-3.0,0.0\n",
        "Unnamed: 0,spot,dividend_yield\n0,1200.5,0.07\n1,-3.0,0.0\n",
        "\"\";\"spot\";\"dividend_yield\"\n\"1\";1200,5;0,07\n\"2\";-3;0\n",
        "\"spot\" \"dividend_yield\"\n\"1\" 1200.5 0.07\n\"2\" -3 0\n",
        "# spot dividend_yield\n1.2005e+03 7.000000000000000666e-02\n-3.0e+00 0.0e+00\n",
        "# my draws\n# spot,dividend_yield\n1200.5,0.07\n# the second\n-3,0\n",
        "#TYPE Object\n\"spot\",\"dividend_yield\"\n\"1200.5\",\"0.07\"\n\"-3\",\"0\"\n",
        "spot,dividend_yield\n1200.5,0.07\nspot,dividend_yield\n-3,FALSE",
        "name,spot,dividend_yield\n\"a, \"\"b\"\"\nc\",1200.5,0.07\nd,-3,0\n"}) {
    BOOST_TEST_INFO_SCOPE(text);
    BOOST_CHECK_NO_THROW(BOOST_TEST(read(text).values == (Values{1200.5, 0.07, -3, 0})));
  }
  BOOST_TEST(read("spot dividend_yield\n90 100\n95 200\n").values == (Values{90, 100, 95, 200}));
  BOOST_TEST(read("spot,\tdividend_yield\n90,\t1\n95,\t2\n").values == (Values{90, 1, 95, 2}));
  BOOST_TEST(read("spot\n1 200\n3 400\n").values == (Values{1200, 3400}));
  BOOST_TEST(read("spot\n0,5\n1,25\n").values == (Values{0.5, 1.25}));
  BOOST_TEST(read(",spot\nlow,1\nhigh,2\n").labels == (Words{"low", "high"}));
  BOOST_TEST(read("Title\nspot\n2\n").values == Values{2});
  BOOST_TEST(read("label,spots[0]\n\"a, \"\"b\"\"\",1\n").labels == Words{"a, \"b\""});
}

BOOST_AUTO_TEST_CASE(what_is_wrong_or_ambiguous_gets_line_and_column) {
  const std::pair<std::string, const char*> cases[] = {
      {"spot;dividend_yield\n1,234;5\n",
       "t.csv:2: column 1 is '1,234', which could be 1234 or 1.234"},
      {"spot;dividend_yield\n0,5;1\n2;0.5\n",
       "t.csv:3: column 2 is '0.5', but the file's other numbers have a decimal comma"},
      {"spot,dividend_yield\n1,2\n3,\n4,5\n6,7\n", "t.csv:3: column 2 is empty"},
      {"spot,dividend_yield\n1,NA\n3,4\n", "t.csv:2: column 2 is 'NA'"},
      {"spot,dividend_yield\n1,2\nNA,NA\n3,4\n", "t.csv:3: column 1 is 'NA'"},
      {"spot,dividend_yield\n1,2\n1,inf\n", "t.csv:3: column 2 is 'inf'"},
      {"spot,dividend_yield\n1,2\n3,4,5\n6,7\n8,9\n1,1\n",
       "t.csv:3: column 3 has a value but no header"},
      {"spot,dividend_yeld\n1,2\n",
       "t.csv:1: column 2 is headed 'dividend_yeld', which the model does not have; did you mean"},
      {"spot,dividend_yield\n#DIV/0!,2\n3,4\n", "t.csv:2: column 1 is '#DIV/0!'"},
      {"label,spot\na,n/a\nb,4\n", "t.csv:2: column 2 is 'n/a'"},
      {"label,spot\n#1,3\nb,4\n", "t.csv:2: column 1 starts with #"},
      {"label,spot\na,3\nb,4\nTotal,7\n", "t.csv:4: this row looks like a total"},
      {"spot\n90\n\"\"\n110\n", "t.csv:3: column 1 is empty"},
      {"spot,Spot\n1,2\n", "t.csv:1: column 2 is a second spot"},
      {"1,2\n3,4\n", "t.csv:1: the numbers need a header"},
      {"spot,dividend_yield\n1,2\n3,\"4\n", "t.csv:3: column 2 opens a quote"},
      {"spot,dividend_yield\n", "no rows of numbers"},
      {"", "no rows of numbers"},
      {"spot\n1" + std::string(70000, ','), "limit of 65,536 columns"}};
  for (const auto& pair : cases) {
    check_refuses([&] { read(pair.first); }, pair.second);
  }
}

BOOST_AUTO_TEST_CASE(any_way_of_saving_gives_the_numbers_back_and_damage_never_crashes) {
  std::mt19937 engine(6);
  for (int trial = 0; trial < 1500; ++trial) {
    Values values(2 * (1 + engine() % 6));
    for (double& value : values) {
      value = std::normal_distribution(0.0, 1.0)(engine) *
              std::pow(10.0, static_cast<int>(engine() % 9) - 4);
    }
    std::string text = save_somehow(values, engine);
    BOOST_TEST_INFO_SCOPE(text);
    BOOST_REQUIRE_NO_THROW(BOOST_TEST_REQUIRE(read(text).values == values));
    text[engine() % text.size()] = static_cast<char>(engine());
    try {
      BOOST_TEST_REQUIRE(read(text).rows > 0U);
    } catch (const InputError& error) {
      BOOST_TEST_REQUIRE(contains(error.what(), "t.csv"));
    }
  }
}

BOOST_AUTO_TEST_CASE(surfaces_are_grids_or_lists) {
  for (const char* text :
       {"time,80,100,120\n0,1,2,3\n0.5,4,5,6\n", "Vols\n\n;120;100;80\n0,5;6;5;4\n0;3;2;1\n",
        ",time,80,100,120\n0,0,1,2,3\n1,0.5,4,5,6\n", "nan 80 100 120\n0 1 2 3\n0.5 4 5 6\n",
        "# time,80,100,120\n0,1,2,3\n0.5,4,5,6\n",
        "\"time\",\"X80\",\"X100\",\"X120\"\n0,1,2,3\n0.5,4,5,6\n",
        "Price,0,0.5\n80,1,4\n100,2,5\n120,3,6\n",
        "price,time,v\n80,0,1\n100,0,2\n120,0,3\n80,0.5,4\n100,0.5,5\n120,0.5,6\n",
        "t,s,v\n0,80,1\n0,100,2\n0,120,3\n0.5,120,6\n0.5,100,5\n0.5,80,4\n"}) {
    BOOST_TEST_INFO_SCOPE(text);
    const InputTable table = read_table(text, 2);
    BOOST_CHECK(table.axes[0].nodes == (Values{0, 0.5}) &&
                table.axes[1].nodes == (Values{80, 100, 120}) &&
                table.in_order() == (Values{1, 2, 3, 4, 5, 6}));
  }
  for (const char* text : {"t,r\n2,6\n1,5\n", "1 5\n2 6\n", ",t,r\n0,1,5\n1,2,6\n"}) {
    BOOST_TEST(read_table(text, 1).in_order() == (Values{5, 6}));
  }
  check_refuses([] { read_table("t,r\n1,5\n1,6\n", 1); }, "t.csv:3: this repeats an earlier point");
  check_refuses([] { read_table("t,s,v\n0,1,1\n0,2,1\n1,1,1\n", 2); }, "no value at (1, 2)");
  check_refuses([] { read_table("0,1,1\n0,2,1\n", 2); }, "a grid or a list");
}

BOOST_AUTO_TEST_CASE(no_row_is_skipped_in_silence) {
  for (const char* text :
       {"label,spot,dividend_yield\na,1,2\nb,3,4\nlabel,dividend_yield,spot\nc,5,6\n",
        "spot\n1\n2\nspot,dividend_yield\n3,4\n5,6\n7,8\n"}) {
    check_refuses([&] { read(text); }, "t.csv:4: this is a second header");
  }
  check_refuses([] { read_table("t,r\n1,5\nr,t\n6,2\n7,3\n", 1); }, "t.csv:3: column 1 is 'r'");
  check_refuses([] { read_table("1,\n2,6\n3,7\n4,8\n", 1); }, "t.csv:1: column 2 is empty");
  check_refuses([] { read_table("t,r\nNA,NA\n2,6\n3,7\n", 1); }, "t.csv:2: column 1 is 'NA'");
  BOOST_TEST(read("90,100\nspot,dividend_yield\n1,2\n").rows == 1U);
  BOOST_TEST(notes.has("skipped_numbers"));
  BOOST_TEST(read("spot,dividend_yield\n#90,100\n1,2\n").rows == 1U);
  BOOST_TEST(contains(notes.begin()->message, "on line 2"));
  read("spot,dividend_yield\n\n1,2\n");
  BOOST_CHECK(notes.begin() == notes.end());
}

BOOST_AUTO_TEST_CASE(spaces_group_thousands_only_where_the_file_shows_it) {
  for (const char* text :
       {"spot\n90 100\n", "label,spot\na,90 100\nb,95\n", "spot;dividend_yield\n90 100 110;1\n"}) {
    check_refuses([&] { read(text); }, "could be one number or several");
  }
  for (const char* text : {"spot\n90 100\n12 000\n", "spot\n90 100,0\n", "spot\n90\u00a0100\n",
                           "spot\n90\u202f100\n"}) {
    BOOST_TEST(read(text).values[0] == 90100);
    BOOST_CHECK(notes.begin() == notes.end());
  }
  BOOST_TEST(read("spot\n1 200\n").values[0] == 1200);
  BOOST_TEST(notes.has("spaces_in_numbers"));
}

BOOST_AUTO_TEST_CASE(posterior_draws_read_as_samplers_write_them) {
  const Words known{"beta", "beta[0]", "beta[1]", "theta"};
  for (const char* text :
       {"# model = toy\nlp__,accept_stat__,beta.1,beta.2\n# Adaptation terminated\n# 0.5, "
        "0.3\n-3,NaN,1,10\n",
        "beta[1],beta[2]\n1,10\n", "beta[0],beta[1]\n1,10\n",
        ",chain,draw,beta[0],beta[1]\n0,0,0,1,10\n",
        "\"\",\"beta[1]\",\"beta[2]\",\".chain\",\".iteration\",\".draw\"\n\"1\",1,10,1,1,1\n",
        "beta.1.,beta.2.\n1,10\n",
        "chain,draw,\"('posterior', 'beta[0]', 0)\",\"('posterior', 'beta[1]', "
        "1)\",\"('sample_stats', 'lp')\"\n0,0,1,10,-3\n"}) {
    BOOST_TEST_INFO_SCOPE(text);
    const ParameterTable draws = read(text, known);
    BOOST_CHECK(draws.names == (Words{"beta[0]", "beta[1]"}) && draws.values == (Values{1, 10}));
    BOOST_CHECK(std::ranges::none_of(notes, &Diagnostic::is_warning));
  }
  BOOST_TEST(read("beta[1]\n1\n", known).names == Words{"beta[1]"});
  BOOST_TEST(read("lp__,beta[1]\n0,1\n", known).names == Words{"beta[0]"});
  BOOST_TEST(read("m.2.1,\"m[1,2]\",lp__\n1,2,3\n", {"m[0][1]", "m[1][0]"}).names ==
             (Words{"m[1][0]", "m[0][1]"}));
  BOOST_TEST(read("draw\n3\n", {"draw"}).values == Values{3});
  check_refuses([&] { read("beta[2]\n1\n", known); }, "is headed 'beta[2]'");
  BOOST_TEST(read("lp__,theta\n0,1\n# Adaptation terminated\n0,2\n", known).values == Values{2});
  BOOST_TEST(notes.has("warm_up_draws"));
}

BOOST_AUTO_TEST_CASE(a_tables_columns_go_by_their_names) {
  for (const char* text : {"rate,maturity\n6,1\n5,2\n", "Zero rate (%),t\n6,1\n5,2\n",
                           "y,Time\n6,1\n5,2\n", ",key,rate,time\n0,a,6,1\n1,b,5,2\n",
                           "# rate time\n6 1\n5 2\n", "# rate curve\n1 6\n2 5\n"}) {
    BOOST_TEST_INFO_SCOPE(text);
    BOOST_TEST(read_table(text, 1).in_order() == (Values{6, 5}));
  }
  check_refuses([] { read_table("yield,maturity\n6,1\n5,2\n", 1); },
                "'maturity' stands in the place of rate");
  BOOST_TEST(read_table(",key,r,m\n0,a,6,1\n1,b,5,2\n", 1, ":m,r").in_order() == (Values{6, 5}));
  check_refuses([] { read_table("r,m\n6,1\n", 1, ":m,q"); }, "has no column 'q'");
  BOOST_TEST(read_table("volatility,price,time\n1,80,0\n2,90,0\n", 2).axes[1].nodes ==
             (Values{80, 90}));
  BOOST_TEST(read_table("price\\time,0,1\n80,1,2\n90,3,4\n", 2).axes[1].nodes == (Values{80, 90}));
  check_refuses([] { read_table("strike,0,1\n80,1,2\n90,3,4\n", 2); }, "which way round");
  check_refuses([] { read_table("time,price,volatility\n,50,0.4\n0.5,50,0.35\n1,150,0.2\n", 2); },
                "t.csv:2: column 1 is empty");
}

BOOST_AUTO_TEST_CASE(arrays_and_matrices_read_with_or_without_names) {
  for (const char* text : {"1,0.5\n0.25,2\n", ",A,B\nA,1,0.5\nB,0.25,2\n", "A,B\n1,0.5\n0.25,2\n",
                           "A,1,0.5\nB,0.25,2\n", ",0,1\n0,1,0.5\n1,0.25,2\n",
                           "0,1\n1,0.5\n0.25,2\n", "\"A\" \"B\"\n\"A\" 1 0.5\n\"B\" 0.25 2\n",
                           "\"\";\"V1\";\"V2\"\n\"1\";1;0,5\n\"2\";0,25;2\n",
                           "Title\n\nTicker,A,B\nA,1,50%\nB,25%,2\n"}) {
    BOOST_TEST_INFO_SCOPE(text);
    BOOST_CHECK(read_array(text) == (std::vector<Values>{{1, 0.5}, {0.25, 2}}));
  }
  for (const char* text :
       {"90,100.5\n", "90\n100.5\n", "spot\n90\n100,5\n", "ticker,spot\nA,90\nB,100.5\n",
        ",0\n0,90\n1,100.5\n", ",0\nA,90\nB,100.5\n"}) {
    BOOST_TEST_INFO_SCOPE(text);
    BOOST_CHECK(read_array(text) == (std::vector<Values>{{90, 100.5}}));
  }
  BOOST_CHECK(read_array(",A,B\nB,0.5,2\nA,1,0.25\n") ==
              (std::vector<Values>{{2, 0.5}, {0.25, 1}}));
  check_refuses([] { read_array("1,\n0.5,1\n"); }, "t.csv:1: column 2 is empty");
  check_refuses([] { read_array("NA,0.5\n0.5,1\n"); }, "t.csv:1: column 1 is 'NA'");
  for (const char* text : {"ticker,spot\nA,about 90\nB,100\nC,110\n", "spot\nNA\n100\n110\n"}) {
    check_refuses([&] { read_array(text); }, "t.csv:2: column");
  }
  check_refuses([] { read_array("NaN\n100\n110\n"); }, "t.csv:1: column 1 is 'NaN'");
  check_refuses([] { read_array("$100,90,80\n"); }, "column 1 is '$100'");
  for (const char* text : {"0\n90.5\n100.5\n", "1OO\n90\n80\n", "1OO,90,80\n", "l,0.5\n0.5,1\n"}) {
    check_refuses([&] { read_array(text); }, "t.csv:1: ");
  }
}

BOOST_AUTO_TEST_CASE(one_letter_in_a_header_does_not_turn_a_curve_round) {
  const auto read_curve = [](const std::string& header, const Words& roles) {
    write_file("t.csv", header + "\n1,280\n2,300\n");
    BOOST_TEST((read_csv_table(TableSource("t.csv"), roles, {}, notes = {}).in_order() ==
                Values{280, 300}),
               header);
  };
  read_curve("t,T", {"time", "temperature"});
  read_curve("x,y", {"x", "wind"});
  check_refuses([&] { read_curve("x,y", {"y", "wind"}); }, "stands in the place of");
  check_refuses([&] { read_curve("r,t", {"time", "rate"}); }, "stands in the place of");
}

BOOST_AUTO_TEST_CASE(headers_that_pandas_and_numpy_write_are_not_taken_for_data_or_remarks) {
  check_refuses([] { read_table("0,1\n0.5,0.02\n1,0.03\n", 1); }, "that pandas writes");
  BOOST_TEST(read_table("0,1\n1,0.97\n2,0.94\n", 1).size() == 3U);
  check_refuses([] { read("# spot dividend_yield\n1 2\n# dividend_yield spot\n3 4\n"); },
                "t.csv:3: this is a second header");
  check_refuses([] { read_array("AAA,#N/A\nB,100\nC,110\n"); }, "t.csv:1: column 2");
  for (const char* text : {"AAA,\nB,100\nC,110\n", "$5\n6\n7\n"}) {
    check_refuses([&] { read_array(text); }, "t.csv:1: ");
  }
}

// A fused product and sum would give other last bits for the first two.
BOOST_AUTO_TEST_CASE(units_with_an_origin_convert_to_the_same_bits_on_every_processor) {
  const auto converted = [](double value, const std::string& from, const std::string& to) {
    convert_units(std::span(&value, 1), from, to);
    return value;
  };
  BOOST_TEST(converted(33, "degF", "degC") == 0x1.1c71c71c71dcp-1);
  BOOST_TEST(converted(0, "degC", "degF") == 0x1.fffffffffffep+4);
  BOOST_TEST(converted(2, "days since 1990-01-02", "hours since 1990-01-01") == 72);
}

BOOST_AUTO_TEST_CASE(other_kinds_of_file_are_named) {
  check_refuses([] { read("\x89HDF\r\n\x1a\n"); }, "but an HDF5");
  check_refuses([] { read("\x93NUMPY\x01"); }, "but a NumPy .npy file");
  check_refuses([] { read("PK\x03\x04"); }, "Excel .xlsx");
  check_refuses([] { read("label,spot\ncaf\xe9 \x80,1\n"); }, "save the file as UTF-8");
  BOOST_TEST(read("label,spot\ncafé,1\n").labels == Words{"café"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace manypaths::test
