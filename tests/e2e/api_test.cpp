// The API as other clients than benchctl meet it, and its limits.

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/security/credentials.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <csignal>

#include "client/connection/client.h"
#include "common/error.h"
#include "tests/e2e/fake_node.h"

namespace benchd::e2e {
namespace {

class Api : public FakeNode {
 protected:
  client::Client connect(std::chrono::milliseconds retry_for = patience) {
    const client::Notify ignore = [](const std::string&) {};
    return {client::choose_server(daemon.address(), ignore), ignore, retry_for};
  }

  // Sends one encoded message and returns the first reply, for services that we have no stubs of.
  std::string exchange(const std::string& method, const std::string& message) {
    grpc::GenericStub stub(
        grpc::CreateChannel(daemon.address(), grpc::InsecureChannelCredentials()));
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + patience);
    grpc::CompletionQueue queue;
    const auto call = stub.PrepareCall(&context, method, &queue);
    const auto complete = [&] {
      void* tag = nullptr;
      bool succeeded = false;
      return queue.Next(&tag, &succeeded) && succeeded;
    };
    const grpc::Slice request(message);
    grpc::ByteBuffer reply;
    grpc::Slice bytes;
    grpc::Status status;
    call->StartCall(this);
    complete();
    call->WriteLast(grpc::ByteBuffer(&request, 1), {}, this);
    complete();
    call->Read(&reply, this);
    EXPECT_TRUE(complete() && reply.DumpToSingleSlice(&bytes).ok());
    call->Finish(&status, this);
    complete();
    EXPECT_TRUE(status.ok()) << status.error_message();
    return {bytes.begin(), bytes.end()};
  }
};

template <typename Call>
std::optional<ErrorKind> refusal_of(const Call& call) {
  try {
    call();
    return std::nullopt;
  } catch (const Error& error) {
    return error.kind();
  }
}

std::string unused_loopback_address() {
  const FileDescriptor socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket.get(), generic, size) != 0 ||
      ::getsockname(socket.get(), generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot find a free port");
  }
  return "127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

TEST_F(Api, TheHealthServiceSaysServing) {
  EXPECT_EQ(exchange("/grpc.health.v1.Health/Check", ""), "\x08\x01");  // status: SERVING
}

TEST_F(Api, ReflectionListsTheService) {
  const std::string list_services = "\x3a\x01*";
  EXPECT_THAT(
      exchange("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", list_services),
      AllOf(HasSubstr("benchd.v1.BenchService"), HasSubstr("benchd.v1.ImportService")));
}

// A client such as grpcurl then asks for the service's file, and needs all that it imports.
TEST_F(Api, ReflectionDescribesTheServiceWithItsImports) {
  const std::string file_containing_symbol =
      "\x22\x16"
      "benchd.v1.BenchService";
  EXPECT_THAT(exchange("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                       file_containing_symbol),
              AllOf(HasSubstr("SubmitJobs"), HasSubstr("problem_key"), HasSubstr("least_role")));
}

TEST_F(Api, TheCallerOnTheSocketIsThePeersUser) {
  const std::string user = Process({.words = {"id", "-un"}}).wait().out;
  EXPECT_EQ(submit({}).results.at(0).submitted_by() + "\n", user);
}

TEST_F(Api, LoopbackTcpWithNoAuthSubmitsButIsNoAdmin) {
  const std::string address = unused_loopback_address();
  DaemonOptions with_tcp = options();
  with_tcp.flags = {"--listen", address, "--no-auth"};
  const Daemon open(with_tcp);
  const auto over_tcp = [&](const Words& words) {
    // A client that obeyed the proxy would fail: the daemon is none.
    return Process({.words = Words{installed("bin/benchctl"), "--server", address} + words,
                    .environment = {{"http_proxy", "http://" + address}, {"no_proxy", ""}}})
        .wait();
  };
  ASSERT_TRUE(eventually([&] { return over_tcp({"jobs"}).status == 0; }));
  EXPECT_TRUE(exited(over_tcp(fake({})), 0));

  const Reply local = open.ask(fake({"--act", "wait", "--detach"}));
  EXPECT_TRUE(exited(over_tcp({"cancel", local.jobs.at(0).id()}), 3));
}

TEST_F(Api, AClientGivesUpOnADaemonThatStaysDown) {
  client::Client api = connect(std::chrono::milliseconds(300));
  ASSERT_THAT(api.node().id(), Not(IsEmpty()));
  daemon.stop(SIGKILL);
  EXPECT_EQ(refusal_of([&] { api.node(); }), ErrorKind::unavailable);
}

TEST_F(Api, AnOversizedInputIsRefusedByTheClientAndByTheDaemon) {
  client::Client api = connect();
  const std::uint64_t too_many = api.node().limits().upload_bytes() + 1;
  std::filesystem::resize_file(write_file(scratch / "sparse", ""), too_many);
  EXPECT_TRUE(exited(submit({"--input", scratch / "sparse"}), 2, "at most"));

  std::string chunk = "x";
  EXPECT_EQ(
      refusal_of([&] { api.upload_input(too_many, [&] { return std::exchange(chunk, ""); }); }),
      ErrorKind::over_limit);
}

TEST_F(Api, TooManyCasesAreRefusedWithTheLimit) {
  const std::uint32_t limit = connect().node().limits().cases_per_job();
  EXPECT_TRUE(exited(submit({"--size", "1,2", "--repeat", std::to_string(limit / 2 + 1)}), 2,
                     std::to_string(limit)));
}

TEST_F(Api, AFullQueueRefusesAWholeSubmission) {
  const Daemon small(options("[limits]\nqueued_jobs = 2\n"));
  const Words one_job = fake({"--act", "wait", "--detach"});
  ASSERT_TRUE(exited(small.ask(one_job), 0));
  await("start", "case");
  ASSERT_TRUE(exited(small.ask(one_job), 0));
  EXPECT_TRUE(exited(small.ask(one_job + Words{"--device", "gpu"}), 2, "queue"));
  EXPECT_THAT(small.ask({"jobs"}).jobs, SizeIs(2));
}

TEST_F(Api, ACaseTooLargeForTheDeviceIsRefusedWithBothFigures) {
  const Reply reply = submit({"--size", "3145728"});
  EXPECT_TRUE(exited(reply, 2, "3.00 GiB"));
  EXPECT_THAT(reply.err, HasSubstr("1.00 GiB"));
}

}  // namespace
}  // namespace benchd::e2e
