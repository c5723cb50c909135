#include "compile/compiler.hpp"
#include "support/command.hpp"

namespace antiphase::test {
namespace {

// Each test has a cache of its own, and a compiler that keeps what it is given.
class CompiledCache : public CommandTest {
 protected:
  CompiledCache() {
    save("cc", fmt::format("#!/bin/bash\necho >>'{0}/compilations'\nfor a; do [[ $a == *.c ]] && "
                           "cat $a >>'{0}/sources'; done\nexec '{1}' \"$@\"\n",
                           here_, compile::Compiler::find().program.string()));
    permissions(io::Path("cc"), std::filesystem::perms::owner_all);
  }

  std::string command(const std::string& flags, const std::string& out) const {
    return fmt::format(
        "ANTIPHASE_CACHE='{0}/cache' ANTIPHASE_CC='{0}/cc' antiphase anc --channels 1x2x3 --taps "
        "20 --seconds 0.2 "
        "--optimizer adam --engine compiled {1} --out {2}",
        here_, flags, out);
  }
  int run(const std::string& flags, const std::string& out) { return shell(command(flags, out)); }
  static size_t compilations() {
    return exists(io::Path("compilations")) ? io::read_file("compilations").size() : 0;
  }
  static io::Path entry() { return std::filesystem::directory_iterator("cache/steps")->path(); }

  const std::string here_ = std::filesystem::current_path();
};

TEST_F(CompiledCache, ASweepOfStepsAndOtherSignalsCompileOnce) {
  ASSERT_EQ(run("--step 1e-4,1e-3,0.5,1 --schedule cosine", "sweep"), 0) << printed;
  ASSERT_EQ(run("--step 3e-4 --noise white:level=7 --schedule cosine:final=0", "other"), 0)
      << printed;
  EXPECT_EQ(summary("other")["engine"], "compiled");
  EXPECT_EQ(compilations(), 1);
  EXPECT_EQ(std::filesystem::status("cache/steps").permissions(),
            std::filesystem::perms::owner_all);
}

TEST_F(CompiledCache, ADamagedEntryIsRebuilt) {
  ASSERT_EQ(run("--step 1e-4", "first"), 0) << printed;
  const std::string sound = io::read_file(entry());
  std::string flipped = sound;
  flipped[flipped.size() - 3000] ^= 1;
  size_t count = 1;
  for (const std::string& damaged : {flipped, sound.substr(0, sound.size() / 2), std::string()}) {
    save(entry(), damaged);
    ASSERT_EQ(run("--step 1e-4 --overwrite", "again"), 0) << printed;
    EXPECT_EQ(compilations(), ++count);
    EXPECT_EQ(error_wav("again").values, error_wav("first").values);
  }
}

TEST_F(CompiledCache, AnotherCompilerGetsAnEntryOfItsOwn) {
  ASSERT_EQ(run("--step 1e-4", "first"), 0) << printed;
  save("cc", io::read_file("cc") + "# a later version\n");
  ASSERT_EQ(run("--step 1e-4", "second"), 0) << printed;
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator("cache/steps"), {}), 2);
}

TEST_F(CompiledCache, AFolderThatOthersCanWriteIsNotUsed) {
  ASSERT_EQ(run("--step 1e-4", "first"), 0) << printed;
  permissions(io::Path("cache/steps"), std::filesystem::perms::all);
  ASSERT_EQ(run("--step 1e-4", "second"), 0) << printed;
  EXPECT_EQ(summary("second")["engine"], "compiled");
  EXPECT_EQ(compilations(), 2);
}

TEST_F(CompiledCache, ProcessesThatStartTogetherShareIt) {
  ASSERT_EQ(shell(fmt::format("{} & {} && wait $!", command("--step 1e-4", "a"),
                              command("--step 1e-4", "b"))),
            0)
      << printed;
  EXPECT_EQ(error_wav("a").values, error_wav("b").values);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator("cache/steps"), {}), 1);
}

TEST_F(CompiledCache, NoTextOfAUsersReachesTheSource) {
  ASSERT_EQ(run("--step 1e-4 --loss 'sum( e^2 ) + 0.0123456*sum( y^2 )'", "typed"), 0) << printed;
  EXPECT_THAT(io::read_file("sources"),
              AllOf(HasSubstr("stage1"), Not(HasSubstr("e^2")), Not(HasSubstr("123456"))));
}

TEST_F(CompiledCache, WithNoWorkingCompilerTheRunIsEagerAndSaysWhy) {
  ASSERT_EQ(run("--step 1e-4", "compiled"), 0) << printed;
  save("cc", "#!/bin/sh\necho broken >&2\nexit 1\n");
  ASSERT_EQ(run("--step 1e-4", "broken"), 0) << printed;
  EXPECT_THAT(printed, AllOf(HasSubstr("eager autograd, because"), HasSubstr("failed (broken)")));
  std::filesystem::remove("cc");
  ASSERT_EQ(run("--step 1e-4", "missing"), 0) << printed;
  EXPECT_THAT(printed, HasSubstr("there is no C compiler"));
  EXPECT_EQ(summary("missing")["engine"], "autograd");
  EXPECT_NEAR(summary("missing")["reduction_db"], summary("compiled")["reduction_db"], 1e-3);

  ASSERT_EQ(shell("ANTIPHASE_CC=/missing antiphase anc --seconds 0.2 --step 1e-5 --loss huber "
                  "--engine kernel --out slope"),
            0)
      << printed;
  EXPECT_THAT(printed, HasSubstr("The loss runs on eager autograd"));
  ASSERT_EQ(antiphase("anc --seconds 0.2 --step 1e-5 --loss huber --out fast"), 0) << printed;
  EXPECT_NEAR(summary("slope")["reduction_db"], summary("fast")["reduction_db"], 1e-3);
}

TEST_F(CompiledCache, ACompiledRunResumesWhereThereIsNoCompiler) {
  const std::string flags =
      "anc --channels 1x1x1 --taps 8 --seconds 4 --block 8 --step 1e-4 --optimizer adam --engine "
      "compiled --trials 2";
  ASSERT_EQ(antiphase(flags + " --out whole"), 0) << printed;
  // A limit on the size of files stops it partway, at the same place every time.
  ASSERT_NE(shell("ulimit -f 400; trap '' XFSZ; antiphase " + flags +
                  " --checkpoint-every 0 --out stopped"),
            0)
      << printed;
  ASSERT_TRUE(exists(io::Path("stopped/checkpoint/state-0.cbor"))) << printed;
  ASSERT_EQ(shell("ANTIPHASE_CC=/missing antiphase anc --resume stopped"), 0) << printed;
  EXPECT_LT(relative_error(error_wav("stopped").values, error_wav("whole").values), 1e-4);
}

TEST_F(CompiledCache, AutoCompilesOnlyWhenThatEndsSooner) {
  const auto engine = [&](const std::string& flags) {
    EXPECT_EQ(antiphase("anc --optimizer rmsprop --step 1e-5 --out o --overwrite " + flags), 0)
        << printed;
    return summary("o")["engine"];
  };
  EXPECT_EQ(engine("--seconds 0.01"), "autograd");
  EXPECT_EQ(engine("--seconds 2"), "compiled");
  EXPECT_EQ(engine("--seconds 2 --block 512"), "autograd");
}

}  // namespace
}  // namespace antiphase::test
