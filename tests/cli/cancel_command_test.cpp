#include <cmath>

#include "support/command.hpp"

namespace antiphase::test {
namespace {

class CancelCommand : public CommandTest {
 protected:
  // A table as a European spreadsheet saves it, in which "<Out>" depends on "a" and "b".
  static void save_table() {
    Random random(101);
    const Signal inputs = random_signal(random, 300, 2);
    std::string text = "Time [s];a;b;<Out>;=Twice\r\n";
    for (Index t = 0; t < inputs.frames; ++t) {
      const double a = std::tanh(inputs(t, 0)), b = std::tanh(inputs(t, 1));
      text += fmt::format("{:.2f};{};{};{};{}\r\n", 0.02 * static_cast<double>(t), a, b, a * b + b,
                          2 * a);
    }
    std::ranges::replace(text, '.', ',');
    save("t.csv", text);
  }
};

TEST_F(CancelCommand, WithNoInputsComparesSixAlgorithmsOnTwoEchoes) {
  ASSERT_EQ(antiphase("cancel --trials 3 --out o"), 0) << printed;
  EXPECT_THAT(printed, AllOf(HasSubstr("linear, gass-lms"), HasSubstr("mixed, anfis"),
                             HasSubstr("SNR out"), HasSubstr("synthetic")));
  const auto cases = summary("o")["cases"];
  ASSERT_EQ(cases.size(), 12);
  EXPECT_EQ(cases[0]["name"], "linear, rls");
  EXPECT_EQ(cases[6]["name"], "mixed, anfis");
  for (const char* key : {"erle_db", "snr_in_db", "snr_out_db", "mse", "convergence_seconds"})
    EXPECT_TRUE(cases[3][key].is_number()) << key;
  ASSERT_EQ(antiphase("run o/experiment.toml --out again"), 0) << printed;
  EXPECT_EQ(io::read_file("again/results.csv"), io::read_file("o/results.csv"));
}

TEST_F(CancelCommand, ATableGoesInAndATableComesOut) {
  save_table();
  ASSERT_EQ(antiphase("cancel --reference t.csv:A,b --mixture 't.csv:<out>,5' --taps 2 --out o"), 0)
      << printed;
  EXPECT_THAT(printed, AllOf(HasSubstr("50 Hz"), HasSubstr("The algorithm is rls"),
                             HasSubstr("cannot be known")));
  const io::SignalFile table = io::open_signal("o/error.csv");
  EXPECT_THAT(table.columns, ElementsAre("<Out>", "'=Twice"));
  EXPECT_EQ(table.source.rate, 50);
  EXPECT_EQ(read_all(table.source).values, error_wav("o").values);
  EXPECT_NEAR(error_wav("o")(299, 1), 0, 1e-3);
  EXPECT_THAT(io::read_file("o/report.html"), Not(HasSubstr("<Out>")));
}

TEST_F(CancelCommand, FuzzyliteEvaluatesTheExportedSystemToTheSameValues) {
  if (shell("command -v fuzzylite") != 0) GTEST_SKIP() << "fuzzylite is not installed";
  save_table();
  const Signal rows = read_all(io::open_signal("t.csv").source);
  std::string inputs;
  for (Index t = 0; t < rows.frames; ++t) inputs += fmt::format("{} {}\n", rows(t, 0), rows(t, 1));
  save("in.fld", inputs);
  for (const std::string shape : {"bell", "gaussian"}) {
    ASSERT_EQ(
        antiphase(fmt::format(
            "cancel --reference t.csv:a,b --mixture t.csv:4,5 --epochs 10 --freeze --precision "
            "float64 --out {0} --model anfis:layout=pure,lags=0,memberships=2/3,shape={0}",
            shape)),
        0)
        << printed;
    EXPECT_THAT(
        io::read_file(shape + "/report.html"),
        AllOf(HasSubstr("Memberships of x2_lag0"), HasSubstr("x1_lag0 is mf2 and x2_lag0 is mf3")));
    ASSERT_EQ(shell("fuzzylite -i " + shape +
                    "/model.fis -if fis -o out.fld -of fld -d in.fld -decimals 12"),
              0)
        << printed;
    const Signal theirs = read_all(io::open_signal("out.fld:y1,y2").source);
    const Signal errors = read_all(io::open_signal(shape + "/error.csv").source);
    // fuzzylite passes over rules that fire below 1e-6.
    for (Index i = 0; i < 2 * rows.frames; ++i)
      ASSERT_NEAR(theirs(i / 2, i % 2), rows(i / 2, 2 + i % 2) - errors(i / 2, i % 2), 1e-5)
          << shape;
  }
}

}  // namespace
}  // namespace antiphase::test
