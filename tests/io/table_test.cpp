#include "io/table.hpp"

#include "support/expect.hpp"

namespace antiphase::test {
namespace {

io::Selection read(std::string_view text, const std::string& selector = "") {
  return io::select_columns("t.csv", io::parse_table("t.csv", text), selector);
}

std::string why(std::string_view text, const std::string& selector = "") {
  return refusal([&] { read(text, selector); });
}

TEST(Table, ReadsTheSameNumbersHoweverTheyWereSaved) {
  for (const char* text :
       {"a,b\n0.5,-1\n-2.25,3e2\n1,0.125\n", "0.5,-1\n-2.25,3e2\n1,0.125",
        "\uFEFFa,b\r\n0.5,-1\r\n-2.25,300\r\n1,0.125\r\n", "a,b\r0.5,-1\r-2.25,300\r1,0.125\r",
        "a;b\n0,5;-1\n-2,25;3,0E+02\n1;0,125\n", "a\tb\n0,5\t-1\n-2,25\t300\n1\t0,125\n",
        "  0.5   -1\n -2.25\t300\n  1   .125\n",
        "\"a\",\"b\"\n\"0,5\",\"-1\"\n\"-2,25\",\"300\"\n\"1\",\"0,125\"\n",
        "Run 7 of the duct,\nRate,16000\n\na,b\nV,V\n0.5,-1\n,\n-2.25,300\n1,0.125\n\n",
        "# a b\n0.5 -1\n% paused\n−2.25 +300\n1 0.125\n",
        "sep=;\na;b;\n0.5;-1;\n-2.25;300;\n1;0.125;\n", "0,1\n0.5,-1\n-2.25,300\n1,0.125\n",
        "Time [s], a, note, b\n0, 0.5, on, -1\n0.1, -2.25, , 300\n0.2, 1, off, 0.125\n"}) {
    EXPECT_THAT(read(text).signal.values, ElementsAre(0.5, -1, -2.25, 300, 1, 0.125)) << text;
  }
}

TEST(Table, SkipsTheUnnamedIndexOfPandas) {
  for (const char* header : {",h", ",0", "\"\",h"}) {
    std::string text = header;
    for (Index rows = 1; rows <= 10; ++rows) {
      text += fmt::format("\n{},{}.5", rows - 1, rows % 3);
      if (rows < 3) continue;
      EXPECT_EQ(read(text).signal.values.size(), rows) << text;
      EXPECT_EQ(read(text).signal(1, 0), 2.5) << text;
    }
  }
}

TEST(Table, NeverDropsABadValueOfOneColumn) {
  for (const char* value : {"0.1+0.2i", "1-2j", "(0.1)", "0.1 V", "O.1", "\"\""}) {
    EXPECT_THAT(why(fmt::format("h\n{}\n0.8\n0.3\n-0.2\n", value)), HasSubstr("line 2")) << value;
    EXPECT_THAT(why(fmt::format("h\n0.8\n{}\n0.3\n-0.2\n0.1\n0.7\n", value)), HasSubstr("line 3"))
        << value;
  }
  for (const char* title : {"01.02.2026", "1st mic", "16 kHz"})
    EXPECT_THAT(read(fmt::format("{}\n0.8\n0.3\n", title)).signal.values, ElementsAre(0.8, 0.3))
        << title;
}

TEST(Table, NeverDropsARowOrAColumnOfNumbersInAnotherForm) {
  for (const char* row : {"(0.5),(0.25)", "0.5-,0.25-"})
    EXPECT_THAT(why(fmt::format("a,b\n{}\n0.8,0.1\n0.3,0.2\n", row)), HasSubstr("line 2")) << row;
  EXPECT_THAT(why("a,b\n0.5,0.1 V\n0.8,0.3 V\n0.2,0.2 V\n"), HasSubstr("holds '0.1 V'"));
}

TEST(Table, FindsTheRateBehindRoundedTimes) {
  for (const auto& [rate, digits, rows] : {std::tuple{8000, 4, 8},
                                           {8000, 4, 400},
                                           {48000, 6, 256},
                                           {44100, 5, 256},
                                           {16000, 4, 256},
                                           {360, 3, 100},
                                           {5120, 6, 100},
                                           {7990, 9, 50}}) {
    std::string text = "Time (s),h\n";
    for (int row = 0; row < rows; ++row)
      text += fmt::format("{:.{}f},{}.5\n", static_cast<double>(row) / rate, digits, row % 3);
    EXPECT_EQ(read(text).rate, rate) << digits;
  }
}

TEST(Table, TellsADecimalCommaFromTwoColumnsOrAsks) {
  EXPECT_THAT(read("0,5\n-0,25\n1,5\n").signal.values, ElementsAre(0.5, -0.25, 1.5));
  EXPECT_THAT(read("x\n1,5\n2,5\n").signal.values, ElementsAre(1.5, 2.5));
  EXPECT_THAT(read("x,y\n1,5\n2,5\n").signal.values, ElementsAre(1, 5, 2, 5));
  EXPECT_THAT(read("1,-5\n2,5\n").signal.values, ElementsAre(1, -5, 2, 5));
  EXPECT_THAT(why("1,5\n2,5\n"), HasSubstr("either two columns or a number with a decimal comma"));
  EXPECT_THAT(why("a;b\n1.5;0\n1,234;0\n"), HasSubstr("mixes points and commas"));
}

TEST(Table, PicksColumnsByNameOrNumber) {
  const char* text = "Fs,Time (ms), Resp ,Amplitude - Plot 0\n125,0,7,4\n,8,5,6\n,16,9,2\n";
  EXPECT_THAT(read(text, "RESP").signal.values, ElementsAre(7, 5, 9));
  EXPECT_THAT(read(text, "amplitude - plot 0,3").signal.values, ElementsAre(4, 7, 6, 5, 2, 9));
  EXPECT_THAT(read(text, "3-4").names, ElementsAre("Resp", "Amplitude - Plot 0"));
  EXPECT_EQ(read(text, "3").rate, 125);
  EXPECT_THAT(why(text), HasSubstr("Fs: line 3 is empty"));
  EXPECT_THAT(why(text, "rsp"), HasSubstr("Did you mean 'Resp'?"));
  EXPECT_THAT(why(text, "5"), HasSubstr("at most 4"));
  EXPECT_THAT(why(text, "2"), HasSubstr("time and no signal"));
}

TEST(Table, NeverTakesAnUnlabelledTimeColumnForASignal) {
  std::string text;
  for (int row = 0; row < 50; ++row) text += fmt::format("{:.4f} {}\n", row / 250.0, row % 3);
  const io::Selection selection = read(text);
  EXPECT_EQ(selection.signal.channels, 1);
  EXPECT_EQ(selection.rate, 250);
  EXPECT_FALSE(selection.rate_is_stated);
}

TEST(Table, NamesTheLineOfEachFault) {
  EXPECT_THAT(why("a,b\n1.5,2\n3.5,NaN\n4.5,1\n"), HasSubstr("b: line 3 holds 'NaN'"));
  EXPECT_THAT(why("n/a,0.5\n1.5,2\n3.5,1\n"), HasSubstr("line 1 holds 'n/a'"));
  EXPECT_THAT(why("a,b\n1.5,2\n3.5,1\n4.5\n"), HasSubstr("line 4 is empty"));
  EXPECT_THAT(why("1.5 2\n3.5\n4.5 1\n2.5 1\n"), HasSubstr("line 2 has 1 value"));
  EXPECT_THAT(why("a\n1+2i\n3-1i\n"), HasSubstr("no real numbers"));
  EXPECT_THAT(why(std::string("\xFF\xFE"
                              "1\0",
                              4)),
              HasSubstr("UTF-16"));
  EXPECT_THAT(why("a\n#DIV/0!\n1.5\n2\n"), HasSubstr("line 2 holds '#DIV/0!'"));
  EXPECT_THAT(why("time,a\n0,1.5\nn/a,2\n0.2,1\n", "a"), HasSubstr("time: line 3"));
  EXPECT_THAT(why("\n\n"), HasSubstr("empty"));
}

TEST(Table, RandomTextIsReadOrRefused) {
  Random random(11);
  const std::string_view letters = "0123456789012345.,,;\t  \n\n\n\r\"#-et";
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text(uniform(random, 0, 30), ' ');
    for (char& letter : text) letter = letters[uniform(random, 0, std::ssize(letters) - 1)];
    accepted += why(text) == "accepted" ? 1 : 0;
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace antiphase::test
