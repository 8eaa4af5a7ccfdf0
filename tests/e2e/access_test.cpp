// Tokens, invites and logins, as people use them.

#include <csignal>

#include "benchd/v1/service.pb.h"
#include "common/remote/invite.h"
#include "common/remote/peer.h"
#include "tests/e2e/tcp_node.h"

namespace benchd::e2e {
namespace {

class Access : public FakeNode {
 protected:
  std::string waiting_job(const std::string& token) {
    const Reply reply =
        parse_reply(node.holding(token, fake({"--act", "wait", "--detach", "--format", "json"})));
    return reply.jobs.at(0).id();
  }

  // Returns once the stream is open.
  Process watcher(const std::string& token, const std::string& job) {
    Process watch =
        node.start_visitor({"--server", node.address(), "watch", job, "--format", "json"}, token);
    EXPECT_TRUE(eventually([&] { return !watch.out().empty() || watch.has_exited(); }));
    return watch;
  }

  TcpNode node{options()};
};

TEST_F(Access, AMissingWrongExpiredOrRevokedTokenIsRefused) {
  const std::string good = node.token("good", {});
  EXPECT_TRUE(exited(node.holding(good, {"jobs"}), 0));
  EXPECT_TRUE(exited(node.holding("", {"jobs"}), 3, "a token is needed"));
  EXPECT_TRUE(exited(node.holding(good + "0", {"jobs"}), 3, "not one of this server's"));
  EXPECT_TRUE(
      exited(node.holding(node.token("brief", {"--expires", "1ms"}), {"jobs"}), 3, "expired"));
  ASSERT_TRUE(exited(node.daemon.benchctl({"token", "revoke", "good"}), 0));
  EXPECT_TRUE(exited(node.holding(good, {"jobs"}), 3, "revoked"));
}

TEST_F(Access, TooLowARoleIsToldWhichItNeeds) {
  EXPECT_TRUE(exited(node.holding(node.token("reader", {}), fake({})), 3, "the submit role"));
  EXPECT_TRUE(exited(node.holding(node.token("user", {"--role", "submit"}), {"token", "list"}), 3,
                     "the admin role, and token:user has only the submit role; run it with sudo"));
}

TEST_F(Access, AClosedPortIsReportedInTheSystemsWordsAlone) {
  const std::string address = node.address();
  node.daemon.stop(SIGTERM);
  const Outcome outcome = node.visitor({"--server", address, "jobs"});
  EXPECT_TRUE(exited(outcome, 3, address));
  EXPECT_THAT(outcome.err, Not(HasSubstr("Failed to connect to remote host")));
}

TEST_F(Access, OnlyItsOwnerOrAnAdminCancelsAJob) {
  const std::string owner = node.token("owner", {"--role", "submit"});
  const std::string first = waiting_job(owner);
  const std::string second = waiting_job(owner);
  EXPECT_TRUE(exited(node.holding(node.token("other", {"--role", "submit"}), {"cancel", first}), 3,
                     "token:owner"));
  EXPECT_TRUE(exited(node.holding(owner, {"cancel", second}), 0));
  EXPECT_TRUE(exited(node.holding(node.token("boss", {"--role", "admin"}), {"cancel", first}), 0));
}

TEST_F(Access, RevocationCutsThatTokensStreamsAlone) {
  const std::string staying = node.token("staying", {"--role", "submit"});
  const std::string job = waiting_job(staying);
  Process cut = watcher(node.token("leaving", {}), job);
  Process kept = watcher(staying, job);
  ASSERT_TRUE(exited(node.daemon.benchctl({"token", "revoke", "leaving"}), 0));
  EXPECT_TRUE(exited(cut.wait(), 3, "revoked"));
  ASSERT_TRUE(exited(node.daemon.benchctl({"cancel", job}), 0));
  const Outcome undisturbed = kept.wait();
  EXPECT_TRUE(exited(undisturbed, 1));
  EXPECT_THAT(undisturbed.err, Not(HasSubstr("Lost the connection")));
}

TEST_F(Access, AnAdminWhoRevokesTheirOwnTokenGetsTheReply) {
  EXPECT_TRUE(
      exited(node.holding(node.token("me", {"--role", "admin"}), {"token", "revoke", "me"}), 0));
}

TEST_F(Access, SecretsAreNeitherStoredNorLoggedAndTokensOutliveACrash) {
  const std::string token = node.token("kept", {});
  const std::string invite = node.invite();
  ASSERT_TRUE(exited(node.visitor({"login", invite}), 0));
  std::string kept = node.daemon.benchctl({"token", "list", "--format", "json"}).out;
  kept += node.daemon.stop(SIGKILL).err;
  for (const auto& entry : std::filesystem::directory_iterator(node.daemon.state_directory())) {
    kept += entry.is_regular_file() ? read_file(entry) : "";
  }
  ASSERT_NE(kept.find("SQLite format"), std::string::npos);
  EXPECT_EQ(kept.find(token), std::string::npos);
  EXPECT_EQ(kept.find(remote::decode_invite(invite).secret()), std::string::npos);
  node.daemon.start();
  EXPECT_TRUE(exited(node.holding(token, {"jobs"}), 0));
}

TEST_F(Access, ATokenFileMayComeFromAnyEditor) {
  const std::string file =
      write_file(scratch / "token", "\xEF\xBB\xBF" + node.token("filed", {}) + " \r\n");
  EXPECT_TRUE(exited(node.holding("overruled", {"jobs", "--token-file", file}), 0));
  EXPECT_TRUE(exited(node.holding("", {"jobs", "--token-file", write_file(file, "\n")}), 2,
                     "holds no token"));
}

TEST_F(Access, ATokenSpeaksOnlyForUsersUnderItsOwnName) {
  v1::Endpoint endpoint;
  endpoint.set_address(node.address());
  const auto taken_for = [&](const std::string& token, const std::string& user) {
    return remote::Peer(endpoint, token)
        .call<v1::GetNodeResponse>(v1::GetNodeRequest(), {.on_behalf_of = user})
        .caller();
  };
  const std::string root = node.token("root", {});
  EXPECT_EQ(taken_for(root, ""), "token:root");
  EXPECT_EQ(taken_for(root, "zoë"), "zoë@root");
  EXPECT_EQ(taken_for(root, "ann@other"), "ann@other@root");
  EXPECT_THROW(taken_for(root, "ann\n"), Error);
  EXPECT_THROW(taken_for("", "ann"), remote::Refused);
}

TEST_F(Access, ALoginIsPrivateAndIsTheDefaultUntilLogout) {
  const std::string invite = node.invite({"--name", "ann"});
  EXPECT_THAT(invite, testing::MatchesRegex("[A-Za-z0-9_+]+"));
  ASSERT_TRUE(
      exited(node.visitor({"login", invite.substr(0, 30) + "\r\n ", invite.substr(30)}), 0, "ann"));
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(node.home / "benchd/logins.json").permissions(),
            perms::owner_read | perms::owner_write);
  EXPECT_EQ(parse_reply(node.visitor(fake({"--format", "json"}))).jobs.at(0).submitted_by(),
            "token:ann");
  EXPECT_TRUE(exited(node.visitor({"login", invite}), 3, "already been used"));
  EXPECT_TRUE(exited(node.visitor({"logout"}), 0));
  EXPECT_TRUE(exited(node.holding("", {"jobs"}), 3, "a token is needed"));
  EXPECT_TRUE(exited(node.visitor({"logout"}), 2, "not logged in"));
}

TEST_F(Access, ALoginThatCannotBeSavedLeavesTheInviteUnused) {
  const std::string invite = node.invite();
  const std::string obstacle = write_file(node.home / "benchd", "");
  EXPECT_TRUE(exited(node.visitor({"login", invite}), 2, "XDG_CONFIG_HOME"));
  std::filesystem::remove(obstacle);
  EXPECT_TRUE(exited(node.visitor({"login", invite}), 0));
}

TEST_F(Access, AnExpiredWrongOrDamagedInviteIsRefused) {
  EXPECT_TRUE(exited(node.visitor({"login", node.invite({"--expires", "1ms"})}), 3, "expired"));
  const std::string invite = node.invite();
  v1::Invite wrong = remote::decode_invite(invite);
  wrong.set_secret("guess");
  EXPECT_TRUE(exited(node.visitor({"login", remote::encode_invite(wrong)}), 3, "not one of"));
  EXPECT_TRUE(exited(node.visitor({"login", invite.substr(0, invite.size() - 4)}), 2, "cut short"));
  EXPECT_TRUE(exited(node.visitor({"login", "hello"}), 2, "not an invite"));
}

TEST_F(Access, AnInviteThatNobodyCouldUseSaysWhatToChange) {
  EXPECT_TRUE(exited(daemon.benchctl({"invite"}), 2, "--listen 0.0.0.0:7447"));
  EXPECT_TRUE(
      exited(node.daemon.benchctl({"invite", "--address", "far.invalid"}), 2, "tls.loopback"));
}

}  // namespace
}  // namespace benchd::e2e
