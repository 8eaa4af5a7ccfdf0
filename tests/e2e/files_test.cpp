#include <random>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

using Files = FakeNode;

TEST_F(Files, ABinaryFileLargerThanAnyMessageComesBackUnchanged) {
  std::mt19937 random(1);
  std::string contents((5 << 20) + 17, '\0');
  std::ranges::generate(contents, [&] { return static_cast<char>(random()); });
  const Reply reply = submit({"--input", write_file(scratch / "a,b.bin", contents), "--save"});
  ASSERT_TRUE(exited(reply, 0));
  const std::string hash = reply.results.at(0).params().at("input");
  EXPECT_EQ(reply.jobs.at(0).spec().input_names().at(hash), "a,b.bin");

  const Outcome fetched = daemon.benchctl({"artifacts", reply.jobs[0].id(), "--output", "-"});
  EXPECT_TRUE(exited(fetched, 0));
  EXPECT_TRUE(fetched.out == contents);
}

TEST_F(Files, AnInputIsKnownByItsContentsWhereverItCameFrom) {
  const Reply piped = daemon.ask(fake({"--input", "-"}), "abc");
  const Reply named = submit({"--input", write_file(scratch / "caf\xe9", "abc")});
  EXPECT_EQ(piped.results.at(0).params().at("input"),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(piped.results[0].problem_key(), named.results.at(0).problem_key());
  EXPECT_EQ(named.results[0].outputs().at("input_bytes"), 3);
}

TEST_F(Files, EachResultOfAJobGetsADirectory) {
  const Reply reply = submit({"--label", "one,two", "--save"});
  const std::string id = reply.jobs.at(0).id();
  EXPECT_TRUE(exited(daemon.benchctl({"artifacts", id, "--output", scratch / "new/dir"}), 0));
  ASSERT_THAT(reply.results, SizeIs(2));
  for (const v1::Result& result : reply.results) {
    EXPECT_EQ(read_file(scratch / "new/dir" / result.id().substr(0, 8) / "saved.bin"),
              result.params().at("label"));
  }
  EXPECT_TRUE(exited(daemon.benchctl({"artifacts", id, "--output", "-"}), 2, "takes one file"));
  EXPECT_TRUE(exited(daemon.benchctl({"artifacts", id, "saved.bni"}), 2, "mean 'saved.bin'"));
}

TEST_F(Files, ADifferentFileIsReplacedOnlyByForce) {
  const Words fetch{"artifacts", submit({"--save"}).jobs.at(0).id(), "--output", scratch.path()};
  write_file(scratch / "saved.bin", "mine");
  EXPECT_TRUE(exited(daemon.benchctl(fetch), 2, "--force"));
  EXPECT_EQ(read_file(scratch / "saved.bin"), "mine");
  EXPECT_TRUE(exited(daemon.benchctl(fetch + Words{"--force"}), 0));
  EXPECT_EQ(read_file(scratch / "saved.bin"), "case");
}

TEST_F(Files, AJobThatSavedNothingSaysSo) {
  EXPECT_TRUE(exited(daemon.benchctl({"artifacts", submit({}).jobs.at(0).id()}), 2, "--save"));
}

}  // namespace
}  // namespace benchd::e2e
