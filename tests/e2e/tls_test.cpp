// The daemon's own certificate, and a site's.

#include <fmt/core.h>

#include <csignal>
#include <ctime>

#include "benchd/v1/service.pb.h"
#include "common/remote/invite.h"
#include "common/remote/peer.h"
#include "tests/e2e/support/http.h"
#include "tests/e2e/support/lab.h"
#include "tests/e2e/tcp_node.h"

namespace benchd::e2e {
namespace {

class Tls : public FakeNode {
 protected:
  // Writes NAME.key and NAME.pem. A negative number of days gives one that has expired.
  void certify(const std::string& name, const std::string& issuer, const std::string& extension,
               int days = 30) const {
    const std::string stem = scratch / name;
    const Outcome request = Process({.words = {"openssl", "req", "-new", "-newkey", "ec",
                                               "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                                               "-subj", "/CN=" + name, "-keyout", stem + ".key"}})
                                .wait();
    const Words signer = issuer == name ? Words{"-key", stem + ".key"}
                                        : Words{"-CA", scratch / (issuer + ".pem"), "-CAkey",
                                                scratch / (issuer + ".key")};
    const Words words{"openssl",
                      "x509",
                      "-req",
                      "-days",
                      std::to_string(days),
                      "-extfile",
                      write_file(stem + ".ext", extension),
                      "-out",
                      stem + ".pem"};
    EXPECT_TRUE(exited(Process({.words = words + signer, .input = request.out}).wait(), 0));
  }

  // A root, an intermediate, and node.pem with the intermediate after it.
  void found_site() const {
    certify("root", "root", "basicConstraints=CA:TRUE");
    certify("middle", "root", "basicConstraints=CA:TRUE");
    renew(30);
  }

  void renew(int days) const {
    certify("node", "middle", "subjectAltName=DNS:node.lab.invalid", days);
    write_file(scratch / "node.pem",
               read_file(scratch / "node.pem") + read_file(scratch / "middle.pem"));
  }

  [[nodiscard]] std::string site(const std::string& certificate = "node.pem",
                                 const std::string& key = "node.key",
                                 const std::string& authority = "root.pem") const {
    return fmt::format(
        "[tls]\ncertificate = '{1}/{2}'\nkey = '{1}/{3}'\n{0}authority = '{1}/{4}'\n"
        "loopback = true\n",
        authority.empty() ? "#" : "", scratch.path().native(), certificate, key, authority);
  }

  [[nodiscard]] Outcome check_config(const std::string& config) const {
    return Process({.words = {installed("bin/benchd"), "--check-config", "--config",
                              write_file(scratch / "check.toml", config)}})
        .wait();
  }
};

TEST_F(Tls, AWildcardListenerIsJoinedByItsInviteAndNeverInTheClear) {
  TcpNode node(options(), "0.0.0.0");
  const std::string invite = node.invite();
  EXPECT_THAT(remote::decode_invite(invite).endpoint().address(), Not(HasSubstr("0.0.0.0")));
  ASSERT_TRUE(exited(node.visitor({"login", invite}), 0));
  EXPECT_TRUE(exited(node.visitor(fake({})), 0));
  ASSERT_TRUE(exited(node.visitor({"logout"}), 0));
  EXPECT_TRUE(exited(node.holding(node.token("plain", {}), {"jobs"}), 3, "cannot reach"));
}

TEST_F(Tls, TheOwnCertificateLastsIsTrustedAtAnyAddressAndHasAPrivateKey) {
  TcpNode node(options("tls.loopback = true"), "127.0.0.2");
  const std::string token = node.token("ann", {});
  const std::filesystem::path state = node.daemon.state_directory();
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(state / "key.pem").permissions(),
            perms::owner_read | perms::owner_write);
  const std::string copy = write_file(scratch / "copy.pem", read_file(state / "certificate.pem"));
  node.daemon.stop(SIGTERM);
  node.daemon.start();
  const std::string address = remote::decode_invite(node.invite()).endpoint().address();
  EXPECT_TRUE(exited(node.visitor({"--server", address, "--ca-file", copy, "jobs"}, token), 0));
}

TEST_F(Tls, AnotherDaemonsCertificateIsRefusedUnlikeADaemonThatIsDown) {
  const TcpNode expected(options("tls.loopback = true"));
  TcpNode other(options("tls.loopback = true"));
  v1::Invite invite = remote::decode_invite(other.invite());
  invite.mutable_endpoint()->set_certificate(
      remote::decode_invite(expected.invite()).endpoint().certificate());
  EXPECT_TRUE(exited(other.visitor({"login", remote::encode_invite(invite)}), 3, "not trusted"));
  EXPECT_THROW(remote::redeem_invite(invite, "hub"), remote::Refused);
  other.daemon.stop(SIGTERM);
  EXPECT_TRUE(exited(other.visitor({"login", remote::encode_invite(invite)}), 3, "cannot reach"));
}

TEST_F(Tls, ASitesCertificateCanBeRenewedWithoutANewInvite) {
  found_site();
  TcpNode node(options(site()));
  const v1::Invite invite = remote::decode_invite(node.invite());
  const std::string token = remote::redeem_invite(invite, "hub").secret();
  const auto days_left = [&] {
    v1::Endpoint endpoint = invite.endpoint();
    endpoint.set_address(node.address());
    std::optional<google::protobuf::Timestamp> expiry;
    remote::Peer(endpoint, token)
        .call<v1::GetNodeResponse>(v1::GetNodeRequest(), {.certificate_expiry = &expiry});
    return expiry ? static_cast<double>(expiry->seconds() - std::time(nullptr)) / 86400 : 0;
  };
  const auto restart_with = [&](int days) {
    renew(days);
    node.daemon.stop(SIGTERM);
    node.daemon.start();
  };
  EXPECT_NEAR(days_left(), 30, 0.1);
  restart_with(7);
  EXPECT_NEAR(days_left(), 7, 0.1);
  // OpenSSL 3.5 signs nothing that has already expired.
  restart_with(0);
  const std::time_t signed_by = std::time(nullptr);
  ASSERT_TRUE(eventually([&] { return std::time(nullptr) > signed_by; }));
  EXPECT_THROW(days_left(), remote::Refused);
  EXPECT_TRUE(exited(node.daemon.benchctl({"invite"}), 2, "expired"));
}

TEST_F(Tls, AReloadShowsARenewedCertificateToHubsAndBrowsersButNeverABrokenOne) {
  found_site();
  TcpNode node(options("node_name = 'renewed'\nhttp = '127.0.0.1:0'\n" + site()));
  const Lab lab(Network::relays);
  ASSERT_TRUE(exited(lab.hub.benchctl({"nodes", "add", node.invite()}), 0));
  const auto reload_until = [&](const std::string& logged) {
    ::kill(node.daemon.pid(), SIGHUP);
    return eventually([&] { return node.daemon.log().find(logged) != std::string::npos; });
  };
  const auto shown_over_https = [&] {
    return Process({.words = {"openssl", "s_client", "-connect", http_address(node.daemon)}})
        .wait()
        .out;
  };
  const auto first_certificate = [&] {
    const std::string chain = read_file(scratch / "node.pem");
    return chain.substr(0, chain.find("-----END"));
  };

  const std::string old = first_certificate();
  write_file(scratch / "node.key", read_file(scratch / "root.key"));
  ASSERT_TRUE(reload_until("is not the key"));
  EXPECT_THAT(shown_over_https(), HasSubstr(old));

  renew(90);
  ASSERT_TRUE(reload_until("reloaded the settings"));
  EXPECT_THAT(shown_over_https(), HasSubstr(first_certificate()));
  EXPECT_TRUE(eventually([&] {
    return lab.listed("renewed").certificate_expires_at().seconds() >
           std::time(nullptr) + 89 * 86400;
  }));
}

TEST_F(Tls, ASitesAuthorityVouchesOnlyForTheNameInTheCertificate) {
  found_site();
  TcpNode misnamed(options(site()));
  const Words jobs{"jobs", "--ca-file", scratch / "root.pem"};
  EXPECT_TRUE(exited(misnamed.holding(misnamed.token("ann", {}), jobs), 3, "not trusted"));
  certify("local", "root", "subjectAltName=IP:127.0.0.1");
  TcpNode named(options(site("local.pem", "local.key")));
  EXPECT_TRUE(exited(named.holding(named.token("ann", {}), jobs), 0));
}

TEST_F(Tls, AKeyKeptWithItsCertificateStaysOutOfInvites) {
  certify("self", "self", "subjectAltName=DNS:*.lab.invalid");
  write_file(scratch / "both.pem",
             read_file(scratch / "self.key") + read_file(scratch / "self.pem"));
  const TcpNode node(options(site("both.pem", "both.pem", "both.pem")));
  const std::string invite = node.invite();
  EXPECT_EQ(remote::decode_invite(invite).endpoint().certificate(),
            read_file(scratch / "self.pem"));
  EXPECT_TRUE(exited(node.visitor({"login", invite}), 0));
  EXPECT_TRUE(exited(check_config(site("both.pem", "both.pem", "")), 0));
}

TEST_F(Tls, CheckConfigNamesTheLineOfAFileAtFault) {
  found_site();
  certify("stranger", "stranger", "basicConstraints=CA:TRUE");
  const auto fault = [&](const std::string& config) {
    const Outcome outcome = check_config(config);
    EXPECT_EQ(outcome.status, 2);
    return outcome.err;
  };
  EXPECT_TRUE(exited(check_config(site()), 0));
  EXPECT_THAT(fault(site("absent.pem")), AllOf(HasSubstr("line 2"), HasSubstr("No such file")));
  EXPECT_THAT(fault(site("node.key")), AllOf(HasSubstr("line 2"), HasSubstr("no certificate")));
  EXPECT_THAT(fault(site("node.pem", "node.pem")),
              AllOf(HasSubstr("line 3"), HasSubstr("no private key")));
  EXPECT_THAT(fault(site("node.pem", "root.key")),
              AllOf(HasSubstr("line 3"), HasSubstr("is not the key")));
  EXPECT_THAT(fault(site("node.pem", "node.key", "stranger.pem")),
              AllOf(HasSubstr("line 4"), HasSubstr("does not vouch")));
  EXPECT_THAT(fault(site("node.pem", "node.key", "")), HasSubstr("tls.authority"));
  EXPECT_THAT(fault("[tls]\nkey = 'k'"), AllOf(HasSubstr("line 2"), HasSubstr("tls.certificate")));
  EXPECT_THAT(fault("[tls]\ncertifcate = 'c'"), HasSubstr("line 2: unknown key"));
}

}  // namespace
}  // namespace benchd::e2e
