#include <fmt/core.h>

#include "server/supervisor/confinement.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

// A daemon whose worker runs the test's lines, and then becomes the fake worker.
class Sandbox : public testing::Test {
 protected:
  void SetUp() override {
    if (!server::supervisor::can_confine()) {
      GTEST_SKIP() << "this kernel has no Landlock of version 2 or later";
    }
    for (const char* directory : {"workers", "notes"}) {
      std::filesystem::create_directory(scratch / directory);
    }
    const std::string worker = write_file(
        scratch / "workers/benchd-worker-fake",
        fmt::format("#!/bin/sh\n[ $1 != run ] || (cd '{}' && . ./lines) >'{}'\nexec '{}' $1\n",
                    (scratch / "notes").native(), (scratch / "notes/out").native(),
                    installed("libexec/benchd/tests/fake-workers/benchd-worker-fake").native()));
    std::filesystem::permissions(worker, std::filesystem::perms::owner_all);
  }

  // What the lines printed. `can NAME COMMAND...` prints the name if the command succeeds.
  std::string run(const std::string& config, const std::string& lines) const {
    const Daemon daemon({.worker_directory = scratch / "workers", .config = config});
    write_file(
        scratch / "notes/lines",
        fmt::format("state='{}' benchctl='{}' server='{}'\n"
                    "can() {{ name=$1; shift; \"$@\" >/dev/null </dev/null && echo $name; }}\n{}",
                    daemon.state_directory().native(), installed("bin/benchctl").native(),
                    daemon.address(), lines));
    EXPECT_TRUE(exited(daemon.benchctl({"submit", "fake", "--input", "-"}, "uploaded\n"), 0));
    return read_file(scratch / "notes/out");
  }

  TemporaryDirectory scratch;
};

TEST_F(Sandbox, KeepsAWorkerFromTheDatabaseAndTheKeys) {
  const std::string key = scratch / "site.key";
  const std::string certificate = scratch / "site.pem";
  const Words make{"openssl",
                   "req",
                   "-x509",
                   "-newkey",
                   "ec",
                   "-pkeyopt",
                   "ec_paramgen_curve:P-256",
                   "-nodes",
                   "-subj",
                   "/CN=localhost",
                   "-addext",
                   "subjectAltName=DNS:localhost",
                   "-keyout",
                   key,
                   "-out",
                   certificate};
  ASSERT_TRUE(exited(Process({.words = make}).wait(), 0));
  const std::string config =
      fmt::format("tls = {{key = '{}', certificate = '{}'}}", key, certificate);
  const std::string lines = R"(
    can database cat "$state/benchd.db"
    can key cat ../site.key
    can certificate cat ../site.pem
    can write sh -c ": >>'$state/benchd.db'"
    can create touch "$state/new"
    can move mv "$state/artifacts" "$state/moved")";
  EXPECT_EQ(run(config, lines), "certificate\n");
  EXPECT_EQ(run(config + "\nconfine_workers = false", lines),
            "database\nkey\ncertificate\nwrite\ncreate\nmove\n");
}

TEST_F(Sandbox, LeavesAWorkerItsInputDevicesCachesAndTemporaryFiles) {
  EXPECT_EQ(run("", R"(
    cat /dev/fd/5
    can device head -c1 /dev/urandom
    can system cat /proc/cpuinfo
    can cache sh -c 'mkdir -p a/b && echo 1 >a/part && ln a/part a/b/whole && cat a/b/whole'
    can temporary sh -c 'file=$(mktemp) && cat "$file" && rm "$file"')"),
            "uploaded\ndevice\nsystem\ncache\ntemporary\n");
}

TEST_F(Sandbox, TheSocketDoesNotTakeAWorkerForTheDaemonsUser) {
  EXPECT_EQ(run("", R"("$benchctl" --server "$server" token list >/dev/null; echo $?)"), "3\n");
}

}  // namespace
}  // namespace benchd::e2e
