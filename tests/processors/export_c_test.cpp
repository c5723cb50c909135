#include <fmt/ranges.h>

#include "compile/compiler.hpp"
#include "support/closed_loop.hpp"
#include "support/command.hpp"

namespace antiphase::test {
namespace {

// A host as a user would write it: it plays the outputs through S, and prints the errors.
constexpr const char* kHost = R"(
#include <stdio.h>
#include "out/filter.h"
#include "signals.h"
static filter_state state;
static float y[FRAMES * FILTER_SOURCES];
int main(void) {
  filter_init(&state);
  for (int start = 0; start < FRAMES; start += FILTER_BLOCK) {
    float e[FILTER_BLOCK * FILTER_MICS];
    filter_process(&state, x + start * FILTER_REFERENCES, y + start * FILTER_SOURCES);
    for (int i = 0; i < FILTER_BLOCK * FILTER_MICS; ++i) {
      const int t = start + i / FILTER_MICS, m = i % FILTER_MICS;
      double sound = d[t * FILTER_MICS + m];
      for (int k = 0; k < FILTER_SOURCES; ++k)
        for (int l = 0; l < TAPS && l <= t; ++l)
          sound -= path[(m * FILTER_SOURCES + k) * TAPS + l] * y[(t - l) * FILTER_SOURCES + k];
      e[i] = (float)sound;
      printf("%.9g\n", sound);
    }
    filter_adapt(&state, e);
  }
  return 0;
}
)";

class ExportC : public CommandTest {
 protected:
  ExportC() {
    for (Index t = 0; t < problem.reference.frames; ++t) problem.reference(t, 1) *= 5;
    settings_of(problem);
    save("host.c", kHost);
    save("signals.h", fmt::format("#define FRAMES {}\n#define TAPS {}\nstatic const float x[] = "
                                  "{{{}}}, d[] = {{{}}}, path[] = {{{}}};\n",
                                  problem.reference.frames, problem.secondary.taps,
                                  fmt::join(problem.reference.values, ","),
                                  fmt::join(problem.disturbance.values, ","),
                                  fmt::join(problem.secondary.values, ",")));
  }

  int export_with(const std::string& flags) {
    return antiphase(
        "anc --reference reference.npy --disturbance disturbance.npy --secondary secondary.npy "
        "--secondary-axes mic,source,tap "
        "--rate 1000 --export-c --out out --overwrite " +
        flags);
  }

  Random random{301};
  Problem problem = random_problem(random, {2, 3, 4, 70, 9, 600}, false);
};

TEST_F(ExportC, BuildsAsStrictC99AndReproducesTheRun) {
  save_npy("start.npy", random_filters(random, 3, 2, 70));
  for (const std::string flags :
       {"--taps 70 --algorithm lms --step 1e-4",
        "--taps 70 --step 0.02 --block 4 --l2 1e-3 --normalize-references",
        "--weights start.npy --optimizer adam --step 1e-4 --loss 'sum(log1p(e^2)) + 0.01*sum(y^2)' "
        "--schedule cosine:warmup=0.1",
        "--weights start.npy --freeze", "--taps 3 --algorithm rls --precision float64",
        "--taps 5 --model mlp --optimizer rmsprop --step 1e-4 --weighting A --clip 3",
        "--taps 4 --model anfis:lags=0 --optimizer sgd:momentum=0.5 --step 1e-3 --regularizer "
        "power-limit"}) {
    SCOPED_TRACE(flags);
    ASSERT_EQ(export_with(flags), 0) << printed;
    ASSERT_EQ(shell(fmt::format("'{}' -std=c99 -Wall -Wextra -pedantic -Werror host.c out/filter.c "
                                "-lm -o host && ./host >e.txt",
                                compile::Compiler::find().program.string())),
              0)
        << printed;
    EXPECT_LT(
        relative_error(read_all(io::open_signal("e.txt").source).values, error_wav("out").values),
        1e-4);
    EXPECT_THAT(io::read_file("out/filter.c") + io::read_file("out/filter.h"),
                AllOf(Not(HasSubstr("alloc(")), Not(HasSubstr("log1p(e"))));
  }
}

// McFxLMS takes JKN for the outputs, JKML for x′, and JKN(M + 1) for the update.
TEST_F(ExportC, StatesItsMemoryAndItsMultiplications) {
  ASSERT_EQ(export_with("--taps 70 --algorithm lms --step 1e-4"), 0) << printed;
  const nlohmann::json stated = summary("out")["exported_c"];
  EXPECT_NEAR(stated["multiplications_per_sample"], 6 * (70 + 4 * 9 + 70 * 5), 30);
  EXPECT_THAT(printed, HasSubstr(fmt::format("{} bytes of state", stated["state_bytes"].dump())));
  save("size.c",
       fmt::format(
           "#include \"out/filter.h\"\nint main(void) {{ return sizeof(filter_state) != {}; }}\n",
           stated["state_bytes"].dump()));
  EXPECT_EQ(shell(fmt::format("'{}' size.c -o size && ./size",
                              compile::Compiler::find().program.string())),
            0)
      << printed;
}

TEST_F(ExportC, CrossCompilesForACortexM) {
  if (shell("type arm-none-eabi-gcc") != 0) GTEST_SKIP() << "No arm-none-eabi-gcc.";
  ASSERT_EQ(export_with("--taps 70 --optimizer adam --step 1e-4 --loss 'sum(abs(e)^1.3)'"), 0)
      << printed;
  ASSERT_EQ(shell("arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard -mfpu=fpv4-sp-d16 "
                  "-O2 -std=c99 -Wall -Werror "
                  "-c out/filter.c && arm-none-eabi-nm filter.o"),
            0)
      << printed;
  EXPECT_THAT(printed, AllOf(HasSubstr("T filter_adapt"), Not(HasSubstr("alloc"))));
}

TEST_F(ExportC, RefusesWhatItCannotWriteBeforeTheRun) {
  for (const auto& [flags, reason] :
       {std::pair{"--algorithm newton --taps 8", "the optimizer newton"},
        {"--step 1e-4,1e-3", "one filter"},
        {"--epochs 1", "--weights"}}) {
    EXPECT_EQ(export_with(flags), 2) << flags;
    EXPECT_THAT(printed, HasSubstr(reason));
  }
}

}  // namespace
}  // namespace antiphase::test
