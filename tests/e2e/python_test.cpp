#include <filesystem>

#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

using PythonExample = FakeNode;

TEST_F(PythonExample, SubmitsStreamsAndQueriesWithStubsFromTheInstalledProtos) {
  const std::string python = "/usr/bin/python3";
  // The stubs must be no later than Python's protobuf, so they are the system's too.
  const std::string protoc = "/usr/bin/protoc";
  const std::string plugin = "/usr/bin/grpc_python_plugin";
  if (!std::filesystem::exists(python) || !std::filesystem::exists(plugin) ||
      Process({.words = {python, "-c", "import grpc, google.protobuf"}}).wait().status != 0) {
    GTEST_SKIP() << "python3-grpcio, python3-protobuf or protobuf-compiler-grpc is not installed";
  }
  const std::filesystem::path protos = installed("share/benchd/proto");
  const std::string stubs = scratch.path();
  Words generate{protoc, "-I" + protos.string(), "--python_out=" + stubs, "--grpc_out=" + stubs,
                 "--plugin=protoc-gen-grpc=" + plugin};
  for (const auto& file : std::filesystem::directory_iterator(protos / "benchd/v1")) {
    generate.push_back(file.path());
  }
  ASSERT_TRUE(exited(Process({.words = generate}).wait(), 0));

  const auto example = [&](const std::string& param) {
    return Process({.words = {python, installed("share/benchd/examples/python/run_benchmark.py"),
                              daemon.address(), "fake", param},
                    .environment = {{"PYTHONPATH", stubs}}})
        .wait();
  };
  ASSERT_TRUE(exited(submit({"--size", "2"}), 0));
  const Outcome outcome = example("size=1,2");
  EXPECT_TRUE(exited(outcome, 0));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("case 0 on gpu:0: 1000 things/s; runs so far: 1,"),
                                 HasSubstr("case 1 on gpu:0: 500 things/s; runs so far: 2,")));
  EXPECT_TRUE(exited(example("act=invalid"), 1));
  EXPECT_TRUE(exited(example("sise=1"), 2, "did you mean 'size'"));
}

}  // namespace
}  // namespace benchd::e2e
