// A copy of a state directory is a new node, and one that has only moved is not.

#include <csignal>

#include "common/model/json.h"
#include "tests/e2e/hub_fixture.h"
#include "tests/e2e/tcp_node.h"

namespace benchd::e2e {
namespace {

std::string node_id_of(const Daemon& daemon) {
  v1::ListNodesResponse listed;
  parse_json(daemon.benchctl({"nodes", "--format", "json"}).out, listed);
  return listed.nodes().at(0).id();
}

using Clones = FakeNode;

TEST_F(Clones, ACopyHasNothingOfTheOriginalsAndLosesNothing) {
  TcpNode original(options());
  const std::string id = node_id_of(original.daemon);
  const std::string token = original.token("ann", {});
  ASSERT_TRUE(exited(original.daemon.ask(fake({"--label", "done"})), 0));
  ASSERT_TRUE(
      exited(original.daemon.ask(fake({"--act", "wait", "--label", "held", "--detach"})), 0));
  ASSERT_TRUE(exited(original.daemon.ask(fake({"--label", "queued", "--detach"})), 0));
  original.daemon.stop(SIGKILL);

  DaemonOptions copied = options();
  copied.initial_state = original.daemon.state_directory();
  TcpNode clone(copied);
  const std::string new_id = node_id_of(clone.daemon);
  EXPECT_NE(new_id, id);
  EXPECT_NE(read_file(clone.daemon.state_directory() / "key.pem"),
            read_file(copied.initial_state / "key.pem"));
  EXPECT_THAT(clone.daemon.ask({"jobs"}).jobs, IsEmpty());
  EXPECT_TRUE(exited(clone.holding(token, {"jobs"}), 3, "not one of this server's"));
  EXPECT_THAT(clone.daemon.benchctl({"doctor"}).out, HasSubstr("copied-"));
  clone.daemon.stop(SIGTERM);
  clone.daemon.start();
  EXPECT_EQ(node_id_of(clone.daemon), new_id);

  for (const auto& entry : std::filesystem::directory_iterator(clone.daemon.state_directory())) {
    if (entry.path().filename().native().starts_with("copied-")) {
      copied.initial_state = entry.path();
    }
  }
  const Daemon taken_back(copied);
  EXPECT_EQ(node_id_of(taken_back), id);
  EXPECT_THAT(taken_back.ask({"jobs"}).jobs, SizeIs(3));
  original.daemon.start();
  EXPECT_EQ(node_id_of(original.daemon), id);
}

TEST_F(Clones, AMovedDirectoryIsTheSameNode) {
  const std::string id = node_id_of(daemon);
  daemon.stop(SIGTERM);
  DaemonOptions moved = options();
  moved.initial_state = scratch / "on-its-way";
  std::filesystem::rename(daemon.state_directory(), moved.initial_state);
  daemon.start();  // another node, in the old place
  EXPECT_EQ(node_id_of(Daemon(moved)), id);
}

// The same state directory, to its last inode, on a machine whose name and cards the test gives.
class DiskImage : public FakeNode {
 protected:
  void SetUp() override {
    if (Process(
            {.words = in_namespaces + Words{"mount", "--bind", scratch.path(), "/sys/class/net"}})
            .wait()
            .status != 0) {
      GTEST_SKIP() << "this system allows no mount namespace";
    }
  }

  // Returns the node's id.
  std::string boot(const std::string& host, const Words& cards) {
    std::filesystem::remove_all(scratch / "net");
    std::filesystem::create_directory(scratch / "net");
    for (const std::string& address : cards) {
      const std::filesystem::path card = scratch / "net" / address;
      std::filesystem::create_directories(card / "device");
      write_file(card / "address", address);
      write_file(card / "addr_assign_type", "0");
    }
    DaemonOptions machine = options();
    machine.wrapper =
        in_namespaces +
        Words{"sh", "-c",
              R"(mount --bind "$0"/net /sys/class/net && hostname "$1" && shift && exec "$@")",
              scratch.path(), host};
    machine.state_directory = scratch / "state";
    return node_id_of(Daemon(machine));
  }

  const Words in_namespaces{"unshare", "--map-root-user", "--mount", "--uts"};
};

TEST_F(DiskImage, IsANewNodeOnlyWithNoneOfItsNetworkCards) {
  const std::string id = boot("one", {"0a:01", "0a:02"});
  EXPECT_EQ(boot("renamed", {"0a:02", "0a:03"}), id);
  EXPECT_EQ(boot("container", {}), id);
  EXPECT_NE(boot("container", {"0b:01"}), id);
}

TEST_F(DiskImage, WhoseFilesWereCopiedIsANewNodeOnlyOnAnotherHost) {
  const auto copy_in_place = [&] {
    std::filesystem::rename(scratch / "state", scratch / "old");
    std::filesystem::copy(scratch / "old", scratch / "state",
                          std::filesystem::copy_options::recursive);
    std::filesystem::remove_all(scratch / "old");
  };
  const std::string id = boot("one", {});
  copy_in_place();
  EXPECT_EQ(boot("one", {}), id);
  copy_in_place();
  EXPECT_NE(boot("two", {}), id);
}

class ClonesAtAHub : public HubFixture {
 protected:
  ClonesAtAHub() { alpha.daemon().stop(SIGTERM); }

  LabNode& alpha = lab.add("alpha");
};

TEST_F(ClonesAtAHub, OneThatJoinsWhileItsOriginalIsDownIsAnotherNode) {
  LabNode& clone = lab.start_node("clone");
  clone.replace("clone", alpha.daemon().state_directory());
  lab.join(clone);
  alpha.restart();
  const std::string later = alpha.daemon().ask({"submit", "fake"}).results.at(0).id();
  EXPECT_THAT(lab.listed().nodes(), SizeIs(3));
  EXPECT_TRUE(eventually([&] { return result_ids(hub) == Words{later}; }));
}

TEST_F(ClonesAtAHub, ANodeTakesANewAddressOnlyIfItsInviteSaysThatItHasMoved) {
  const v1::FleetNode before = lab.listed("alpha");
  std::filesystem::rename(alpha.daemon().state_directory(), scratch / "state");
  LabNode& moved = lab.start_node("alpha");
  moved.replace("alpha", scratch / "state");
  EXPECT_TRUE(exited(hub.benchctl({"nodes", "add", moved.invite()}), 2, "invite --moved"));
  EXPECT_EQ(lab.listed("alpha").address(), before.address());
  EXPECT_TRUE(exited(hub.benchctl({"nodes", "add", moved.invite({"--moved"})}), 0));
  EXPECT_EQ(lab.listed("alpha").id(), before.id());
  EXPECT_NE(lab.listed("alpha").address(), before.address());
}

TEST_F(ClonesAtAHub, OneAtItsOriginalsAddressIsRefusedUntilThatIsRemoved) {
  const std::string id = lab.listed("alpha").id();
  alpha.replace("clone");
  EXPECT_TRUE(exited(hub.benchctl({"nodes", "add", alpha.invite()}), 2, "nodes remove"));
  EXPECT_EQ(lab.listed("alpha").id(), id);
  ASSERT_TRUE(exited(hub.benchctl({"nodes", "remove", "alpha"}), 0));
  EXPECT_TRUE(exited(hub.benchctl({"nodes", "add", alpha.invite()}), 0));
}

TEST_F(ClonesAtAHub, ANamesakeReplacesANodeOnlyWhereThatWasAndSaysSo) {
  alpha.replace("alpha");
  ASSERT_TRUE(lab.becomes("alpha", v1::NODE_STATE_REFUSED));
  lab.add("alpha");
  EXPECT_THAT(lab.listed().nodes(), SizeIs(3));
  EXPECT_THAT(hub.benchctl({"nodes", "add", alpha.invite()}).out, HasSubstr("it replaces"));
  EXPECT_THAT(lab.listed().nodes(), SizeIs(3));
}

TEST_F(ClonesAtAHub, AReinstallReplacesItsNodeByAnyOfItsAddresses) {
  alpha.replace("alpha");
  // Not by way of its relay.
  const std::string invite = alpha.daemon().benchctl({"invite"}).out;
  EXPECT_THAT(hub.benchctl({"nodes", "add", invite.substr(0, invite.find('\n'))}).out,
              HasSubstr("it replaces"));
  EXPECT_THAT(lab.listed().nodes(), SizeIs(2));
}

}  // namespace
}  // namespace benchd::e2e
