// Clients that say nothing, daemons that say nothing, and listeners that are not the daemon.

#include <grpcpp/channel.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/socket.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <mutex>

#include "benchd/v1/access.grpc.pb.h"
#include "benchd/v1/service.grpc.pb.h"
#include "client/connection/unix_socket.h"
#include "common/remote/invite.h"
#include "common/remote/peer.h"
#include "tests/e2e/support/http.h"
#include "tests/e2e/tcp_node.h"

namespace benchd::e2e {
namespace {

class Crowd : public FakeNode {
 protected:
  // Returns once the stream is open.
  static Process opened(Process watch) {
    EXPECT_TRUE(eventually([&] { return !watch.out().empty(); }));
    return watch;
  }

  void expect_undisturbed(Process& watch) const {
    release("case");
    const Outcome outcome = watch.wait();
    EXPECT_TRUE(exited(outcome, 0));
    EXPECT_THAT(outcome.err, Not(HasSubstr("Lost the connection")));
  }

  TcpNode node{options("http = '127.0.0.1:0'\nlimits.grpc_connections = 8")};
  Words watch_words{"watch", "--format", "json",
                    node.daemon.ask(fake({"--act", "wait", "--detach"})).jobs.at(0).id()};
};

TEST_F(Crowd, OfSilentHttpConnectionsKeepsNobodyOut) {
  const std::string address = http_address(node.daemon);
  std::list<HttpConnection> silent;
  while (silent.size() < 600) {
    silent.emplace_back(address);
  }
  const std::string header = "Authorization: Bearer " + node.token("scraper", {});
  EXPECT_EQ(HttpConnection(address).get("/metrics", {header}).status, 200);
}

TEST_F(Crowd, OverTcpIsThinnedOutAndDisturbsNobody) {
  const std::string token = node.token("ann", {});
  const std::string address = node.address();
  Process watch = opened(node.start_visitor(Words{"--server", address} + watch_words, token));
  std::list<HttpConnection> silent;
  while (silent.size() < 40) {
    silent.emplace_back(address).send(silent.size() % 2 == 0 ? "" : "PRI * HTTP/2.0\r\n");
  }
  EXPECT_TRUE(exited(node.holding(token, {"jobs"}), 0));
  EXPECT_NO_THROW(silent.front().read_until_closed());
  expect_undisturbed(watch);
}

TEST_F(Crowd, OnTheSocketIsThinnedOutAndDisturbsNobody) {
  Process watch = opened(node.daemon.start_benchctl(watch_words));
  const std::string path = node.daemon.address().substr(std::string_view("unix:").size());
  std::list<FileDescriptor> silent;
  for (std::error_code error; silent.size() < 40;) {
    ASSERT_TRUE(silent.emplace_back(client::connect_unix_socket(path, error)));
  }
  EXPECT_TRUE(exited(node.daemon.benchctl({"jobs"}), 0));
  EXPECT_LE(std::ranges::count_if(silent,
                                  [](const FileDescriptor& socket) {
                                    char byte = 0;
                                    return ::recv(socket.get(), &byte, 1, 0) != 0;
                                  }),
            8);
  expect_undisturbed(watch);
}

using StoppedDaemon = FakeNode;

TEST_F(StoppedDaemon, IsGivenUpByEveryCommandButAQuietOneIsNot) {
  occupy("cpu", "ahead");
  Process quiet = daemon.start_benchctl({"watch", detach({"--device", "cpu"})});
  DaemonOptions elsewhere = options();
  elsewhere.lock_directory.clear();
  TcpNode node(elsewhere);
  const Words over_tcp{"--server", node.address()};
  const std::string token = node.token("ann", {});
  const std::string id = node.daemon.ask(fake({"--act", "wait", "--detach"})).jobs.at(0).id();
  std::list<Process> commands;
  commands.push_back(node.daemon.start_benchctl({"watch", id, "--format", "json"}));
  commands.push_back(node.start_visitor(over_tcp + Words{"watch", id, "--format", "json"}, token));
  ASSERT_TRUE(eventually(
      [&] { return !commands.front().out().empty() && !commands.back().out().empty(); }));

  ::kill(node.daemon.pid(), SIGSTOP);
  for (const Words& words : {Words{"jobs"}, fake({}), Words{"backup", "-"}, Words{"doctor"}}) {
    commands.push_back(node.daemon.start_benchctl(words));
  }
  commands.push_back(node.start_visitor(over_tcp + Words{"jobs"}, token));
  for (Process& command : commands) {
    EXPECT_TRUE(exited(command.wait(), 3));
  }
  ::kill(node.daemon.pid(), SIGCONT);
  release("ahead");
  const Outcome outcome = quiet.wait();
  EXPECT_TRUE(exited(outcome, 0));
  EXPECT_THAT(outcome.err, Not(HasSubstr("Lost the connection")));
}

// A server at the daemon's port that has none of its secrets, and keeps what it is sent.
// NOLINTNEXTLINE(misc-multiple-inheritance): gRPC gives each service a base class of its own
class OtherListener : v1::AccessService::Service, v1::BenchService::Service {
 public:
  OtherListener(const std::string& address, std::string certificate)
      : certificate_(std::move(certificate)) {
    grpc::ServerBuilder builder;
    builder.RegisterService(static_cast<v1::AccessService::Service*>(this));
    builder.RegisterService(static_cast<v1::BenchService::Service*>(this));
    builder.AddListeningPort(address, grpc::InsecureServerCredentials());
    server_ = builder.BuildAndStart();
  }

  [[nodiscard]] std::string heard() {
    const std::scoped_lock lock(mutex_);
    return heard_;
  }

 private:
  grpc::Status hear(const grpc::ServerContext& context, const google::protobuf::Message& request) {
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, value] : context.client_metadata()) {
      heard_.append(value.data(), value.size());
    }
    heard_ += request.SerializeAsString() + std::string(request.GetTypeName());
    return grpc::Status::OK;
  }

  grpc::Status ProveServer(grpc::ServerContext* context, const v1::ProveServerRequest* request,
                           v1::ProveServerResponse* response) override {
    response->set_certificate(certificate_);
    response->set_proof(request->proof());
    return hear(*context, *request);
  }
  grpc::Status RedeemInvite(grpc::ServerContext* context, const v1::RedeemInviteRequest* request,
                            v1::RedeemInviteResponse* /*response*/) override {
    return hear(*context, *request);
  }
  grpc::Status GetNode(grpc::ServerContext* context, const v1::GetNodeRequest* request,
                       v1::GetNodeResponse* /*response*/) override {
    return hear(*context, *request);
  }

  std::string certificate_;
  std::mutex mutex_;
  std::string heard_;
  std::unique_ptr<grpc::Server> server_;
};

using LoopbackPort = FakeNode;

TEST_F(LoopbackPort, WhoeverTakesItIsSentNoSecret) {
  TcpNode node(options());
  v1::Endpoint endpoint;
  endpoint.set_address(node.address());
  const std::string token = node.token("ann", {});
  const std::string unused = node.invite();
  ASSERT_TRUE(exited(node.visitor({"login", node.invite()}), 0));
  ASSERT_TRUE(exited(daemon.benchctl({"nodes", "add", node.invite()}), 0));
  const remote::Peer proven(endpoint, token);
  proven.call<v1::GetNodeResponse>(v1::GetNodeRequest());

  node.daemon.stop(SIGKILL);
  OtherListener other(endpoint.address(),
                      read_file(node.daemon.state_directory() / "certificate.pem"));
  EXPECT_TRUE(
      exited(node.visitor({"--server", endpoint.address(), "jobs"}, token), 3, "cannot prove"));
  EXPECT_TRUE(exited(node.visitor({"jobs"}), 3, "cannot prove"));
  EXPECT_TRUE(exited(node.visitor({"login", unused}), 3, "cannot prove"));
  EXPECT_TRUE(eventually([&] {
    return daemon.benchctl({"nodes", "--format", "json"}).out.find("cannot prove") !=
           std::string::npos;
  }));
  // Its channel connects again by itself.
  for (int attempt = 0; attempt < 3; ++attempt) {
    EXPECT_THROW(proven.call<v1::GetNodeResponse>(v1::GetNodeRequest()), Error);
  }
  EXPECT_THAT(other.heard(), AllOf(HasSubstr("ProveServerRequest"), Not(HasSubstr("Bearer")),
                                   Not(HasSubstr(remote::decode_invite(unused).secret()))));
}

TEST_F(LoopbackPort, StillTakesATokenFromAClientWithoutTls) {
  TcpNode node(options(), "localhost");
  v1::Endpoint endpoint;
  endpoint.set_address(node.address());
  const auto ask_with = [&](const std::string& token) {
    grpc::ClientContext context;
    context.AddMetadata("authorization", "Bearer " + token);
    v1::GetNodeResponse response;
    return v1::BenchService::Stub(remote::Peer(endpoint, "").channel())
        .GetNode(&context, {}, &response)
        .error_code();
  };
  EXPECT_EQ(ask_with(node.token("script", {})), grpc::OK);
  EXPECT_EQ(ask_with("benchd_0"), grpc::UNAUTHENTICATED);
}

}  // namespace
}  // namespace benchd::e2e
