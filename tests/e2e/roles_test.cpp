// Learns every RPC from the daemon's own reflection, so that one added later is covered too.

#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/unknown_field_set.h>
#include <grpcpp/channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <map>

#include "common/remote/peer.h"
#include "tests/e2e/tcp_node.h"

namespace benchd::e2e {
namespace {

struct RawReply {
  grpc::Status status;
  std::string message;
};

// Sends one encoded message to a method of any kind, and keeps the first reply.
RawReply raw_call(const remote::Peer& peer, const std::string& path, const std::string& message) {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  peer.prepare(context, {.timeout = patience});
  const auto call = grpc::GenericStub(peer.channel()).PrepareCall(&context, path, &queue);
  const auto complete = [&] {
    void* tag = nullptr;
    bool succeeded = false;
    return queue.Next(&tag, &succeeded) && succeeded;
  };
  const grpc::Slice request(message);
  call->StartCall(&queue);
  complete();
  call->WriteLast(grpc::ByteBuffer(&request, 1), {}, &queue);
  complete();
  RawReply reply;
  grpc::ByteBuffer received;
  call->Read(&received, &queue);
  if (grpc::Slice bytes; complete() && received.DumpToSingleSlice(&bytes).ok()) {
    reply.message.assign(bytes.begin(), bytes.end());
    // A stream that was let in may never end.
    context.TryCancel();
  }
  call->Finish(&reply.status, &queue);
  complete();
  return reply;
}

// Debian ships no header for reflection's messages, so they are taken apart by field number.
Words fields_numbered(int number, const std::string& message) {
  google::protobuf::UnknownFieldSet fields;
  EXPECT_TRUE(fields.ParseFromString(message));
  Words values;
  for (int i = 0; i < fields.field_count(); ++i) {
    if (fields.field(i).number() == number) {
      values.emplace_back(fields.field(i).length_delimited());
    }
  }
  return values;
}

Words reflect(const remote::Peer& peer, int question, const std::string& text, int answer) {
  google::protobuf::UnknownFieldSet request;
  request.AddLengthDelimited(question, text);
  std::string encoded;
  EXPECT_TRUE(request.SerializeToString(&encoded));
  const RawReply reply =
      raw_call(peer, "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", encoded);
  return fields_numbered(1, fields_numbered(answer, reply.message).at(0));
}

// The least role of each method, by its path.
std::map<std::string, v1::Role> served_methods(const remote::Peer& peer) {
  constexpr int list_services = 7;
  constexpr int services = 6;
  constexpr int file_containing_symbol = 4;
  constexpr int files = 4;
  std::map<std::string, v1::Role> methods;
  for (const std::string& entry : reflect(peer, list_services, "*", services)) {
    const std::string name = fields_numbered(1, entry).at(0);
    if (name.starts_with("grpc.")) {
      continue;
    }
    google::protobuf::FileDescriptorProto file;
    EXPECT_TRUE(file.ParseFromString(reflect(peer, file_containing_symbol, name, files).at(0)));
    for (const auto& service : file.service()) {
      for (const auto& method : service.method()) {
        methods[fmt::format("/{}.{}/{}", file.package(), service.name(), method.name())] =
            method.options().GetExtension(v1::least_role);
      }
    }
  }
  return methods;
}

class Roles : public FakeNode {
 protected:
  remote::Peer peer_holding(const std::string& token) {
    v1::Endpoint endpoint;
    endpoint.set_address(node.address());
    return {endpoint, token};
  }

  TcpNode node{options()};
};

TEST_F(Roles, EveryRpcIsDeniedBelowItsRoleAndNotAtIt) {
  const remote::Peer nobody = peer_holding("");
  const remote::Peer impostor = peer_holding(node.token("expired", {"--expires", "1ms"}));
  const std::map<v1::Role, remote::Peer> holders{
      {v1::ROLE_READ, peer_holding(node.token("r", {"--role", "read"}))},
      {v1::ROLE_SUBMIT, peer_holding(node.token("s", {"--role", "submit"}))},
      {v1::ROLE_ADMIN, peer_holding(node.token("a", {"--role", "admin"}))}};
  const auto methods = served_methods(nobody);
  ASSERT_TRUE(methods.contains("/benchd.v1.BenchService/WatchJobs"));

  Words open_to_all;
  for (const auto& [path, least] : methods) {
    SCOPED_TRACE(path);
    ASSERT_NE(least, v1::ROLE_UNSPECIFIED);
    if (least == v1::ROLE_NONE) {
      open_to_all.push_back(path);
      continue;
    }
    EXPECT_EQ(raw_call(nobody, path, "").status.error_code(), grpc::UNAUTHENTICATED);
    EXPECT_EQ(raw_call(impostor, path, "").status.error_code(), grpc::UNAUTHENTICATED);
    for (const auto& [role, peer] : holders) {
      const grpc::Status status = raw_call(peer, path, "").status;
      EXPECT_EQ(status.error_code() == grpc::PERMISSION_DENIED, role < least)
          << v1::Role_Name(role) << ": " << status.error_message();
      EXPECT_NE(status.error_code(), grpc::UNAUTHENTICATED);
    }
  }
  EXPECT_THAT(open_to_all, ElementsAre("/benchd.v1.AccessService/ProveServer",
                                       "/benchd.v1.AccessService/RedeemInvite"));
}

TEST_F(Roles, HealthNeedsNoToken) {
  EXPECT_EQ(raw_call(peer_holding(""), "/grpc.health.v1.Health/Check", "").message, "\x08\x01");
}

}  // namespace
}  // namespace benchd::e2e
